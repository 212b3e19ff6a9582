"""The site of a server that asks for tokens."""

from actions import field, go_to, press, result, search, start, use_token
from playwright.sync_api import Page, expect
from servers import TOKEN, app, free_port, issuer, proxy

TOKENS = f"ada {TOKEN} *"


def go_back(page: Page) -> None:
    """Playwright's own waits for a load, and a page from the back-forward cache has none."""
    page.evaluate("setTimeout(() => history.back())")


def test_a_token_loads_the_rest_until_it_is_forgotten(page: Page) -> None:
    with app("documents", ONEFOLD_TOKENS=TOKENS) as server:
        listed, title = page.locator(".capabilities a"), page.locator("h1")
        page.goto(f"{server.url}/docs")
        expect(listed).to_have_text(["books.search", "index"])
        assert search(page, "isbn") == []
        use_token(page, f' "Authorization: Bearer {TOKEN}" ')
        expect(page.locator(".capabilities")).to_have_count(3)
        go_to(page, "isbn", "books.put")
        page.reload()
        press(page, "retitle")
        assert result(page)["title"] == "Emma"
        go_back(page)
        expect(page.locator(".capabilities")).to_have_count(3)
        go_to(page, "isbn", "books.put")
        go_to(page, "complain", "orders.complain")

        press(page, "Forget")
        expect(title).to_have_text("No such page")
        go_back(page)
        page.wait_for_url("**/books.put.html")
        expect(page.locator("main")).to_have_attribute("aria-busy", "false")
        expect(title).to_have_text("No such page")
        expect(page.get_by_label("Bearer token")).to_be_enabled()
        assert search(page, "isbn") == []


def test_a_bad_token_is_named_and_not_kept(page: Page) -> None:
    with app("documents", ONEFOLD_TOKENS=TOKENS) as server:
        page.goto(f"{server.url}/docs/books.search.html")
        field(page, "limit").fill("7")
        for token, cause in [("wrong", "not known"), (f"{TOKEN}…", "outside ASCII"), (" ", "Paste a token")]:
            use_token(page, token)
            expect(page.locator("#token output")).to_contain_text(cause)
            assert page.evaluate("Object.keys(sessionStorage)") == []
        use_token(page, TOKEN)
        expect(page.get_by_role("button", name="Forget")).to_be_visible()
        assert result(page)["limit"] == 7


def test_a_failing_proxy_is_shown_and_the_token_is_kept(page: Page) -> None:
    port = free_port()
    with proxy(f"http://127.0.0.1:{port}") as url:
        with app("documents", port=port, ONEFOLD_TOKENS=TOKENS):
            page.goto(f"{url}/docs")
            use_token(page, TOKEN)
            expect(page.locator(".capabilities")).to_have_count(3)
        page.locator("main").get_by_role("link", name="orders.next").click()
        expect(page.locator("main")).to_contain_text("The server answered 502")
        assert search(page, "isbn") == []
        expect(page.locator("#found")).to_contain_text("502")
        with app("documents", port=port, ONEFOLD_TOKENS=TOKENS):
            assert search(page, "isbn ") == ["books.put"]
            page.keyboard.press("Escape")
            press(page, "Try again")
            field(page, "number").fill("1")
            assert result(page) == {"result": 2}


def test_a_jwt_shows_its_scopes_and_is_dropped_when_it_is_refused(page: Page) -> None:
    port, message = free_port(), page.locator("#token output")
    with issuer() as provider:
        with app("documents", "--issuer", provider.url, "--audience", "shop", "--sessions", port=port) as server:
            page.goto(f"{server.url}/docs")
            use_token(page, provider.token("orders:read", expires_in=-3600))
            expect(message).to_contain_text("expired")
            use_token(page, provider.token("orders:read"))
            expect(page.get_by_role("button", name="Forget")).to_be_visible()
            go_to(page, "orders next", "orders.next")
            expect(page.locator("nav.side")).not_to_contain_text("complain")
            field(page, "number").fill("1")
            assert result(page) == {"result": 2}
        with app("documents", "--issuer", provider.url, "--audience", "another", port=port):
            expect(start(page)).to_contain_text("401")
            expect(message).to_contain_text("no longer in use")
            expect(page.get_by_label("Bearer token")).to_be_enabled()
