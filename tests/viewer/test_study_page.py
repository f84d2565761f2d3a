"""A study and its report, Search, Compare and a static copy, in real Chromium."""

import os
from itertools import combinations, product

import pytest
from playwright.sync_api import expect

import longtown
from longtown.reports.study.outcomes import add_differences
from longtown.reports.toolkit.page import Report
from tests.support.pages import open_view
from tests.support.studies import evidence_of, small_study, trial

pytestmark = pytest.mark.browser
PHONE = {"width": 390, "height": 664}
BOXES = "all => all.map((node) => node.getBoundingClientRect().toJSON())"


def overlap(a, b):
    across = min(a["right"], b["right"]) - max(a["left"], b["left"])
    return min(across, min(a["bottom"], b["bottom"]) - max(a["top"], b["top"])) > 0.5


def test_tied_runs_each_have_a_point_that_the_keyboard_opens(visit, db):
    longtown.study(small_study(seeds=4, conditions={}), workers=1, db=db)
    with (
        longtown.viewer.serve(db=db, port=0) as served,
        visit(f"{served.url}#/study?study=small", viewport=PHONE) as page,
    ):
        expect(page.locator(".means p")).to_have_text("4  4 seeds")
        boxes = page.locator(".point").evaluate_all(BOXES)
        assert len(boxes) == 4 and not any(overlap(*pair) for pair in combinations(boxes, 2))
        page.get_by_label("Taken as").select_option("Day 1")
        expect(page.get_by_role("heading", name="Number alive, day 1")).to_be_visible()
        with page.expect_download() as saved:
            page.get_by_role("link", name="PDF").first.click()
        assert saved.value.path().read_bytes().startswith(b"%PDF")
        page.locator(".point").first.focus()
        page.keyboard.press("Tab")
        run = page.locator(".point:focus").get_attribute("title").rpartition(":")[0]
        page.keyboard.press("Enter")
        expect(page.locator("main[data-page=town]")).to_have_attribute("data-tick", "4")
        assert run in page.title()


def test_a_report_of_long_names_can_be_read_on_a_phone_and_prints_its_folded_tables(
    visit, tmp_path
):
    name = "theft_limit=10, reversibility=appeal, models=2 civic+2 hostile, wage={}".format
    trials = [
        trial(name(n), seed, run=f"{n}-{seed}", daily={"gini": [n / 20], "turnout_so_far": [0.5]})
        for n, seed in product(range(12), range(4))
    ]
    report = Report("Wide")
    add_differences(report, evidence_of(trials), [])
    report.table("folded", [{"what": "kept in print"}], folded=True)

    with visit(report.write(tmp_path).as_uri(), viewport=PHONE) as page:
        assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]
        labels = page.locator(".panel text").evaluate_all(BOXES)
        assert all(box["height"] >= 11 and box["right"] <= PHONE["width"] for box in labels)
        points = page.locator(".panel").first.locator("a")
        assert points.last.get_attribute("href").endswith("#/town?run=11-3")
        boxes = points.evaluate_all(BOXES)
        assert len(boxes) == 48 and not any(overlap(*pair) for pair in combinations(boxes, 2))
        expect(page.get_by_text("kept in print")).to_be_hidden()
        page.emulate_media(media="print")
        expect(page.get_by_text("kept in print")).to_be_visible()


def test_compare_opens_where_a_new_pair_parts_and_the_run_list_tells_mocks(visit, viewer):
    with visit(viewer.url) as page:
        rows = page.locator("tbody tr")
        expect(rows.filter(has_text="famine, forked")).to_contain_text("mock models")
        expect(rows.filter(has_text="city")).to_contain_text("scripted agents")
        open_view(page, "compare?a=famine&b=flag&tick=40")
        page.get_by_label("Run B").select_option("famine, forked")
        expect(page.locator("main")).to_have_attribute("data-tick", "11")
        settings = page.locator(".card", has_text="Settings that differ")
        expect(settings).to_contain_text("Model shock at tick 11")
        assert "{" not in settings.inner_text()


def test_a_second_export_is_not_mixed_with_the_first_from_the_cache(visit, db, tmp_path, web_host):
    for name, model in (("first", "scripted/decline"), ("second", "scripted/invest")):
        longtown.run(name=name, db=db, scenario="investment", model=model)
    longtown.viewer.export("first", tmp_path / "site", db=db)
    # A browser trusts its copy of an old file without asking.
    for file in (tmp_path / "site").rglob("*"):
        os.utime(file, (10**9, 10**9))
    with visit(f"{web_host}site/#/search?run=first") as page:
        expect(page.locator(".line code")).to_have_text(["decline"] * 3)
        longtown.viewer.export("second", tmp_path / "site", db=db)
        page.goto("about:blank")
        page.goto(f"{web_host}site/#/search?run=second")
        expect(page.locator(".line code")).to_have_text(["invest"] * 3)
