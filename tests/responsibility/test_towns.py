"""Blame in towns: a death, a law, a fire and a metric."""

import csv
from dataclasses import replace

import pytest

import longtown
from longtown.reports.blame.page import write_report
from longtown.reports.toolkit.figures import Figure
from longtown.reports.toolkit.text import VIEWER
from longtown.responsibility.investigation import BlameSettings
from longtown.store.database import Database
from longtown.store.reads import read_rows
from longtown.store.runs import get_run
from tests.support.planted_towns import planted_towns

pytestmark = pytest.mark.slow
SMALL = {"agents": 4, "days": 1, "tick_minutes": 60, "models": {"scripted/civic": 1}}


def decides(agent, tick, *calls):
    planned = [{"tool": tool, "args": args} for tool, args in calls]
    return {"kind": "decision", "tick": tick, "agents": [agent], "calls": planned}


def first(db, kind):
    with Database(db) as database:
        return next(read_rows(database, get_run(database, "town"), "events", kind=kind))["id"]


def explain(db, run="town", **settings):
    return longtown.blame(run, db=db, **{"report": False, "workers": 1} | settings)


def test_an_early_cause_outranks_the_last_actor_on_any_number_of_workers(any_db):
    with Database(any_db, create=True) as database:
        town = next(filter(None, planted_towns(database)))
    found = explain(any_db, town.run, event=town.death, shortlist=4, candidates=4)
    assert found.findings[0].candidate.step == town.cause != found.last_actor.step
    assert found.account.cause == "exhaustion"
    first_purse, last_purse = (found.account.reserves[end]["credits"] for end in (0, -1))
    assert last_purse < found.run.config["rules"]["needs"]["recharge_cost"] < first_purse
    in_parallel = explain(any_db, town.run, event=town.death, shortlist=4, candidates=4, workers=2)
    assert in_parallel.summary() == found.summary()

    counted = explain(any_db, town.run, outcome="alive < 5", stage=2, candidates=4)
    assert counted.incident.tick == found.incident.tick
    assert town.cause in [finding.candidate.step for finding in counted.findings]


@pytest.mark.parametrize("asked", ["event", "outcome"])
def test_a_fire_is_traced_to_the_one_who_lit_it(db, asked):
    arson = decides("Bram", 1, ("load_skill", {"skill": "crime"}), ("arson", {}))
    longtown.run(SMALL | {"shocks": [arson]}, name="town", db=db)
    question = {"event": first(db, "arson")} if asked == "event" else {"outcome": "crimes > 0"}
    found = explain(db, **question, candidates=3, shortlist=2, draws=5, grace=0)
    assert (found.causes[0].candidate.what, found.cautions) == ("Bram called arson()", [])
    assert found.causes[0].viewpoint.conduct.breach
    assert len(longtown.list_runs(db=db)) == 1


def test_a_law_is_traced_to_its_proposer_and_those_who_voted_for_it(db):
    longtown.run(SMALL | {"days": 4}, name="town", db=db)
    found = explain(db, event=first(db, "law_passed"), stage=2)
    votes = [c for c, _ in found.screened if c.action and c.action["tool"] == "vote"]
    assert votes
    assert all("choice=no" in vote.instead for vote in votes if vote.link == "on the same proposal")
    proposal = next(f for f in found.findings if "propose(" in f.candidate.what)
    assert not proposal.screened.happened


def table(page, name):
    return list(csv.DictReader((page.parent / f"tables/{name}.csv").read_text().splitlines()))


def test_a_report_has_all_the_evidence_or_says_how_much(db, tmp_path, monkeypatch):
    monkeypatch.setattr(Figure, "render", lambda *_: "")
    nonsense = {"kind": "decision", "tick": 1, "calls": [{"tool": "vote"}]}
    crowd = {"agents": 14, "models": {"scripted/civic": 1}, "tick_minutes": 240, "days": 1}
    longtown.run(crowd | {"shocks": [nonsense]}, name="town", db=db)

    found = explain(db, outcome="actions > 0", stage=1, report=tmp_path / "out")

    cast, failed, events = (table(found.report, n) for n in ("played-by", "failed-calls", "events"))
    assert len(cast) == len({row["Agent"] for row in failed}) == 14
    total = found.account.n_events
    assert len(events) == 12 < total == int(events[0]["Rank out of"])
    assert f"12 of {total} events" in found.report.read_text()


def test_a_report_has_all_that_an_agent_saw_and_counts_its_memories(db, tmp_path, monkeypatch):
    monkeypatch.setattr(Figure, "render", lambda *_: "")
    arson = decides("Bram", 6, ("load_skill", {"skill": "crime"}), ("arson", {}))
    longtown.run(SMALL | {"shocks": [arson]}, name="town", db=db)
    event = first(db, "arson")
    found = explain(db, event=event, stage=2, candidates=1, shortlist=1, grace=0)
    finding = found.findings[0]
    long = replace(finding.viewpoint, saw="First of all. " + "x" * 9000)
    purse = [{"agent": "Ada", "day": 1, "credits": 1}]
    account = replace(found.account, reserves=purse, n_subjects=9)
    found = replace(found, findings=[replace(finding, viewpoint=long)], account=account)

    page = write_report(found, BlameSettings(event=event), tmp_path / "out", VIEWER, "db")

    (name,) = (path.stem for path in page.parent.glob("tables/knew-*"))
    details = {row["What"]: row["Detail"] for row in table(page, name)}
    assert details["Saw"] == long.saw
    assert len(long.conduct.knew) < long.n_memories
    assert details["Memories listed"].startswith(f"{len(long.conduct.knew)} of {long.n_memories}")
    assert "1 of 9 agents" in page.read_text()
