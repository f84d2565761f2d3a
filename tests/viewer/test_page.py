"""The page, in real Chromium. `visit` fails on a console error or a request to another host."""

import re

import pytest
from playwright.sync_api import expect

import longtown
from longtown.store.database import Database
from longtown.store.reads import read_rows
from longtown.store.runs import get_run, update_run
from longtown.store.transcripts import read_model_calls
from tests.support.pages import open_view
from tests.support.showcase import SCRIPT

pytestmark = pytest.mark.browser

VIEWS = [
    "town?run=famine&tick=1",
    "town?run=famine&tick=60&feed=highlights",
    "transcript?run=famine&tick=90",
    "agent?run=famine&tick=30",
    *[
        f"agent?run=famine&agent=Ada&day=1&tab={tab}"
        for tab in ("actions", "episodes", "diary", "files")
    ],
    *[
        f"society?run=famine&tick=50&tab={tab}"
        for tab in ("relationships", "money", "proposals", "media", "findings")
    ],
    "society?run=famine&tab=indicators",
    "search?run=famine&agent=ada&tool=say&day=1",
    "search?run=famine&in=speech",
    "search?run=famine&in=events&agent=Cleo&text=paid",
    "search?run=famine&text=sure ÉCOUTE",
    "town?run=famine&decision=30",
]


def test_a_death_leads_to_the_prompt_behind_the_last_decision(visit, viewer, staged):
    with Database(staged) as db:
        run = get_run(db, "famine")
        death = next(read_rows(db, run, "events", kind="death"))
        calls = read_model_calls(db, run, agent=death["target"], purpose=["turn", "reaction"])
        last = list(calls)[-1]
    with visit(viewer.url) as page:
        page.get_by_role("link", name="famine", exact=True).click()
        page.get_by_role("link", name=re.compile("^Death ×")).first.click()
        why = page.get_by_role("dialog")
        why.get_by_role("link", name=death["text"]).click()
        expect(why).to_contain_text(death["text"])
        expect(why).to_contain_text(f"The last decision of {death['target']}")
        shown = why.locator(".message pre").all_text_contents()
        for message, text in zip(last["request"]["messages"], shown, strict=False):
            assert (message["content"] or "") in text
        assert len(shown) == len(last["request"]["messages"]) + 1
        assert last["reply"]["message"]["tool_calls"][0]["function"]["name"] in shown[-1]
        page.reload()
        expect(why).to_contain_text(death["text"])


def test_an_agents_markup_is_shown_as_text(visit, viewer):
    with visit(viewer.url) as page:
        for view in (
            "town?run=famine&tick=1",
            "transcript?run=famine",
            "search?run=famine&text=<script>",
            "agent?run=famine&agent=Ada&tab=diary",
            "society?run=famine&tab=proposals&proposal=1",
            "agent?run=famine&agent=Ada&tick=1&tab=files",
        ):
            assert SCRIPT in open_view(page, view), view
            assert page.locator("main :is(script, img, iframe)").count() == 0
        colour = "(canvas) => [...canvas.getContext('2d').getImageData(99, 99, 1, 1).data]"
        assert page.locator("canvas[data-painted]").evaluate(colour) == [255, 0, 0, 255]


def test_the_map_shows_fire_and_night_and_works_by_keyboard(visit, viewer):
    with visit(f"{viewer.url}#/town?run=famine&tick=0") as page:
        expect(page.locator(".person")).to_have_count(4)
        expect(page.locator(".fire")).to_have_count(0)
        page.keyboard.press("ArrowRight")
        expect(page.get_by_label("Market is on fire")).to_be_visible()
        assert "tick=1" in page.url
        page.keyboard.press("Space")
        page.wait_for_url(re.compile(r"tick=([3-9]|\d\d)"))
        page.keyboard.press("Space")
        expect(page.get_by_role("button", name="Play")).to_be_visible()
        open_view(page, "town?run=famine&tick=36")
        expect(page.locator(".scene.night")).to_be_visible()
        page.locator(".feed a").first.press("Enter")
        expect(page.get_by_role("dialog")).to_be_visible()
        page.keyboard.press("Escape")
        expect(page).to_have_url(f"{viewer.url}#/town?run=famine&tick=36")
        page.locator(".person[data-agent=Cleo]").press("Enter")
        expect(page.get_by_role("heading", level=1)).to_have_text("Cleo")


def test_agents_walk_along_the_streets(visit, viewer):
    with visit(f"{viewer.url}#/town?run=famine&tick=0", reduced_motion="no-preference") as page:
        page.locator(".person[data-agent=Ada]").evaluate(
            "(ada) => { ada.animate = (frames) => { window.steps = frames.length; }; }"
        )
        page.keyboard.press("ArrowRight")
        page.wait_for_selector(".fire")
        assert page.evaluate("window.steps") > 5


def test_a_point_of_a_studys_chart_opens_its_run_and_a_fork_opens_where_it_parts(
    visit, viewer, client
):
    parting = client.get("internal/parting?a=famine&b=famine, forked").json()["tick"]
    with visit(f"{viewer.url}#/study?study=hunger") as page:
        page.get_by_label("Taken as").select_option("Day 2")
        page.locator(".point[href$='day=2']").last.click()
        expect(page).to_have_url(re.compile(r"#/town\?run=famine%2C\+forked&day=2"))
        expect(page.locator(".run b")).to_have_text("famine, forked")
        page.get_by_role("link", name="Compare").click()
        expect(page.locator("main[data-page=compare]")).to_have_attribute("data-tick", str(parting))
        expect(page.locator(".scene")).to_have_count(2)


def test_every_view_fits_a_phone_and_reads_the_same_in_a_static_copy(
    visit, viewer, staged, tmp_path, web_host
):
    longtown.viewer.export("famine", tmp_path / "some" / "folder", compare="laws", db=staged)
    events = longtown.open_run("laws", db=staged).table("events")
    (verdict,), (death,) = (events.filter(kind=kind)["id"] for kind in ("verdict", "death"))
    views = [
        *VIEWS,
        "transcript?run=laws",
        *[f"society?run=laws&tab=constitution&event={id}" for id in (verdict, death)],
    ]
    phone = {"viewport": {"width": 360, "height": 740}, "color_scheme": "dark"}

    def fitting(page, view):
        text = open_view(page, view)
        widths = "[...document.querySelectorAll('body, main, #why')].map((e) => e.scrollWidth)"
        assert max(page.evaluate(widths)) <= 360, view
        return text

    def comparison(page):
        """All but the menus, which list other runs."""
        fitting(page, "compare?a=famine&b=laws&tick=9")
        expect(page.locator(".chart svg").first).to_be_visible()
        return page.locator("main :is(.title p, .pair, .charts)").all_inner_texts()

    with visit(viewer.url, **phone) as page:
        served = [fitting(page, view) for view in views]
        compared = comparison(page)
        for view in ("town?run=flag", "agent?run=flag", ""):
            fitting(page, view)
    with visit(f"{web_host}some/folder/", **phone) as page:
        expect(page.locator(".plaque")).to_have_count(2)
        assert comparison(page) == compared
        for view, text in zip(views, served, strict=True):
            assert open_view(page, view) == text, view


def test_a_copy_of_one_run_opens_its_town_and_offers_no_compare(visit, staged, tmp_path, web_host):
    longtown.viewer.export("city", tmp_path / "site", db=staged)
    with visit(f"{web_host}site/") as page:
        expect(page.locator(".person")).to_have_count(30)
        expect(page.get_by_role("link", name="Compare")).to_have_count(0)


def test_a_large_seed_is_exact_and_a_run_that_has_stopped_says_why(visit, db):
    longtown.run(name="r", db=db, agents=1, days=0.02, seed=2**63 - 1)
    with longtown.viewer.serve(db=db, port=0) as viewer, visit(viewer.url) as page:
        expect(page.get_by_role("table")).to_contain_text(str(2**63 - 1))
        open_view(page, "agent?run=r")
        for status in ("paused", "failed"):
            with Database(db) as database:
                update_run(database, get_run(database, "r"), status=status, reason="<i>Why</i>")
            expect(page.get_by_role("status")).to_contain_text(f"{status}: <i>Why</i>.")
