"""A smaller set in Firefox. Playwright drives only its own build of it, so these use WebDriver."""

import shutil
from collections.abc import Iterator
from pathlib import Path

import pytest
from actions import Urls
from selenium import webdriver
from selenium.common.exceptions import StaleElementReferenceException
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.remote.webelement import WebElement
from selenium.webdriver.support.wait import WebDriverWait
from servers import TOKEN, app


class Visitor:
    def __init__(self, driver: webdriver.Firefox) -> None:
        self.driver = driver
        self.wait = WebDriverWait(driver, 20, 0.05, [StaleElementReferenceException])

    def find(self, selector: str, text: str = "") -> WebElement:
        """Waits for an element that has the text."""

        def first(driver: webdriver.Firefox) -> WebElement:
            found = [it for it in driver.find_elements(By.CSS_SELECTOR, selector) if text in it.text]
            return found[0] if found else driver.find_element(By.ID, "not-there-yet")

        return self.wait.until(first, f"no {selector} has {text!r}")

    def press(self, *labels: str) -> None:
        for label in labels:
            self.find("button", label).click()


@pytest.fixture(scope="module")
def visitor() -> Iterator[Visitor]:
    options = webdriver.FirefoxOptions()
    options.binary_location = shutil.which("firefox-esr") or ""
    for argument in ["-headless", "--width=1400", "--height=900"]:
        options.add_argument(argument)
    with webdriver.Firefox(options, webdriver.FirefoxService(shutil.which("geckodriver"))) as driver:
        yield Visitor(driver)


def test_search_works_from_a_folder(visitor: Visitor, folder: str) -> None:
    visitor.driver.get(f"{folder}/index.html")
    visitor.find("#search input").send_keys("PUT /books/7", Keys.ENTER)
    visitor.find("h1", "books.put")


def test_controls_keep_their_structure_and_digits(visitor: Visitor, shared: Urls) -> None:
    for name, text in [("scene", '"type": "dot"'), ("unsigned", "18446744073709551615")]:
        visitor.driver.get(f"{shared('shapes')}/docs/shapes.{name}.html")
        visitor.press("example-1", "Send")
        visitor.find(".answer:has(.ok)", text)


def test_an_upload_a_stream_and_a_job(visitor: Visitor, shared: Urls, tmp_path: Path) -> None:
    (tmp_path / "note.txt").write_text("chosen here")
    visitor.driver.get(f"{shared('transfers')}/docs/transfers.echo.html")
    visitor.find("[type=file]").send_keys(str(tmp_path / "note.txt"))
    visitor.press("Run…", "Run it")
    visitor.find(".answer:has(.ok)", "chosen here")

    visitor.driver.get(f"{shared('transfers')}/docs/transfers.feed.html")
    visitor.press("first", "Send")
    visitor.find(".answer > pre code:nth-child(3)")
    visitor.press("Stop")
    visitor.find(".answer", "Stopped")

    visitor.driver.get(f"{shared('durable')}/docs/t.launch.html")
    visitor.press("Run…", "Run it", "Yes")
    visitor.find(".answer .file", "launched")


def test_back_does_not_show_what_a_forgotten_token_loaded(visitor: Visitor) -> None:
    with app("documents", ONEFOLD_TOKENS=f"ada {TOKEN} *") as server:
        visitor.driver.get(f"{server.url}/docs/books.put.html")
        visitor.find("#token input").send_keys(TOKEN, Keys.ENTER)
        visitor.find("h1", "books.put")
        visitor.driver.get(f"{server.url}/docs/index.html")
        visitor.press("Forget")
        visitor.find("button", "Use")
        visitor.driver.back()
        visitor.find("h1", "No such page")
