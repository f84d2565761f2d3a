"""The reader's place survives a panel, a new tick, a small screen and a server that goes away."""

import threading
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

import longtown
from longtown.experiments.progress import Progress, reporting_to
from longtown.store.database import Database
from longtown.store.runs import get_run, update_run
from tests.support.pages import open_view, settle
from tests.support.waiting import PATIENCE_SECONDS

pytestmark = pytest.mark.browser

PHONE = {"viewport": {"width": 390, "height": 664}}


def test_a_closed_panel_stays_closed_returns_the_focus_and_leaves_no_step(visit, viewer):
    agent = f"{viewer.url}#/agent?run=famine&agent=Ada&tick=9"
    with visit(f"{viewer.url}#/society?run=famine") as page:
        page.goto(agent)
        line, why = page.locator("a.line").first, page.get_by_role("dialog")
        line.press("Enter")
        why.get_by_role("link", name="Decision before").click()
        page.wait_for_url("**/*decision=*")
        page.keyboard.press("Escape")
        expect(page).to_have_url(agent)
        expect(line).to_be_focused()
        page.go_back()
        expect(page).to_have_url(f"{viewer.url}#/society?run=famine")
        expect(page.locator("main")).to_have_attribute("data-page", "society")
        # The page beneath is drawn while the panel is open.
        open_view(page, "agent?run=famine&agent=Ada&decision=30")
        page.keyboard.press("Escape")
        expect(page.locator("main")).to_be_focused()
        page.get_by_role("link", name="Diary").press("Enter")
        expect(page.locator(".tabs [aria-current]")).to_have_text("Diary")
        expect(page.get_by_role("link", name="Diary", exact=True)).to_be_focused()
        expect(why).to_have_count(0)


def test_time_starts_the_feed_again_but_leaves_lists_open_and_search_unfiltered(visit, viewer):
    with visit(viewer.url) as page:
        open_view(page, "town?run=famine&tick=40")
        assert page.locator(".feed").evaluate("(e) => { e.scrollTop = 300; return e.scrollTop }")
        page.keyboard.press("ArrowRight")
        expect(page.locator(".feed")).to_have_js_property("scrollTop", 0)
        open_view(page, "agent?run=famine&agent=Ada&tick=50")
        page.get_by_role("button", name="Show more").press("Enter")
        expect(page.locator("a.line").nth(30)).to_be_focused()
        page.keyboard.press("ArrowRight")
        expect(page.locator("main")).to_have_attribute("data-tick", "51")
        assert page.locator("a.line").count() > 30
        expect(page.locator("a.line:focus")).to_be_in_viewport()
        open_view(page, "town?run=famine&day=1")
        page.get_by_role("link", name="Search").click()
        expect(page.get_by_role("spinbutton", name="Day")).to_have_value("")


def test_on_a_phone_the_feed_is_readable_and_a_focused_agent_is_in_sight(visit, viewer):
    with visit(viewer.url, **PHONE) as page:
        open_view(page, "town?run=city&tick=2&ward=2")
        main, feed = page.locator("main").bounding_box(), page.locator(".feed").bounding_box()
        assert main["y"] + main["height"] - feed["y"] > 140
        page.locator(".scene").focus()
        for _ in range(30):
            page.keyboard.press("Tab")
            assert page.locator(".person:focus").evaluate(
                """(person) => {
                  const own = person.getBoundingClientRect();
                  const map = person.closest(".scene").getBoundingClientRect();
                  return own.x > map.left && own.x < map.right
                    && own.y > map.top && own.y < map.bottom;
                }"""
            )
        page.locator("main").evaluate("(main) => { main.scrollTop = 400; }")
        assert page.locator(".feed").bounding_box()["y"] < main["y"]


class Stepper(Progress):
    """Lets a run take one tick for each permit."""

    def __init__(self):
        self.permits = threading.Semaphore(0)

    def ticked(self, *_):
        assert self.permits.acquire(timeout=PATIENCE_SECONDS)


def test_a_live_run_advances_by_itself_but_not_under_the_readers_hand(visit, db):
    stepper = Stepper()
    with longtown.viewer.serve(db=db, port=0) as viewer, ThreadPoolExecutor() as pool:
        with visit(viewer.url, viewport={"width": 1000, "height": 500}) as page:
            expect(page.get_by_role("heading")).to_have_text("No runs yet")
            run = reporting_to(stepper)(longtown.run)
            world = pool.submit(run, name="live", db=db, days=5 / 48)
            try:
                page.get_by_role("link", name="live", exact=True).click()
                follow(page, stepper.permits.release, db)
            finally:
                stepper.permits.release(5)
            expect(page.locator(".run .badge").first).to_have_text("finished")
        assert world.result().status == "finished"


def follow(page, step, db):
    main, badge = page.locator("main[data-page=town]"), page.locator(".run .badge").first
    expect(main).to_have_attribute("data-tick", "1")
    expect(badge).to_have_text("live")
    assert page.get_attribute("a.moment", "href") == "#/town?run=live&tick=1"

    page.locator(".feed a.line").first.hover()
    page.mouse.down()
    # Only now can the page learn of the next tick.
    with page.expect_response(lambda r: "internal/run" in r.url and r.json()["tick"] == 2):
        step()
    page.mouse.up()
    expect(page.get_by_role("dialog")).to_be_visible()
    expect(main).to_have_attribute("data-tick", "2")
    page.keyboard.press("Escape")
    expect(page.locator(".feed a.line:focus")).to_have_count(1)

    page.locator(".feed").evaluate("(feed) => { feed.scrollTop = 40; }")
    step()
    expect(main).to_have_attribute("data-tick", "3")
    expect(page.locator(".feed")).to_have_js_property("scrollTop", 40)
    page.get_by_role("button", name="Show newer events").click()
    expect(page.locator(".feed h3").first).to_have_text("Day 1, 08:00")

    page.keyboard.press("Space")
    expect(page.get_by_role("button", name="Play")).to_be_visible()
    assert page.url.endswith("tick=3")

    with Database(db) as database:
        update_run(database, get_run(database, "live"), reason="Waiting for the player of Ada.")
    expect(badge).to_have_text("waiting")
    expect(page.get_by_role("status")).to_have_text("Waiting for the player of Ada.")


def test_the_page_recovers_when_its_run_is_made_and_when_its_server_returns(visit, db):
    first = longtown.viewer.serve(db=db, port=0)
    with visit(f"{first.url}#/town?run=late", failed_requests=True) as page:
        with first:
            expect(page.locator("main")).to_contain_text("There is no")
            longtown.run(name="late", db=db, agents=2, days=2 / 48)
            expect(page.locator(".person")).to_have_count(2)
            settle(page)
        for go_on, arrived in (
            (lambda: page.keyboard.press("ArrowLeft"), "main[data-page=town][data-tick='1']"),
            (page.get_by_role("link", name="Society").click, "main[data-page=society]"),
        ):
            expect(page.get_by_role("status")).to_contain_text("does not answer")
            go_on()
            settle(page)
            with longtown.viewer.serve(db=db, port=urlsplit(first.url).port):
                expect(page.locator(arrived)).to_be_visible()
                expect(page.get_by_role("status", include_hidden=True)).to_be_empty()


@pytest.mark.parametrize("width", [360, 760, 1000])
def test_no_words_of_the_header_or_the_time_bar_overlap(visit, viewer, width):
    with visit(viewer.url, viewport={"width": width, "height": 700}) as page:
        open_view(page, "town?run=laws")
        expect(page.locator(".mark-key")).to_contain_text("banishments")
        parts = page.locator(".run > *, .pages a, .moment > *, .mark-key > *, .latest")
        overlapping = parts.evaluate_all(
            """(nodes) => {
              const boxes = nodes.map((node) => {
                const words = new Range();
                words.selectNodeContents(node);
                return words.getBoundingClientRect();
              });
              const meet = (a, b) => Math.min(a.right, b.right) - Math.max(a.left, b.left) > 2
                && Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > 2;
              return nodes.filter((_, n) => boxes.some((box, m) => m !== n && meet(box, boxes[n])))
                .map((node) => node.textContent);
            }"""
        )
        assert overlapping == []
