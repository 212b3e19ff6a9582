"""Drives the reference site in headless Chromium, which must log no error and ask nothing of any other server.

Usage: browser.py PLANNER_URL DOCUMENTS_URL SECURED_DOCUMENTS_URL TOKEN DOCUMENTS_FOLDER
"""

import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import Browser, Locator, Page, Route, expect, sync_playwright

PLANNER, DOCUMENTS, SECURED, TOKEN, FOLDER = sys.argv[1:]
AWKWARD = "<img src=x onerror=alert(1)> it's"


@contextmanager
def visit(browser: Browser, root: str, *, width: int = 1400, scripts: bool = True, refusals: int = 0) -> Iterator[Page]:
    """A page that may only load from `root`. Chromium logs each 4xx answer, so a test says how many it asks for."""
    context = browser.new_context(viewport={"width": width, "height": 900}, java_script_enabled=scripts)
    page = context.new_page()
    errors: list[str] = []
    requests: list[str] = []
    page.on("console", lambda message: errors.append(message.text) if message.type == "error" else None)
    page.on("pageerror", lambda error: errors.append(str(error)))
    page.on("dialog", lambda dialog: errors.append(f"a dialog: {dialog.message}"))
    page.on("request", lambda request: requests.append(request.url))
    yield page
    assert len(errors) == refusals and all("status of 4" in error for error in errors), errors
    assert all(url.startswith(root) for url in requests), requests
    context.close()


def field(page: Page, name: str) -> Locator:
    return page.locator(f"[data-field={name}]")


def search(page: Page, words: str, title: str) -> None:
    page.keyboard.press("/")
    page.keyboard.type(words)
    expect(page.locator("#results [aria-selected=true] b")).to_have_text(title)
    page.keyboard.press("Enter")
    expect(page.locator("h1")).to_have_text(title)
    page.wait_for_load_state()


def run(page: Page) -> Locator:
    page.get_by_role("button", name="Run…").click()
    page.get_by_role("button", name="Run it").click()
    return page.locator(".answer")


def a_command_is_found_confirmed_and_answered(browser: Browser) -> None:
    with visit(browser, PLANNER, refusals=1) as page:
        page.goto(f"{PLANNER}/docs")
        search(page, "transition", "plan.transition")
        expect(page.locator(".case[open] [data-surface=http]")).to_contain_text(f"{PLANNER}/api/v1/plan/transition")
        page.get_by_role("button", name="start", exact=True).click()
        page.get_by_role("button", name="Run…").click()
        page.get_by_role("button", name="Cancel").click()
        # Had the cancelled call been sent, this one would be refused as the next is.
        expect(run(page)).to_contain_text('"to": "ACTIVE"')
        expect(run(page)).to_contain_text('"code": "refused"')


def the_form_spells_every_kind_of_field(browser: Browser) -> None:
    with visit(browser, DOCUMENTS) as page:
        answer = page.locator(".answer")
        page.goto(f"{DOCUMENTS}/docs/books.search.html")
        page.get_by_role("button", name="narrow").click()
        field(page, "limit").fill("7")
        field(page, "limit").press("Enter")
        for part in ['"a&b"', '"status": "in_stock"', '"to": 1900', '"limit": 7']:
            expect(answer).to_contain_text(part)

        page.goto(f"{DOCUMENTS}/docs/books.put.html")
        page.get_by_role("button", name="retitle").click()
        field(page, "title").fill("007")
        field(page, "size").fill("[13, 20]")
        expect(run(page)).to_contain_text('"title": "007", "size": [ 13, 20 ]')

        page.goto(f"{DOCUMENTS}/docs/books.copies.html")
        page.get_by_label("Other fields").fill('{"Emma": 2, "Moby Dick": 3}')
        page.get_by_role("button", name="Send").click()
        expect(answer.locator("pre")).to_have_text("5")

        page.goto(f"{DOCUMENTS}/docs/books.cover.html")
        field(page, "path").fill("a/b c")
        field(page, "path").press("Enter")
        expect(answer).to_contain_text("Save cover.pdf (application/pdf, 5 bytes)")

        page.goto(f"{DOCUMENTS}/docs/orders.next.html")
        field(page, "number").fill("9007199254740992")
        field(page, "number").press("Enter")
        expect(answer).to_contain_text('"result": 9007199254740993')

        page.goto(f"{DOCUMENTS}/docs/orders.complain.html")
        expect(run(page)).to_contain_text("What is wrong?")
        page.get_by_label("Answers").fill('{"reason": {"why": "délai"}}')
        expect(run(page)).to_contain_text('"result": "délai"')


def text_stays_text(browser: Browser) -> None:
    with visit(browser, DOCUMENTS) as page:
        for name, case in [("orders.cancel", "explained"), ("orders.note", "awkward")]:
            page.goto(f"{DOCUMENTS}/docs/{name}.html")
            page.get_by_role("button", name=case).click()
            expect(run(page)).to_contain_text(AWKWARD)
        expect(page.locator(".lead")).to_contain_text("<script>alert(1)</script>")
        expect(page.locator("main :is(img, script, [href^=javascript])")).to_have_count(0)


def a_token_loads_the_rest(browser: Browser) -> None:
    with visit(browser, SECURED, refusals=2) as page:
        page.goto(f"{SECURED}/docs")
        expect(page.locator(".capabilities a")).to_have_text(["books.search", "index"])
        page.get_by_label("Bearer token").fill("wrong")
        page.keyboard.press("Enter")
        expect(page.locator("#token output")).to_contain_text("not known")
        page.get_by_label("Bearer token").fill(TOKEN)
        page.keyboard.press("Enter")
        expect(page.locator(".capabilities")).to_have_count(3)
        search(page, "isbn", "books.put")
        page.reload()
        page.get_by_role("button", name="retitle").click()
        expect(run(page)).to_contain_text("200 OK")
        page.go_back()
        expect(page.locator(".capabilities")).to_have_count(3)
        page.get_by_role("button", name="Forget").click()
        expect(page.locator(".capabilities a")).to_have_count(2)


def it_works_under_a_prefix(browser: Browser) -> None:
    def proxy(route: Route) -> None:
        route.fulfill(response=route.fetch(url=route.request.url.replace("/shop/v1", "", 1)))

    with visit(browser, f"{DOCUMENTS}/shop/v1/") as page:
        page.route(f"{DOCUMENTS}/shop/v1/**", proxy)
        page.goto(f"{DOCUMENTS}/shop/v1/docs")
        search(page, "stock search", "books.search")
        expect(page.locator(".case[open] [data-surface=http]")).to_contain_text(f"{DOCUMENTS}/shop/v1/books?")
        page.get_by_role("button", name="Send").click()
        expect(page.locator(".answer")).to_contain_text("200 OK")


def it_works_from_a_folder_with_and_without_scripts(browser: Browser) -> None:
    folder = Path(FOLDER).as_uri()
    with visit(browser, folder) as page:
        page.goto(f"{folder}/index.html")
        search(page, "replace record", "books.put")
        page.get_by_role("button", name="Command").first.click()
        expect(page.locator(".case[open] .example:visible")).to_contain_text("documents books put")
    with visit(browser, folder, scripts=False) as page:
        page.goto(f"{folder}/books.put.html")
        expect(page.locator(".case[open] .example:visible")).to_have_count(3)
        page.get_by_role("link", name="Book", exact=True).click()
        expect(page.locator("h2:target")).to_have_text("Book")


def no_page_is_wider_than_a_phone(browser: Browser) -> None:
    for root in [PLANNER, DOCUMENTS]:
        with visit(browser, root, width=360) as page:
            page.goto(f"{root}/docs/")
            for link in [str(link.get_attribute("href")) for link in page.locator("nav a").all()]:
                page.goto(f"{root}/docs/{link}")
                page.evaluate("document.querySelectorAll('details').forEach((part) => (part.open = true))")
                assert page.evaluate("document.documentElement.scrollWidth") <= 360, link


with sync_playwright() as playwright:
    chromium = playwright.chromium.launch(executable_path=shutil.which("chromium"))
    expect.set_options(timeout=20_000)
    for test in [
        a_command_is_found_confirmed_and_answered,
        the_form_spells_every_kind_of_field,
        text_stays_text,
        a_token_loads_the_rest,
        it_works_under_a_prefix,
        it_works_from_a_folder_with_and_without_scripts,
        no_page_is_wider_than_a_phone,
    ]:
        test(chromium)
        print("ok:", test.__name__.replace("_", " "))
