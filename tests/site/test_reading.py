"""What the pages show, and to whom they are usable."""

import os
from pathlib import Path

import pytest
from actions import Urls, field, go_to, press, search, send_as, start, status, use_token
from playwright.sync_api import Browser, Page, expect
from servers import TOKEN, app


def test_the_matrix_has_a_legend_and_reasons(page: Page, shared: Urls) -> None:
    page.goto(f"{shared('documents')}/docs/benchmark-matrix.html")
    assert set(page.locator(".coverage .badge").all_inner_texts()) <= set(page.locator(".legend dt").all_inner_texts())
    shelves, cover = (page.get_by_role("row").filter(has_text=name) for name in ["books.shelves", "books.cover"])
    expect(shelves).to_contain_text("waived: nobody calls it")
    expect(shelves).to_contain_text("absent: the attribute has no cli option")
    expect(cover).to_contain_text("missing: it has no case")


def test_types_show_their_groups_values_and_limits(page: Page, shared: Urls) -> None:
    section = page.locator("section", has=page.locator("#input"))
    page.goto(f"{shared('shapes')}/docs/shapes.trade.html")
    groups = [
        union.locator("> ul > li > .signature .name").all_inner_texts() for union in section.locator(".union").all()
    ]
    assert groups == [["buy", "sell"], ["dot", "circle", "square", "label"]]
    for name, text in [
        ("maybe_event", "And at most one of these:"),
        ("whole_map", "Type: map of integer"),
        ("whole_map", "each value: at most 255"),
        ("constrained", "each item: length at least 1"),
        ("newtypes", r"matches ^[a-z]+\d*$"),
        ("maps", r"each key: matches ^\d+$"),
    ]:
        page.goto(f"{shared('shapes')}/docs/shapes.{name}.html")
        expect(section).to_contain_text(text)


def test_a_page_without_a_case_has_a_request_in_each_language(page: Page, shared: Urls) -> None:
    url = shared("documents")
    page.goto(f"{url}/docs/orders.pay.html")
    example = page.locator(".example:visible")
    for tab, call in [
        ("curl", "/payments/card"),
        ("Python", "client.orders.pay("),
        ("TypeScript", "await client.orders.pay("),
    ]:
        press(page, tab)
        for text in [call, url, "made up"]:
            expect(example).to_contain_text(text)
    page.goto(f"{url}/docs/books.put.html")
    expect(example).to_contain_text("await client.books.put(")


def test_the_fields_come_before_a_doctest(page: Page, shared: Urls) -> None:
    page.goto(f"{shared('documents')}/docs/books.put.html")
    for part in page.locator(".doctests summary").all():
        part.click()
    text = page.locator("main").inner_text()
    assert text.index("What is on the cover") < min(text.index('let isbn = "0-14"'), text.index('let title = "Emma"'))


def test_it_works_from_a_folder_with_and_without_scripts(page: Page, browser: Browser, folder: str) -> None:
    page.goto(f"{folder}/index.html")
    go_to(page, "replace record", "books.put")
    press(page, "Command")
    expect(page.locator(".example:visible")).to_contain_text("documents books put")
    with browser.new_context(java_script_enabled=False) as context:
        plain = context.new_page()
        plain.goto(f"{folder}/books.put.html")
        expect(plain.locator(".example:visible h3")).to_have_text(["curl", "Python", "TypeScript", "MCP", "Command"])
        plain.get_by_role("link", name="Book", exact=True).click()
        expect(plain.locator("h2:target")).to_have_text("Book")


CLIPPED = """() => {
    document.querySelectorAll("details").forEach((part) => ((part.name = ""), (part.open = true)));
    document.querySelectorAll(".example").forEach((part) => (part.hidden = false));
    const clips = (it) => getComputedStyle(it).overflowX !== "visible" && !it.matches("input, select");
    const isClipped = (it) =>
        it.getBoundingClientRect().right > innerWidth || (clips(it) && it.scrollWidth > it.clientWidth);
    return [...document.querySelectorAll("html, main *")].filter(isClipped).map((it) => it.outerHTML.slice(0, 100));
}"""


@pytest.mark.parametrize("width", [360, 900])
def test_nothing_is_clipped_in_a_small_window(page: Page, shared: Urls, folder: str, width: int) -> None:
    page.set_viewport_size({"width": width, "height": 700})
    for site in [f"{shared('planner')}/docs", f"{shared('documents')}/docs", folder]:
        page.goto(f"{site}/index.html")
        for link in [link.get_attribute("href") for link in page.locator("nav a").all()]:
            page.goto(f"{site}/{link}")
            assert page.evaluate(CLIPPED) == [], link


@pytest.mark.parametrize("is_dark", [False, True])
def test_axe_finds_nothing_on_any_kind_of_page(page: Page, shared: Urls, folder: str, is_dark: bool) -> None:
    def check() -> None:
        page.evaluate(Path(os.environ["AXE"]).read_text())
        report = page.evaluate("axe.run({ preload: false })")
        assert report["passes"]
        assert [(rule["id"], node["html"]) for rule in report["violations"] for node in rule["nodes"]] == [], page.url

    page.emulate_media(color_scheme="dark" if is_dark else "light")
    for name in ["benchmark-matrix", "all-types", "orders.note", "index"]:
        page.goto(f"{folder}/{name}.html")
        check()
    search(page, "title")
    check()

    page.goto(f"{shared('shapes')}/docs/shapes.scene.html")
    press(page, "example-1")
    field(page, "radius").first.fill("101")
    expect(start(page)).to_contain_text("400")
    page.evaluate("document.querySelectorAll('details').forEach((part) => (part.open = true))")
    check()
    page.goto(f"{shared('shapes')}/docs/shapes.with_rest.html")
    press(page, "example-1")
    press(page, "Send")
    check()

    page.goto(f"{shared('protocol')}/docs/shop.build.html")
    press(page, "Run…")
    check()
    press(page, "Run it")
    expect(field(page, "wood")).to_be_visible()
    check()

    page.goto(f"{shared('transfers')}/docs/transfers.feed.html")
    field(page, "count").fill("60000")
    send_as(page, "millis", "value")
    field(page, "millis").fill("500")
    start(page)
    expect(status(page)).to_have_text("Receiving items")
    check()

    with app("documents", ONEFOLD_TOKENS=f"ada {TOKEN} *") as server:
        page.goto(f"{server.url}/docs/books.spine.html")
        use_token(page, "wrong")
        expect(page.locator("#token output")).not_to_be_empty()
        check()
        use_token(page, TOKEN)
        expect(start(page).locator("img")).to_be_visible()
        check()
