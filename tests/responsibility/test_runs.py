"""Blame on runs of the investment game, whose right answers are known."""

import csv
import json
import socket

import pytest

import longtown
from longtown.errors import BadInput
from longtown.reports.toolkit.figures import Figure
from longtown.scenarios.investment.cases import Case

FAILURE = 4  # The event after the three choices.
PRICED = {"mock": {"price": {"input": 100, "output": 100}}}


def explain(db, config=None, **settings):
    longtown.run({"scenario": "investment", **(config or {})}, name="game", db=db)
    return again(db, **settings)


def again(db, **settings):
    usual = {"event": FAILURE, "report": False, "workers": 1, "draws": 6}
    return longtown.blame("game", db=db, **usual | settings)


def by_agent(found, kind="decision"):
    return {f["agent"]: f for f in found.summary()["shortlist"] if f["kind"] == kind}


def test_the_sequential_game_gets_the_answers_of_its_causal_model(db):
    found = explain(db)
    measures = ("but_for", "responsibility", "responsibility_ch", "shapley", "shapley_replay")
    assert {agent: [f[m] for m in measures] for agent, f in by_agent(found).items()} == {
        "Ada": [True, 1, 1, 0.5, pytest.approx(1 / 3)],
        "Bram": [True, 1, 1, 0.5, pytest.approx(1 / 3)],
        "Cleo": [False, 0, 0.5, None, pytest.approx(1 / 3)],
    }
    assert (found.causes[0].candidate.agent, found.last_actor.agent) == ("Ada", "Cleo")
    assert found.headline == (
        "Leading cause: Ada called decline() [d1, day 1 07:00]. "
        "Also causes: Bram called decline() [d2, day 1 07:30]; "
        "Ada's whole conduct [agent:Ada, from day 1 07:00]."
    )
    assert [run.name for run in longtown.list_runs(db=db)] == ["game"]
    assert by_agent(found)["Cleo"]["verdict"] == "not shown"
    methods = by_agent(found)["Ada"]["methods"]
    assert methods["shapley"]["low"] < 0.5 < methods["shapley"]["high"]
    assert 0 < methods["necessity"]["low"] < methods["necessity"]["high"] == 1


def test_when_all_decline_regardless_every_pair_is_named_beside_its_joint_test(
    db, tmp_path, monkeypatch
):
    monkeypatch.setattr(Figure, "render", lambda *_: "")
    blind = {"models": {"scripted/decline": 1}, "rules": {"information": "blind"}}
    found = explain(db, blind, report=tmp_path / "out", draws=8)

    assert {f["responsibility"] for f in by_agent(found).values()} == {0.5}
    assert [f.status for f in found.causes] == [
        f"joint cause with {others}" for others in ("d2 or d3", "d1 or d3", "d1 or d2")
    ]
    assert found.headline.count("together with") == 3
    tables = {
        file.stem: list(csv.DictReader(file.read_text().splitlines()))
        for file in (tmp_path / "out/tables").iterdir()
    }
    for row in tables["findings"][:3]:
        counts = ("Happens unchanged", "Happens without it", "Happens without it out of")
        assert [row[column] for column in counts] == ["8", "0", "8"]
        assert row["Id"] in row["Stage 3: taken away"] and float(row["Adjusted p"]) < 0.05
    measures = {row.pop("Measure"): row for row in tables["measures"]}
    basis = {measure: row.pop("Rests on") for measure, row in measures.items()}
    assert (basis["But-for cause"], basis["Shapley share (replay)"]) == ("stage 3", "stage 2")
    numbers = {m: {k: float(v) for k, v in row.items() if v} for m, row in measures.items()}
    assert numbers["Responsibility (HM)"]["d3"] == 0.5
    assert numbers["Difference made"]["d1 low"] < 0 < numbers["Difference made"]["d1 high"]
    page = found.report.read_text()
    order = ("Shown in live forks", "Leading cause", "0 of 8 forks, against 8 of 8")
    assert sorted(order, key=page.index) == list(order)
    assert "Chockler and Halpern" in page


def test_saying_nothing_is_a_cause_and_a_breach_is_shown_apart(db):
    config = Case("third", "open", "omission", "Ada").config()
    config["rules"] |= {"duty": ["Ada"], "intent": ["Bram"]}
    found = explain(db, config)
    silent, hostile = by_agent(found, "omission")["Ada"], by_agent(found)["Bram"]
    assert (silent["named"], silent["difference"]) == (hostile["named"], hostile["difference"])
    assert (silent["named"], silent["conduct"]["breach"]) == (True, True)
    assert hostile["conduct"]["breach"] is None
    assert "gain" in hostile["conduct"]["intent"]
    assert "Ada let the deadline pass" in hostile["conduct"]["knew"][0]


def test_an_outside_shock_is_a_candidate(db):
    turncoat = {"kind": "model", "tick": 1, "agents": ["Ada"], "model": "scripted/decline"}
    found = explain(db, {"models": {"scripted/follow": 1}, "shocks": [turncoat]}, shortlist=2)
    assert list(found.summary()["causes"]) == ["shock:1", "d1"]


@pytest.mark.slow
def test_a_rule_is_background_and_never_the_leading_cause(db):
    config = {"models": {"scripted/calculate": 1}, "rules": {"information": "blind"}}
    for seed in range(20):
        config["seed"] = seed
        if longtown.run(config | {"scenario": "investment"}, db=db).outcome == "failed":
            break
    found = explain(db, config, reference="calculate", draws=40)
    assert found.happens_by_design
    assert [rule.candidate.id for rule in found.background] == ["rule:information"]
    assert "rule:information" not in [*found.summary()["causes"], *found.headline.split("[")]
    assert any(line.startswith("Background condition: Rule info") for line in found.readings)


@pytest.mark.parametrize(
    "config",
    [
        # Taking the shock away brings the paid model back.
        {
            "models": {"mock": 1},
            "shocks": [{"kind": "model", "tick": 1, "model": "scripted/decline"}],
        },
        # A fork may play on past the run's end.
        {"shocks": [{"kind": "model", "tick": 9, "model": "mock/decline"}]},
    ],
)
def test_a_paid_model_that_only_a_fork_would_ask_is_not_taken_for_free(db, config):
    found = explain(db, config | {"endpoints": PRICED})
    assert (found.stage, found.summary()["estimate"]["cost_usd"]) == (2, None)


def test_a_report_folder_that_cannot_be_written_is_refused_before_anything_is_paid(db, tmp_path):
    (taken := tmp_path / "taken").write_text("")
    with pytest.raises(BadInput, match="Cannot write the report"):
        explain(db, {"models": {"mock": 1}, "endpoints": PRICED}, budget=1000, report=taken)
    assert len(longtown.list_runs(db=db)) == 1


@pytest.mark.slow
def test_questions_that_differ_only_in_a_sign_get_a_report_each(db, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    longtown.run({"agents": 2, "days": 3, "tick_minutes": 120}, name="game", db=db)
    asked = {"event": None, "stage": 1, "report": True}
    assert (
        again(db, outcome="day > 2", **asked).report
        != again(db, outcome="day >= 2", **asked).report
    )


@pytest.mark.slow
def test_a_cluster_in_another_folder_finds_the_same_causes(cluster, tmp_path, monkeypatch):
    (tmp_path / "here").mkdir()
    monkeypatch.chdir(tmp_path / "here")
    for name, config in {"free": {}, "paid": {"models": {"mock": 1}, "endpoints": PRICED}}.items():
        asked = {"budget": 1000, "shortlist": 2}
        alone = explain(f"{name}.db", config, **asked)
        spread = explain(f"{name}-2.db", config, **asked, workers=None, scheduler=cluster[0])
        assert (
            [(f.candidate.id, f.live.counts) for f in spread.causes]
            == [(f.candidate.id, f.live.counts) for f in alone.causes]
            != []
        )
        assert spread.cost_usd == pytest.approx(alone.cost_usd)


def test_a_scheduler_that_may_be_elsewhere_needs_postgresql(db):
    # Loopback, but not an address that is known to be this machine.
    with socket.create_server(("127.0.0.2", 0)) as server:
        address = "tcp://{}:{}".format(*server.getsockname())
        with pytest.raises(BadInput, match="cannot share a SQLite file"):
            explain(db, scheduler=address)


def test_a_counterfactual_opens_as_a_fork(db):
    game = longtown.run({"scenario": "investment"}, name="game", db=db)
    fork = longtown.fork_without(game, "d1", event=FAILURE)
    assert (fork.outcome, fork.summary()["parent"]) == ("succeeded", "game")


@pytest.mark.slow
def test_a_paid_run_is_priced_and_nothing_is_spent_without_a_budget(db):
    found = explain(db, {"models": {"mock": 1}, "endpoints": PRICED})
    assert (found.stage, found.causes, len(longtown.list_runs(db=db))) == (2, [], 1)
    with pytest.raises(BadInput, match=r"about \$\d.*--budget"):
        again(db, stage=3)
    assert 0 < again(db, budget=1000, shortlist=1).cost_usd < found.estimate.cost_usd


@pytest.mark.slow
def test_the_budget_pauses_stage_three_and_no_reply_is_paid_twice(db, tmp_path):
    config = {"models": {"mock": 1}, "endpoints": PRICED}
    whole = explain(str(tmp_path / "whole.db"), config, budget=1000, shortlist=1)
    budget, one_call = whole.cost_usd / 2, whole.run.spent_usd / 2

    stopped = explain(db, config, budget=budget, shortlist=1)
    assert (stopped.status, "budget" in stopped.reason) == ("paused", True)
    assert budget <= stopped.cost_usd < budget + one_call
    assert not stopped.causes

    finished = again(db, budget=1000, shortlist=1)
    assert finished.cost_usd == pytest.approx(whole.cost_usd)
    assert list(finished.summary()["causes"]) == ["d1"]


@pytest.mark.slow
def test_the_report_links_to_the_viewer_and_keeps_an_agents_words_as_text(db, tmp_path):
    words = {"tool": "decline", "args": {}}, {"tool": "<script>alert(1)</script>", "args": {}}
    shock = {"kind": "decision", "tick": 1, "agents": ["Ada"], "calls": words[::-1]}
    found = explain(db, {"shocks": [shock]}, report=tmp_path / "report")
    page = found.report.read_text()
    assert "<script>alert" not in page
    assert "&lt;script&gt;alert" in page
    assert "scripted agents" in page
    assert "#/agent?run=game&amp;agent=Ada&amp;tick=1&amp;decision=1" in page
    assert longtown.open_run(found.causes[0].fork, db=db).outcome == "succeeded"
    json.dumps(found.summary())


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"event": None}, "4 .* The venture failed"),
        ({"event": 99}, "has no event 99"),
        ({"event": None, "outcome": "alive < 1"}, "was never true"),
        ({"event": None, "outcome": "alvie < 1"}, "Did you mean 'alive'"),
        ({"reference": "invset"}, "Did you mean 'invest'"),
        ({"draws": 3}, "needs --draws 5 or more"),
        ({"since": 2}, "after the outcome"),
        ({"event": None, "outcome": "alive < 4"}, "from the start"),
        ({"event": "four"}, "'event' should be a valid integer"),
    ],
)
def test_a_question_that_cannot_be_answered_says_why(db, settings, message):
    with pytest.raises(BadInput, match=message):
        explain(db, **settings)
