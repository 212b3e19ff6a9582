"""Chromium, whose pages may log no error and ask nothing of another host, and the servers that tests share."""

import os
import shutil
import subprocess
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import cache

import pytest
from playwright.sync_api import Browser, Page, expect, sync_playwright
from servers import app


@pytest.fixture(scope="session")
def browser() -> Iterator[Browser]:
    expect.set_options(timeout=20_000)
    with sync_playwright() as playwright:
        # Playwright turns the back-forward cache off, and people have it on.
        yield playwright.chromium.launch(
            executable_path=shutil.which("chromium"), ignore_default_args=["--disable-back-forward-cache"]
        )


@pytest.fixture
def page(browser: Browser) -> Iterator[Page]:
    with browser.new_context(viewport={"width": 1400, "height": 900}, reduced_motion="reduce") as context:
        page = context.new_page()
        errors: list[str] = []
        requests: list[str] = []
        page.on("console", lambda message: errors.append(message.text) if message.type == "error" else None)
        page.on("pageerror", lambda error: errors.append(str(error)))
        page.on("dialog", lambda dialog: errors.append(f"a dialog: {dialog.message}"))
        page.on("request", lambda request: requests.append(request.url))
        yield page
    # Chromium logs each request that fails, and tests make those on purpose.
    assert [error for error in errors if not error.startswith("Failed to load resource")] == []
    assert [url for url in requests if not url.removeprefix("blob:").startswith(("http://127.0.0.1:", "file:"))] == []


@pytest.fixture(scope="session")
def shared() -> Iterator[Callable[[str], str]]:
    """The URL of an app, for tests that do not depend on what others do to its state."""
    with ExitStack() as stack:
        yield cache(lambda name: stack.enter_context(app(name)).url)


@pytest.fixture(scope="session")
def folder(tmp_path_factory: pytest.TempPathFactory) -> str:
    """The URL of a site on disk, with timings."""
    path, environment = tmp_path_factory.mktemp("site"), {**os.environ, "TEST_APP": "documents"}
    results = path / "results.json"
    bench = ["test-app", "bench", "books.put/http", "--json"]
    results.write_bytes(subprocess.check_output(bench, env=environment))
    subprocess.run(
        ["test-app", "docs", "--format=html", "--out", path, "--results", results], env=environment, check=True
    )
    return path.as_uri()
