"""Filling in the form."""

import json
from contextlib import ExitStack

import pytest
from actions import AWKWARD, Urls, field, group, press, result, send_as, start, status
from examples import holds
from playwright.sync_api import Page, expect
from servers import app


def test_lists_objects_and_variants_are_filled_in_by_hand(page: Page, shared: Urls) -> None:
    page.goto(f"{shared('shapes')}/docs/shapes.scene.html")
    for number, kind in enumerate(["label", "circle", "dot"], 1):
        press(page, "Add an item")
        field(group(page, f"item {number}"), "type").select_option(label=kind)
    press(page.locator(".field .field", has=group(page, "item 1")), "Remove")
    field(group(page, "item 1"), "radius").fill(" 007")
    send_as(page, "focus", "value")
    field(group(page, "focus"), "radius").fill("2")
    assert result(page) == {"shapes": [{"type": "circle", "radius": 7}, {"type": "dot"}], "focus": {"radius": 2}}

    page.goto(f"{shared('shapes')}/docs/shapes.whole_map.html")
    for number, key in enumerate(["__proto__", "Moby Dick", "Moby Dick"], 1):
        press(page, "Add an entry")
        field(page, "Key").last.fill(key)
        field(page, f"entry {number}").fill(f"{number}")
    press(page, "Send")
    expect(page.locator(".problem")).to_have_text("Another field has this name.")
    field(page, "Key").last.fill("a&b")
    assert result(page) == {"__proto__": 1, "Moby Dick": 2, "a&b": 3}


@pytest.mark.parametrize("name", ["patched", "patched_query"])
def test_text_can_be_left_out_empty_or_null(page: Page, shared: Urls, name: str) -> None:
    page.goto(f"{shared('shapes')}/docs/shapes.{name}.html")
    assert result(page) == {}
    send_as(page, "note", "value")
    assert result(page) == {"note": ""}
    send_as(page, "note", "null")
    assert result(page) == {"note": None}
    field(page, "note").fill("null")
    assert result(page) == {"note": "null"}
    field(page, "note").fill("")
    assert result(page) == {}


def test_a_wrong_field_is_marked_until_it_is_edited(page: Page, shared: Urls) -> None:
    page.goto(f"{shared('shapes')}/docs/shapes.constrained.html")
    press(page, "example-1")
    press(page, "Add an item")
    field(page, "count").fill("many")
    press(page, "Send")
    expect(status(page)).to_have_text("Not sent")
    expect(field(page, "count")).to_have_accessible_description("Write a number, such as 12 or -1.5.")
    field(page, "count").fill("101")
    press(page, "Send")
    expect(status(page)).to_have_text("400 Bad Request")
    for name in ["count", "item 2"]:
        expect(field(page, name)).to_have_attribute("aria-invalid", "true")
    expect(field(page, "count")).to_be_focused()
    expect(page.locator(".problem")).to_have_count(2)
    field(page, "count").fill("100")
    expect(page.locator(".problem")).to_have_count(1)

    page.goto(f"{shared('documents')}/docs/books.cover.html")
    field(page, "path").fill("..")
    press(page, "Send")
    expect(field(page, "path")).to_have_accessible_description("A browser cannot put this in the path.")


def test_json_is_an_option_and_loses_nothing(page: Page, shared: Urls) -> None:
    page.goto(f"{shared('shapes')}/docs/shapes.wide.html")
    most, text, as_json = 2**128 - 1, field(page, "The input as JSON"), page.get_by_label("Edit as JSON")
    field(page, "unsigned").fill(f"{most}")
    as_json.click()
    assert json.loads(text.input_value()) == {"unsigned": most}
    text.fill(f'{{"signed": -1, "unsigned": {most}, "other": 1}}')
    as_json.click()
    expect(page.locator(".problem")).to_contain_text("stays JSON")
    text.fill(f'{{"signed": -1, "unsigned": {most}}}')
    assert result(page) == {"signed": -1, "unsigned": most}
    as_json.click()
    expect(field(page, "signed")).to_have_value("-1")
    assert result(page) == {"signed": -1, "unsigned": most}


def test_fields_reach_headers_and_tools(page: Page, shared: Urls) -> None:
    page.goto(f"{shared('services')}/docs/")
    page.goto(f"{shared('services')}/docs/{page.locator('.capabilities a', has_text='edit').get_attribute('href')}")
    field(page, "version").fill("99")
    expect(start(page)).to_contain_text("412 Precondition Failed")

    page.goto(f"{shared('protocol')}/docs/shop.branch.html")
    field(page, "branch").fill("Köln ")
    assert result(page) == {"result": "Köln "}

    page.goto(f"{shared('documents')}/docs/orders.next.html")
    field(page, "number").fill("9007199254740992")
    field(page, "number").press("Enter")
    expect(page.locator(".answer")).to_contain_text('"result": 9007199254740993')


def test_text_stays_text(page: Page, shared: Urls) -> None:
    page.goto(f"{shared('documents')}/docs/orders.note.html")
    press(page, "awkward")
    assert result(page)["text"].startswith(AWKWARD)
    expect(page.locator(".lead")).to_contain_text("<script>alert(1)</script>")
    expect(page.locator("main :is(img, script, [href^=javascript])")).to_have_count(0)


# Gives every optional field a value, adds an item to every list, and tries every variant, three levels deep.
OPEN_ALL = """() => {
    const seen = new Set();
    for (let level = 0; level < 3; level++) {
        for (const it of document.querySelectorAll(".editor :is(.state, .variants > select, .repeated > button)")) {
            if (seen.has(it) || !seen.add(it)) continue;
            if (it.matches("button")) it.click();
            for (const { value } of it.matches(".state") ? [{ value: "value" }] : it.options ?? []) {
                it.value = value;
                it.dispatchEvent(new Event("change"));
            }
        }
    }
    return [...document.querySelectorAll(".editor .name")].map((it) => it.textContent);
}"""


@pytest.mark.parametrize("name", ["planner", "archive", "shapes"])
def test_every_capability_has_controls_that_hold_and_send_its_cases(page: Page, shared: Urls, name: str) -> None:
    page.goto(f"{shared(name)}/docs/")
    links = [link.get_attribute("href") for link in page.locator(".capabilities a.name").all()]
    sent = 0
    with ExitStack() as servers:
        url = servers.enter_context(app(name)).url
        for link in links:
            page.goto(f"{url}/docs/{link}")
            schema = json.loads(page.locator("#call").get_attribute("data-setup") or "")["schema"]
            assert set(schema.get("properties", [])) <= set(page.evaluate(OPEN_ALL)), link
            page.reload()
            for at in range(page.locator(".case").count()):
                has_run = check_case(page, at)
                sent += has_run
                if has_run and name != "shapes" and page.locator(".confirm").count() and page.locator(".ok").count():
                    servers.close()
                    url = servers.enter_context(app(name)).url
                    page.goto(f"{url}/docs/{link}")
    assert sent >= len(links)


def check_case(page: Page, at: int) -> bool:
    """Fills in a case, and compares the answer with the one that the page shows. Gives whether it sent a call."""
    case = page.locator(".case").nth(at)
    code, where = "".join(case.locator(".fails").all_text_contents()), f"case {at} of {page.url}"
    if page.locator(".presets").count():
        page.locator(".presets button").nth(at).click()
    assert code == "invalid_input" or not page.get_by_label("Edit as JSON").is_checked(), where
    page.evaluate("document.querySelector('.answer').replaceChildren()")
    answer = start(page)
    if page.get_by_role("button", name="Write the command").count():
        expect(answer).to_contain_text(" --input '{")
        return False
    if "| head" in (case.text_content() or ""):
        expect(answer.locator("> pre code").first).to_be_visible()
        page.reload()
        return True
    expect(answer.locator(".ok, .fails, .question"), where).to_be_visible()
    if answer.locator(".question").count() and code != "input_required":
        press(answer, "No" if code else "Yes")
        expect(answer.locator(".ok, .fails"), where).to_be_visible()
    shown = (
        case.locator(".example", has=page.locator("h3", has_text="curl")).locator(".expected > pre").all_text_contents()
    )
    if code:
        assert code in answer.inner_text() or status(page).inner_text() in ["Not sent", "The call asks a question"], (
            where
        )
    elif "made up" not in (case.text_content() or ""):
        assert answer.locator(".ok").count(), f"{where}: {answer.inner_text()}"
        items, output = (answer.locator(it).all_text_contents() for it in ["> pre code", ".copyable code"])
        if shown and not status(page).inner_text().startswith("Job"):
            expected = json.loads(shown[0])
            is_text = isinstance(expected, str) and "\n" in expected
            got = [json.loads(it) for it in items] if not output else output[0] if is_text else json.loads(output[0])
            assert holds(got, expected), where
    return True
