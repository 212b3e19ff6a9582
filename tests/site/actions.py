"""What a visitor does on a page."""

import json
from collections.abc import Callable
from typing import Any

from playwright.sync_api import Locator, Page, expect

Urls = Callable[[str], str]
AWKWARD = "<img src=x onerror=alert(1)> it's"


def field(within: Page | Locator, name: str) -> Locator:
    """The input or the menu of a field."""
    return within.get_by_label(name, exact=True).and_(within.locator("input, textarea, select"))


def group(within: Page | Locator, name: str) -> Locator:
    return within.get_by_role("group", name=name, exact=True)


def press(within: Page | Locator, name: str) -> None:
    within.get_by_role("button", name=name, exact=True).click()


def send_as(within: Page | Locator, name: str, state: str) -> None:
    field(within, f"How to send {name}").select_option(state)


def start(page: Page) -> Locator:
    """Sends the form, and confirms a command. Gives the panel of the answer."""
    page.locator("#call > form .actions button").click()
    if page.locator(".confirm").count():
        press(page, "Run it")
    return page.locator(".answer")


def status(page: Page) -> Locator:
    return page.locator(".answer [role=status]")


def result(page: Page) -> Any:
    """Sends the form, and gives the JSON of a success."""
    page.evaluate("document.querySelector('.answer').replaceChildren()")
    answer = start(page)
    expect(answer.locator(".ok, .fails")).to_be_visible()
    assert answer.locator(".ok").count(), answer.inner_text()
    return json.loads(answer.locator(".copyable code").inner_text())


def search(page: Page, words: str) -> list[str]:
    """Gives the capabilities that are found, in their order."""
    box = page.get_by_role("combobox", name="Search the capabilities")
    box.fill(words)
    page.evaluate("searching")
    return page.locator("#results b").all_inner_texts()


def go_to(page: Page, words: str, title: str) -> None:
    page.keyboard.press("/")
    page.keyboard.type(words)
    expect(page.locator("#results [aria-selected=true] b")).to_have_text(title)
    page.keyboard.press("Enter")
    expect(page.locator("h1")).to_have_text(title)
    page.wait_for_load_state()


def use_token(page: Page, token: str) -> None:
    page.get_by_label("Bearer token").fill(token)
    press(page, "Use")
