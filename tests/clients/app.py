"""In headless Chromium, under the official host, an MCP App shows a tool's result and calls another tool.

Usage: app.py MCP_URL HOST_SCRIPT
"""

import shutil
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread

from playwright.sync_api import expect, sync_playwright

URL, SCRIPT = sys.argv[1:]


class Host(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        is_script = self.path == "/host.js"
        self.send_response(200)
        self.send_header("Content-Type", "text/javascript" if is_script else "text/html")
        self.end_headers()
        self.wfile.write(
            Path(SCRIPT).read_bytes() if is_script else b'<body><script type="module" src="host.js"></script>'
        )


with ThreadingHTTPServer(("127.0.0.1", 0), Host) as server, sync_playwright() as playwright:
    Thread(target=server.serve_forever, daemon=True).start()
    page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
    page.on("pageerror", lambda error: print(error, file=sys.stderr))
    page.goto(f"http://127.0.0.1:{server.server_port}/#{URL}")
    app = page.frame_locator("iframe")
    expect(app.locator("output")).to_have_text("40", timeout=30_000)
    app.get_by_role("button", name="Add two").click()
    expect(app.locator("output")).to_have_text("42", timeout=30_000)
    # The count is the server's, so a new page starts from it.
    page.reload()
    expect(app.locator("output")).to_have_text("42", timeout=30_000)
    server.shutdown()
print("ok: the app shows a result and calls a tool")
