"""Finding a page."""

import pytest
from actions import Urls, go_to, search
from playwright.sync_api import Page, expect


@pytest.mark.parametrize(
    ("app", "words", "first"),
    [
        ("planner", "start issue", "plan.transition"),
        ("planner", "start an issue", "plan.transition"),
        ("planner", "evidence", "plan.evidence"),
        ("planner", "add dependency", "plan.depend"),
        ("planner", "transition", "plan.transition"),
        ("planner", "plan://issue/{id}", "plan.issue"),
        ("planner", "plan://milestone/M001", "plan.milestone"),
        ("planner", "majordomus_plan_next", "plan.next"),
        ("planner", "plan set-goal", "plan.set_goal"),
        ("shapes", "PUT /plans/{id}", "shapes.update"),
        ("shapes", "delete /plans/7", "shapes.remove"),
        ("shapes", "/files/a/b", "shapes.segments"),
        ("shapes", "side length", "shapes.trade"),
        ("depot", "translate vouch", "voucher.t"),
    ],
)
def test_the_obvious_page_comes_first(page: Page, shared: Urls, app: str, words: str, first: str) -> None:
    page.goto(f"{shared(app)}/docs")
    assert search(page, words)[0] == first


@pytest.mark.parametrize(
    ("words", "found", "place"),
    [
        ("title", "plan.add", "input field title"),
        ("--covers", "plan.evidence", "flag --covers"),
        ("verify", "plan.transition", "input value verify"),
        ("next_cursor", "plan.issues", "output field next_cursor"),
        ("refused-by-status", "plan.transition", "example refused-by-status"),
    ],
)
def test_a_result_says_where_the_word_is(page: Page, shared: Urls, words: str, found: str, place: str) -> None:
    page.goto(f"{shared('planner')}/docs")
    assert found in search(page, words)
    expect(page.locator(f"#results [href='{found}.html'] small")).to_have_text(place)


def test_an_unknown_word_finds_nothing(page: Page, shared: Urls) -> None:
    page.goto(f"{shared('planner')}/docs")
    for words in ["zebra", "start zebra", "(.*"]:
        assert search(page, words) == []
        expect(page.locator("#found")).to_have_text("No capability matches.")


def test_it_recovers_when_the_index_fails_to_load(page: Page, shared: Urls) -> None:
    page.route("**/search-index.js", lambda route: route.abort())
    page.goto(f"{shared('planner')}/docs")
    assert search(page, "wave") == []
    expect(page.locator("#found")).to_contain_text("did not load")
    page.unroute("**/search-index.js")
    assert search(page, "waves")[0] == "plan.waves"


def test_a_large_app_loads_its_index_once_and_keeps_its_pages_small(page: Page, shared: Urls) -> None:
    requests: list[str] = []
    page.on("request", lambda request: requests.append(request.url.split("/")[-1]))
    page.goto(f"{shared('depot')}/docs/")
    expect(page.locator(".capabilities a")).to_have_count(500)
    assert "search-index.js" not in requests
    assert len(search(page, "account")) == 40
    expect(page.locator("#found p")).to_contain_text("460 more match")
    page.keyboard.press("Escape")
    go_to(page, "merge the ledger", "ledger.n")
    assert requests.count("search-index.js") == 1
    expect(page.locator("nav.side section li")).to_have_count(60)
