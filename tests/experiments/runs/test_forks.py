import sqlite3
from contextlib import closing

import pytest

import longtown
from longtown.scenarios.town.scenario import Town

PRICED = {"mock": {"price": {"input": 1, "output": 5}}}


@pytest.fixture
def parent(any_db):
    return longtown.run(db=any_db, name="p", model="mock", agents=4, days=1.5, endpoints=PRICED)


def after(run, table, tick=48):
    return [row for row in run.table(table).to_dicts() if row["tick"] > tick]


def test_an_unchanged_fork_costs_nothing_and_ends_on_the_parents_hash(any_db, parent):
    fork = longtown.fork("p", day=1, db=any_db)
    assert (fork.state_hash, fork.actions) == (parent.state_hash, parent.actions)
    assert (fork.cost_usd, fork.model_calls, fork.parent, fork.fork_tick) == (0, 0, "p", 48)
    assert parent.cost_usd > 0
    assert fork.table("model_calls")["request"].equals(parent.table("model_calls")["request"])
    assert longtown.open_run("p", db=any_db) == parent


@pytest.mark.parametrize("change", [{"seed": 9}, {"resample": True}])
def test_a_reseeded_or_resampled_fork_reuses_no_reply(any_db, parent, change):
    fork = longtown.fork("p", day=1, db=any_db, **change)
    assert len(after(fork, "model_calls")) == fork.model_calls > 0
    assert (fork.state_hash == parent.state_hash) == ("resample" in change)
    assert longtown.replay(fork.name, db=any_db).matches
    assert longtown.fork(fork.name, day=0, db=any_db).model_calls == 0


def test_a_replaced_decision_changes_only_what_it_reaches(any_db, parent):
    first = next(d for d in after(parent, "decisions") if d["purpose"] == "turn")
    say = {"tool": "say", "args": {"text": "Not today."}}
    shock = {"kind": "decision", "tick": first["tick"], "agents": [first["agent"]], "calls": [say]}
    fork = longtown.fork("p", day=1, db=any_db, shocks=[shock])
    assert any("Not today." in action["args"] for action in after(fork, "actions"))
    assert {call["reused"] for call in after(fork, "model_calls")} == {True, False}
    assert longtown.replay(fork.name, db=any_db).matches


def test_a_fork_takes_another_model_a_rule_and_a_memory(any_db, parent):
    shocks = [
        {"kind": "model", "agents": ["ada"], "model": "scripted/passive"},
        {"kind": "rule", "rule": "recharge_cost", "value": 2},
        {"kind": "memory", "agents": ["Bram"], "text": "The well is poisoned."},
    ]
    fork = longtown.fork("p", day=1, db=any_db, shocks=shocks, days=1.25)
    assert fork.table("agents").filter(agent="Ada")["model"].item() == "scripted/passive"
    assert "needs.recharge_cost became 2." in fork.table("events")["text"]
    told = {c["agent"] for c in after(fork, "model_calls") if "well is poisoned" in c["request"]}
    assert "Bram" in told
    longtown.resume(fork.name, days=1.5, db=any_db)
    assert longtown.replay(fork.name, db=any_db).matches


@pytest.mark.parametrize(
    ("options", "says"),
    [
        ({}, "either a day or a tick"),
        ({"day": 7}, "from day 0 to day 0.25"),
        ({"tick": 2, "shocks": [{"kind": "rul"}]}, "Did you mean 'rule'"),
        ({"tick": 2, "shocks": [{"kind": "rule", "rule": "wgae", "value": 1}]}, "no rule 'wgae'"),
        ({"tick": 2, "shocks": [{"kind": "memory", "agents": ["Zed"], "text": "x"}]}, "Zed"),
        ({"tick": 2, "shocks": [{"kind": "model", "model": "scripted/saint"}]}, "no policy"),
        ({"tick": 5, "shocks": [{"kind": "seed", "seed": 1, "tick": 3}]}, "before the fork"),
        ({"tick": 2, "shocks": [{"kind": "news", "text": "x", "hour": 9}]}, "its day"),
        ({"tick": 2, "shocks": [{"kind": "news", "text": "x", "tick": 3, "hour": 9}]}, "its day"),
        ({"tick": 2, "name": "p"}, "never overwritten"),
    ],
)
def test_a_wrong_fork_is_refused_and_stores_nothing(db, options, says):
    longtown.run(db=db, name="p", agents=2, days=0.25)
    with pytest.raises(longtown.BadInput, match=says):
        longtown.fork("p", db=db, **options)
    assert len(longtown.list_runs(db=db)) == 1


def test_replay_names_the_first_tick_and_field_that_differ(db, monkeypatch):
    longtown.run(db=db, name="p", agents=2, days=0.25)
    before_turns = Town.before_turns

    def changed_rules(town, world):
        if world.tick == 7:
            world.agents["Bram"].role = "pirate"
        return before_turns(town, world)

    monkeypatch.setattr(Town, "before_turns", changed_rules)
    monkeypatch.setattr(Town, "rules_version", Town.rules_version + 1)
    replay = longtown.replay("p", db=db)
    difference = replay.difference
    assert (difference.tick, difference.field) == (7, "agent[Bram].role")
    assert (difference.recorded, difference.replayed) == ("baker", "pirate")
    assert replay.rules_differ and replay.decisions_from is None


def test_replay_never_asks_for_a_reply_that_is_missing(db):
    longtown.run(db=db, name="p", model="mock", agents=2, days=0.25)
    with closing(sqlite3.connect(db)) as connection, connection:
        connection.execute("DELETE FROM model_calls WHERE tick = 1 AND agent = 'Ada'")
    difference = longtown.replay("p", db=db).difference
    assert (difference.tick, difference.field) == (1, "the turn request of Ada, step 0")
