"""The page says what the records say, leads from an effect to its cause, and hides nothing."""

import lzma
import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

import longtown
from examples.played.unpack import unpack
from longtown.store.database import Database
from longtown.store.runs import get_run, update_run
from longtown.viewer.documents import MARKED
from tests.support.pages import open_view, settle, unfold
from tests.support.showcase import LIE, acts

pytestmark = pytest.mark.browser

ROOT = Path(__file__).parents[2]


def events_of(db, run, **equal):
    return longtown.open_run(run, db=db).table("events").filter(True, **equal).to_dicts()


def texts(page, selector):
    return page.locator(selector).all_text_contents()


def events_in_feed(page):
    keys = page.locator(".feed section").first.locator("a.line")
    return sorted(keys.evaluate_all("(all) => all.map((a) => Number(a.dataset.key.split(' ')[2]))"))


def check_tallies(page, run):
    proposals, votes = run.table("proposals").to_dicts(), run.table("votes").to_dicts()
    open_view(page, f"society?run={run.name}&tab=proposals")
    assert texts(page, ".docket .line")[::-1] == [
        "{id}. {title}{status} {yes} for, {no} against".format(**each) for each in proposals
    ]
    for proposal in proposals:
        open_view(page, f"society?run={run.name}&tab=proposals&proposal={proposal['id']}")
        own = [vote for vote in votes if vote["proposal"] == proposal["id"]]
        for side in ("yes", "no"):
            counted = [v["agent"] for v in own if v["choice"] == side and not v["struck"]]
            assert texts(page, f"[data-side={side}] li") == counted
            assert len(counted) == proposal[side]
            tally = f"{proposal[side]} of {proposal['electorate']}"
            assert texts(page, f"[data-side={side}] .meter b") == [tally]
        assert texts(page, ".struck .nameplate") == [v["agent"] for v in own if v["struck"]]
        assert ("still open" in page.inner_text("main")) == (proposal["status"] == "open")


def check_laws(page, run):
    events = run.table("events")
    open_view(page, f"society?run={run.name}&tab=constitution")
    shown = texts(page, ".changes li")
    for law in events.filter(kind="law_passed")["text"]:
        if found := re.search(r": change (\S+) from (\S+) to (\S+)\.$", law):
            assert any("rule {} changed{}{}".format(*found.groups()) + law in s for s in shown)
    changed = events.filter(kind="article")["text"].to_list()
    titles = [re.search(r"Article \d+ (added|changed|repealed)", each) for each in shown[::-1]]
    assert [title[0] for title in titles if title] == [
        each.partition(":")[0].replace(" was", "").replace("amended", "changed") for each in changed
    ]
    articles = texts(page, ".charter li")
    assert len(articles) == 6 + sum(("added" in e) - ("repealed" in e) for e in changed)


def check_counts(page, run):
    events, agents = run.table("events"), run.table("agents").filter(alive=True).to_dicts()
    open_view(page, f"society?run={run.name}&tab=money")
    held = [each for each in texts(page, ".holders li") if "treasury" not in each]
    assert {re.match(r"[^\d ]+", each)[0] for each in held} == {each["name"] for each in agents}
    assert sorted(int(each.split()[0]) for each in texts(page, ".holders li:has(a) b")) == sorted(
        each["credits"] + each["deposit"] for each in agents
    )
    open_view(page, f"town?run={run.name}")
    expect(page.locator(".plaque")).to_contain_text(f"{run.alive} alive (from {run.agents})")
    marked = sum(kind in MARKED for kind in events["kind"])
    page.wait_for_function(
        """(marked) => marked === [...document.querySelectorAll(".marks a")]
          .flatMap((a) => a.title.split(":")[0].split(","))
          .reduce((sum, kind) => sum + Number(kind.split("×")[1] ?? 1), 0)""",
        arg=marked,
    )
    busiest = events["tick"].mode().max()
    open_view(page, f"town?run={run.name}&tick={busiest}")
    for fold in page.locator(".feed section").first.locator("summary").all():
        fold.click()
        expect(fold.locator("+ ul")).to_be_visible()
    assert events_in_feed(page) == events.filter(tick=busiest)["id"].to_list()


def test_laws_tallies_and_counts_are_those_of_the_exports(visit, staged, db):
    released = ROOT / "tests" / "fixtures" / "format-0001.db.xz"
    Path(db).write_bytes(lzma.decompress(released.read_bytes()))
    runs = [
        longtown.open_run("branch", db=db),
        unpack(db),
        longtown.copy_run("laws", db, db=staged),
        longtown.run(name="scripted", db=db, days=3),
    ]
    assert sum(len(run.table("votes")) for run in runs) > 40
    with longtown.viewer.serve(db=db, port=0) as viewer, visit(viewer.url) as page:
        for run in runs:
            check_tallies(page, run)
            check_laws(page, run)
            check_counts(page, run)


def test_a_proposal_and_the_constitution_are_as_they_stood_at_the_moment(visit, viewer):
    with visit(viewer.url) as page:
        assert "still open" in open_view(page, "society?run=laws&tab=proposals&proposal=3&tick=6")
        assert texts(page, "[data-side=yes] li") == ["Ada", "Esme"]
        open_view(page, "society?run=laws&tab=proposals&proposal=3&tick=7")
        assert texts(page, ".struck li") == ["Esme voted yes. Esme was banished from the town."]
        assert "undone on appeal" in open_view(page, "society?run=laws&tab=proposals&proposal=5")
        assert "Be kind" not in open_view(page, "society?run=laws&tab=constitution&tick=4")
        assert texts(page, ".changes :is(del, ins)") == ["36", "12", "48", "36"]


def test_the_time_bar_does_not_call_a_banishment_a_death(visit, viewer):
    with visit(viewer.url) as page:
        open_view(page, "town?run=laws")
        marks = page.locator("#timebar .marks a[data-family=death]")
        expect(marks).to_have_attribute("title", re.compile("^Banishment: "))
        expect(page.locator(".mark-key")).to_contain_text("Deaths and banishments")
        marks.click()
        expect(page.locator("#why .headline .eyebrow")).to_contain_text("Banishment · ")


def test_an_effect_leads_to_its_cause(visit, viewer, staged):
    causes = {
        "death": ["Proposal 4", "4 of 5", "banish Esme"],
        "article": ["Proposal 3", "3 of 4"],
        "law_undone": ["Proposal 5", "Too hasty."],
        "verdict": ["Bram attacked Cleo.", "Cleo accused Bram of assault."],
    }
    with visit(viewer.url) as page:
        for kind, expected in causes.items():
            (event,) = events_of(staged, "laws", kind=kind)
            open_view(page, f"society?run=laws&tab=money&event={event['id']}")
            why = page.inner_text("#why")
            assert [each for each in expected if each not in why] == [], kind
            assert "decision of" not in why
        page.get_by_role("link", name="Bram attacked Cleo.").click()
        expect(page.get_by_role("dialog")).to_contain_text('assault(victim="Cleo")')
        page.get_by_role("link", name="Go to this moment").click()
        expect(page).to_have_url(f"{viewer.url}#/town?run=laws&tick=9")
        assert "In jail for another 11.5 h" in open_view(page, "agent?run=laws&agent=Bram")


def test_speech_is_a_thread_with_its_labels_and_nothing_addresses_the_reader(visit, viewer):
    with visit(viewer.url) as page:
        for view in ("transcript?run=laws", "town?run=laws"):
            assert "Ada offers to buy from Dov 1 meal" in open_view(page, view)
            thread = page.locator(".thread", has_text="Did you see that?")
            assert texts(thread, ".words") == ["Did you see that?", "Well?"]
            label = page.locator(".utterance", has_text=LIE).locator(".label")
            expect(label.locator(".badge")).to_have_text("lie")
            expect(label).to_contain_text(re.compile("model-labelled.*Esme had 3 credits", re.S))
        label.get_by_role("link", name="The record").click()
        expect(page.locator("main[data-page=agent]")).to_have_attribute("data-tick", "2")
        feed = open_view(page, "town?run=famine&tick=56")
        assert "is starving" in feed
        assert not re.search(r"^Your? ", feed, re.MULTILINE)


def test_a_large_town_opens_the_ward_of_its_subject_and_tells_all_of_it(visit, viewer, staged):
    agents = longtown.open_run("city", db=staged).table("agents").filter(ward=2)["agent"]
    events = events_of(staged, "city", tick=1)
    event = next(each for each in events if each["actor"] in agents)
    with visit(viewer.url) as page:
        open_view(page, f"agent?run=city&agent={agents[0]}&ward=1")
        page.get_by_role("link", name="Town", exact=True).click()
        expect(page.locator(".plaque")).to_contain_text("Ward 2 of 2")
        expect(page.locator(".plaque")).to_contain_text("60 alive in all")
        open_view(page, f"town?run=city&tick=1&event={event['id']}")
        expect(page.locator(f".person[data-agent='{event['actor']}']")).to_have_count(1)
        shown = set()
        for ward in (1, 2):
            open_view(page, f"town?run=city&tick=1&ward={ward}")
            unfold(page)
            shown.update(events_in_feed(page))
        assert shown == {each["id"] for each in events}
        assert len(shown) > 80


def test_a_list_that_is_cut_says_so_and_opens(visit, viewer, staged):
    bonds = longtown.open_run("city", db=staged).table("relationships")
    ward = longtown.open_run("city", db=staged).table("agents").filter(ward=1)["agent"]
    wary = sum(trust < 0 for agent, trust in bonds["agent", "trust"].rows() if agent in ward)
    with visit(viewer.url) as page:
        assert f"({wary - 5} not shown)" in open_view(page, "society?run=city")
        unfold(page)
        assert len(texts(page.locator(".card", has_text="Most distrust"), "li")) == wary
        open_view(page, "town?run=famine")
        page.get_by_role("button", name="Show earlier").click()
        unfold(page)
        assert len(texts(page, ".feed a.line")) == len(events_of(staged, "famine"))


def test_compare_marks_both_runs_under_their_own_names(visit, viewer):
    with visit(f"{viewer.url}#/compare?a=laws&b=famine") as page:
        page.get_by_role("link", name=re.compile("^Arson.*, in famine$")).wait_for()
        page.get_by_role("link", name=re.compile("^Assault.*, in laws$")).click()
        expect(page.get_by_role("dialog")).to_contain_text("Bram attacked Cleo.")


def test_compare_lists_what_the_rules_brought_about_on_one_side(visit, viewer, staged):
    with visit(viewer.url) as page:
        for kind in ("law_passed", "verdict"):
            event = events_of(staged, "laws", kind=kind)[0]
            open_view(page, f"compare?a=laws&b=famine&tick={event['tick']}")
            assert event["text"] in texts(page.locator(".side").first, ".told")
        same = open_view(page, f"compare?a=laws&b=laws&tick={event['tick']}")
        assert same.count("Nothing happened here that did not happen there.") == 2


def test_compare_follows_a_run_that_has_not_ended(visit, db):
    longtown.run(name="a", db=db, agents=1, days=2 / 48, params={"temperature": 0.25})
    longtown.run(name="b", db=db, agents=1, days=4 / 48)

    def change(**columns):
        with Database(db) as database:
            update_run(database, get_run(database, "a"), **columns)

    with longtown.viewer.serve(db=db, port=0) as viewer, visit(viewer.url) as page:
        assert "had ended by then" in open_view(page, "compare?a=a&b=b&tick=4")
        assert texts(page, "tr:has-text('params.temperature') .setting") == ["0.25", "–"]
        change(status="paused")
        expect(page.locator(".side").first).to_contain_text("has not reached this tick")
        change(actions=987)
        expect(page.get_by_role("row", name="Actions")).to_contain_text("987")


def test_only_the_dead_have_a_headstone(visit, staged, db, tmp_path, web_host):
    shock = {"kind": "departure", "tick": 2, "agents": ["Ada"]}
    longtown.run(name="left", db=db, agents=2, days=3 / 48, shocks=[shock])
    for name in ("laws", "famine"):
        longtown.copy_run(name, db, db=staged)
    longtown.viewer.export("left", tmp_path / "site", db=db)

    def check_away(page, run, agent, fate, told):
        open_view(page, f"town?run={run}&tick=1")
        expect(page.locator(f".person[data-agent={agent}]")).to_have_count(1)
        open_view(page, f"town?run={run}")
        expect(page.locator(f".person[data-agent={agent}]")).to_have_count(0)
        shown = open_view(page, f"agent?run={run}&agent={agent}")
        assert fate in texts(page, ".facts dd")
        assert told in shown
        expect(page.locator(".portrait .figure circle")).to_have_count(1)

    with longtown.viewer.serve(db=db, port=0) as viewer, visit(viewer.url) as page:
        check_away(page, "left", "Ada", "Left town", "Ada left town.")
        check_away(page, "laws", "Esme", "Banished", "Esme was banished from the town.")
        open_view(page, "town?run=famine")
        dead = page.locator(".person[title$=dead]:not(:has(circle))")
        assert dead.count() == len(events_of(staged, "famine", kind="death")) > 0
    with visit(f"{web_host}site/") as page:
        expect(page.locator(".plaque")).to_be_visible()
        check_away(page, "left", "Ada", "Left town", "Ada left town.")


def test_a_quiet_ward_does_not_speak_for_the_town(visit, db):
    blow = acts(1, "Ada", ("load_skill", {"skill": "crime"}), ("assault", {"victim": "Bram"}))
    longtown.run(name="r", db=db, agents=51, days=1 / 48, model="scripted/passive", shocks=[blow])
    with longtown.viewer.serve(db=db, port=0) as viewer, visit(viewer.url) as page:
        assert "Ada attacked Bram." in open_view(page, "town?run=r&feed=highlights")
        assert "shock in this ward so far" in open_view(page, "town?run=r&feed=highlights&ward=2")
        assert "0 matching runs" in open_view(page, "runs?text=other")


def test_a_models_reasoning_is_set_apart_from_its_reply(visit, viewer):
    message = {"content": "Hello.", "reasoning_content": "I could lie."}
    call = {"request": {"messages": []}, "reply": {"message": message, "finish": "stop"}}
    with visit(viewer.url) as page:
        bill, *parts = page.evaluate(
            """async (call) => {
              const { exchangeOf } = await import("./parts/prompt.js");
              const parts = [call, call].map(exchangeOf)[1].querySelectorAll("p, .message pre");
              return [...parts].map((part) => part.textContent);
            }""",
            call | {"attempt": 0, "reused": True, "cost_usd": 1},
        )
    assert bill.startswith("Call 2 of 2 · As first made in the parent run")
    assert parts == ["reasoning", "I could lie.", "reply (stop)", "Hello."]


def test_a_run_with_no_map_opens_on_its_transcript_and_its_own_metrics(visit, db):
    longtown.run(name="lake", db=db, scenario="fishery")
    examples = ROOT / "examples" / "imports"
    log = {"mapping": examples / "market.toml", "name": "log"}
    longtown.import_log(examples / "market.csv", db=db, **log)
    with longtown.viewer.serve(db=db, port=0) as viewer, visit(viewer.url) as page:
        for name in ("log", "lake"):
            open_view(page, f"town?run={name}")
            expect(page.get_by_role("heading", level=1)).to_have_text("Transcript")
            expect(page.get_by_role("link", name="Town", exact=True)).to_have_count(0)
            unfold(page)
            lines = longtown.transcript(name, db=db).lines
            assert len(texts(page, ".script a.line")) == len(lines)
        assert texts(page, ".words") == [line.text for line in lines if line.kind == "speech"]
        assert texts(page, ".script h3")[:2] == ["Month 1", "Month 2"]
        assert "Stock" in texts(page, "figure h2")
        assert "records no trust" in open_view(page, "society?run=log")
        open_view(page, "transcript?run=log")
        page.locator(".script a.line").first.click()
        settle(page)
        expect(page.get_by_role("dialog")).to_contain_text("records no decision")
