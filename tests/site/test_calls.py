"""What happens after the form is sent."""

import shlex
import subprocess
from pathlib import Path

from actions import AWKWARD, Urls, field, go_to, press, result, start, status
from playwright.sync_api import Page, expect
from servers import app, proxy


def test_a_command_is_found_confirmed_and_answered(page: Page) -> None:
    with app("planner") as server:
        page.goto(f"{server.url}/docs")
        go_to(page, "transition", "plan.transition")
        expect(page.locator(".example:visible")).to_contain_text(f"{server.url}/api/v1/plan/transition")
        press(page, "start")
        press(page, "Run…")
        press(page, "Cancel")
        # Had the cancelled call been sent, this one would be refused as the next is.
        assert result(page)["to"] == "ACTIVE"
        expect(start(page)).to_contain_text('"code": "refused"')


def test_a_question_has_a_form_and_each_call_asks_again(page: Page, shared: Urls) -> None:
    page.goto(f"{shared('documents')}/docs/orders.cancel.html")
    press(page, "explained")
    answer = start(page)
    expect(answer).to_contain_text("Why cancel 7?")
    page.keyboard.insert_text(f"{AWKWARD} délai")
    page.keyboard.press("Enter")
    expect(answer.locator("code")).to_have_text(f'"{AWKWARD} délai"')
    start(page)
    expect(field(answer, "why")).to_have_value("")
    press(answer, "Decline")
    expect(answer).to_contain_text('"reason": "declined"')


def test_a_tool_asks_two_questions_on_a_server_with_sessions(page: Page) -> None:
    with app("protocol", "--sessions") as server:
        page.goto(f"{server.url}/docs/shop.build.html")
        field(page, "item").fill("desk")
        answer = start(page)
        press(answer, "Answer")
        expect(field(answer, "wood")).to_have_accessible_description("Choose a value.")
        field(answer, "wood").select_option(label="olive")
        press(answer, "Answer")
        press(answer, "Yes")
        expect(answer).to_contain_text('"wood": "olive", "built": true')


def test_an_answer_that_the_server_refuses_can_be_corrected(page: Page, shared: Urls) -> None:
    page.goto(f"{shared('documents')}/docs/orders.complain.html")
    answer = start(page)
    field(answer, "why").fill("x" * 201)
    press(answer, "Answer")
    expect(field(answer, "why")).to_have_attribute("aria-invalid", "true")
    field(answer, "why").fill("late")
    press(answer, "Answer")
    expect(answer).to_contain_text('"result": "late"')


def test_a_resource_and_a_prompt_can_be_read(page: Page, shared: Urls) -> None:
    page.goto(f"{shared('protocol')}/docs/shop.plan.html")
    field(page, "path").fill("a/é b")
    expect(start(page).get_by_role("link")).to_contain_text("Save")
    page.goto(f"{shared('protocol')}/docs/shop.advice.html")
    field(page, "wood").select_option(label="oak")
    field(page, "planks").fill("3")
    assert result(page)[0]["role"] == "user"


def test_a_local_capability_gets_a_command_that_runs(page: Page, shared: Urls, tmp_path: Path) -> None:
    page.goto(f"{shared('planner')}/docs/plan.export.html")
    folder = tmp_path / "it's $(here)"
    field(page, "folder").fill(str(folder))
    command = start(page).locator("code").inner_text()
    subprocess.run(command.replace("planner", shlex.join(["planner", "--sample"]), 1), shell=True, check=True)
    assert any(folder.iterdir())


def saved(page: Page, name: str) -> bytes:
    with page.expect_download() as download:
        page.get_by_role("link", name=f"Save {name}").click()
    assert download.value.suggested_filename == name
    return download.value.path().read_bytes()


def test_files_from_tools_and_routes_have_a_preview_and_a_link(page: Page, shared: Urls) -> None:
    page.goto(f"{shared('documents')}/docs/books.spine.html")
    expect(start(page).locator("img")).to_have_js_property("naturalHeight", 90)
    assert saved(page, "spine.svg").startswith(b"<svg")

    page.goto(f"{shared('protocol')}/docs/shop.report.html")
    expect(start(page).locator(".file")).to_contain_text(["oak,3", "audio/wav, 2 bytes", "application/zip, 1 byte"])
    assert saved(page, "stock list.csv") == b"oak,3\n"

    page.goto(f"{shared('documents')}/docs/books.cover.html")
    field(page, "path").fill("a/b c")
    start(page)
    assert saved(page, "cover.pdf") == b"a/b c"


def test_an_upload_is_chosen_and_comes_back_whole(page: Page, shared: Urls, tmp_path: Path) -> None:
    content = bytes(range(256)) * 20_000
    (tmp_path / "résumé.txt").write_text("one\ntwo")
    (tmp_path / "large").write_bytes(content)
    page.goto(f"{shared('transfers')}/docs/transfers.echo.html")
    press(page, "Run…")
    expect(field(page, "file")).to_have_accessible_description("Choose a file.")
    press(page, "uri")
    assert result(page)["file"] == {"name": None, "type": "text/csv", "text": "hi"}
    field(page, "file").set_input_files(tmp_path / "résumé.txt")
    assert result(page)["file"] == {"name": "résumé.txt", "type": "text/plain", "text": "one\ntwo"}

    page.goto(f"{shared('transfers')}/docs/transfers.put.html")
    field(page, "name").fill("large")
    field(page, "file").set_input_files(tmp_path / "large")
    assert result(page) == len(content)
    page.goto(f"{shared('transfers')}/docs/transfers.get.html")
    field(page, "name").fill("large")
    start(page)
    assert saved(page, "large") == content


def test_a_stream_shows_items_as_they_come_and_how_it_ended(page: Page) -> None:
    with app("transfers") as server:
        page.goto(f"{server.url}/docs/transfers.rows.html")
        field(page, "count").fill("20000")
        answer = start(page)
        expect(status(page)).to_have_text("200 OK")
        expect(answer).to_contain_text("20,000 items; the last 200 are shown")
        expect(answer.locator("> pre code")).to_have_count(200)
        field(page, "count").fill("2")
        field(page, "then").select_option(label="fail")
        expect(start(page)).to_contain_text("the source has dried up")
        expect(status(page)).to_have_text("The stream failed")
        expect(answer.locator("> pre code")).to_have_count(2)

        page.goto(f"{server.url}/docs/transfers.feed.html")
        press(page, "first")
        expect(start(page).locator("> pre code").nth(3)).to_be_attached()
        press(answer, "Stop")
        expect(status(page)).to_have_text("Stopped")
        start(page)
        expect(status(page)).to_have_text("Receiving items")
        server.process.kill()
        expect(status(page)).to_have_text("No answer")
        expect(answer).to_contain_text("There may be more items")


def test_a_job_shows_its_progress_asks_and_can_be_cancelled(page: Page) -> None:
    with app("durable") as server:
        page.goto(f"{server.url}/docs/t.once.html")
        field(page, "gated").select_option(label="true")
        field(page, "label").fill("first")
        answer = start(page)
        expect(answer).to_contain_text("1 of 2: started")
        expect(answer.get_by_role("progressbar")).to_have_attribute("max", "2")
        (server.folder / "first").touch()
        expect(status(page)).to_contain_text("succeeded")
        expect(answer).to_contain_text('"label": "first"')

        field(page, "label").fill("second")
        expect(start(page)).to_contain_text("1 of 2")
        press(answer, "Cancel the job")
        expect(status(page)).to_contain_text("cancelled")

        page.goto(f"{server.url}/docs/t.wipe.html")
        start(page)
        for question in ["Wipe it?", "All of it?"]:
            press(answer.get_by_role("form", name=question), "Yes")
        expect(answer).to_contain_text('"wiped"')

        page.goto(f"{server.url}/docs/t.launch.html")
        press(start(page), "Yes")
        expect(answer.locator(".file")).to_contain_text("launched")


def test_a_slow_command_can_be_cancelled_and_may_have_run(page: Page) -> None:
    with app("durable") as server:
        page.goto(f"{server.url}/docs/t.charge.html")
        field(page, "label").fill("quick")
        page.get_by_label("Idempotency key").fill('a "key"')
        assert [result(page)["starts"], result(page)["starts"]] == [1, 1]
        page.get_by_label("Idempotency key").fill("")
        field(page, "label").fill("slow")
        field(page, "gated").select_option(label="true")
        answer = start(page)
        expect(answer.get_by_role("progressbar")).to_be_visible()
        expect(answer).not_to_contain_text("quick")
        expect(page.get_by_role("button", name="Run…")).to_be_disabled()
        press(answer, "Cancel")
        expect(answer).to_contain_text("It may have run")

        start(page)
        expect(status(page)).to_have_text("Waiting for the server")
        server.process.kill()
        expect(status(page)).to_have_text("No answer")
        expect(answer).to_contain_text("It may have run")


def test_a_tool_shows_its_progress(page: Page, shared: Urls) -> None:
    page.goto(f"{shared('protocol')}/docs/shop.count.html")
    field(page, "to").fill("1000")
    field(page, "pause_ms").fill("100")
    answer = start(page)
    expect(answer).to_contain_text("of 1000: counting")
    press(answer, "Cancel")
    expect(status(page)).to_have_text("Cancelled")
    expect(answer).not_to_contain_text("may have run")


def test_it_works_behind_a_proxy_under_a_prefix(page: Page) -> None:
    with app("durable") as server, proxy(server.url) as url:
        page.goto(f"{url}/docs")
        go_to(page, "POST /again", "t.again")
        expect(page.locator(".example:visible")).to_contain_text(f"{url}/again")
        press(page, "plain")
        assert result(page)["label"] == "a"
        server.process.kill()
        answer = start(page)
        expect(answer).to_contain_text("502 Bad Gateway, and it came from a proxy")
        expect(answer).to_contain_text("It may have run")
