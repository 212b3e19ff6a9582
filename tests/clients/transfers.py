"""Uses the streams and files of the test app with httpx, and with a browser's `EventSource` and forms.

Usage: transfers.py URL
"""

import csv
import io
import shutil
import sys
from collections.abc import Iterator

import httpx
from playwright.sync_api import FilePayload, Page, sync_playwright

URL = sys.argv[1]
READ_EVENTS = """path => new Promise(done => {
    const [source, seen] = [new EventSource(path), []];
    source.onmessage = event => seen.push(JSON.parse(event.data));
    for (const name of ["end", "error"]) {
        source.addEventListener(name, event => (source.close(), done([seen, name, JSON.parse(event.data)])));
    }
})"""


def with_httpx(client: httpx.Client) -> None:
    with client.stream("GET", "/feed?count=2", headers={"Accept": "application/x-ndjson"}) as feed:
        assert next(feed.iter_lines()) == "0"
    for accept in ("application/json", "application/x-ndjson", "text/csv"):
        try:
            client.get("/rows?count=3&then=panic", headers={"Accept": accept})
        except httpx.RemoteProtocolError:
            continue
        raise AssertionError(f"a broken stream passed for a whole one as {accept}")

    text = 'é, "quoted"\r\nand; more'
    table = client.get("/rows", params={"count": 1, "text": text}, headers={"Accept": "text/csv"})
    rows = csv.DictReader(io.StringIO(table.content.decode("utf-8-sig"), newline=""))
    assert list(rows) == [{"n": "0", "text": text, "tags": "[1,2]"}]

    def pieces() -> Iterator[bytes]:
        yield from [b"a" * 1000] * 3000

    assert client.put("/files/a", content=pieces()).json() == 3_000_000
    echoed = client.post("/echo", data={"label": "é"}, files={"file": ("résumé; 1.txt", b"a", "text/plain")}).json()
    assert echoed == {"label": "é", "file": {"name": "résumé; 1.txt", "type": "text/plain", "text": "a"}}, echoed


def in_a_browser(page: Page, client: httpx.Client) -> None:
    page.goto(f"{URL}/healthz")
    rows, ending, data = page.evaluate(READ_EVENTS, "/rows?count=2&text=a%0A%0Ab")
    assert ([row["text"] for row in rows], ending, data) == (["a\n\nb"] * 2, "end", {"count": 2})
    rows, ending, data = page.evaluate(READ_EVENTS, "/rows?count=2&then=fail")
    assert (len(rows), ending, data["code"]) == (2, "error", "refused")

    client.put("/files/page", content='<svg xmlns="http://www.w3.org/2000/svg" onload="localStorage.ran = 1"/>')
    for name in ("é.html", "é.svg"):
        with page.expect_download() as saved:
            page.evaluate("name => location.assign('/files/page?save_as=' + name)", name)
        assert saved.value.suggested_filename == name, saved.value.suggested_filename
    assert page.evaluate("localStorage.ran") is None

    page.evaluate(
        """document.body.innerHTML = `<form method=post action=/several enctype=multipart/form-data>
        <input type=file name=cover><input type=file name=pages multiple><button>`"""
    )
    pages = [FilePayload(name=n, mimeType="text/plain", buffer=n.encode()) for n in "12"]
    page.set_input_files("[name=pages]", pages)
    with page.expect_response("**/several") as answer:
        page.click("button")
    assert answer.value.json() == ["2", "1"]


with httpx.Client(base_url=URL, trust_env=False, timeout=30) as http, sync_playwright() as playwright:
    with_httpx(http)
    in_a_browser(
        playwright.chromium.launch(executable_path=shutil.which("chromium"), env={"LANG": "C.UTF-8"}).new_page(), http
    )
    print("httpx and Chromium read the streams and move the files")
