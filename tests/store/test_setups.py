import json

import longtown
from longtown.cli.story import print_story
from longtown.scenarios.town.scenario import Town
from longtown.store import setups
from longtown.store.copies import branch_run
from longtown.store.database import Database
from longtown.store.runs import get_run

TICK = 1 / 48


def upgrade(monkeypatch):
    monkeypatch.setattr(setups, "__version__", "99.0")
    monkeypatch.setattr(Town, "rules_version", 99)


def played(run):
    return run.table("setups").select("tick", "last_tick", "version", "rules_version").rows()


def changes(run):
    return [json.loads(text) for text in run.table("setups")["changes"]]


def test_a_run_resumed_under_a_later_version_says_which_played_which_ticks(
    any_db, monkeypatch, capsys
):
    run, rules = longtown.run(db=any_db, agents=2, days=2 * TICK), Town.rules_version
    upgrade(monkeypatch)
    run = longtown.resume(run, days=5 * TICK, budget=3)
    assert played(run) == [(0, 2, run.version, rules), (3, 5, "99.0", 99)]
    print_story(run, any_db)
    told = "From tick 3: Longtown 99.0; version 99 of the rules; changed budget"
    assert told in capsys.readouterr().out


def test_every_change_of_settings_is_kept_with_what_it_replaced(any_db):
    endpoints = {"mock/civic": {"concurrency": 2}}
    world = {"model": "mock/civic", "agents": 2, "endpoints": endpoints}
    run = longtown.run(db=any_db, days=TICK, budget=1, **world)
    longtown.resume(run, budget=2, endpoints={"mock/civic": {"concurrency": 4}})
    longtown.resume(run, days=2 * TICK, unset=["budget"])
    assert changes(run) == [
        {},
        {
            "budget": {"from": 1, "to": 2},
            'endpoints."mock/civic".concurrency': {"from": 2, "to": 4},
        },
        {"days": {"from": TICK, "to": 2 * TICK}, "budget": {"from": 2, "to": None}},
    ]
    assert [row[:2] for row in played(run)] == [(0, 1), (2, None), (2, 2)]
    assert json.loads(run.table("setups")["config"][0]) == run.config


def test_going_on_unchanged_adds_a_row_only_under_another_version(any_db, monkeypatch):
    whole = longtown.run(db=any_db, name="whole", agents=2, days=3 * TICK)
    with Database(any_db) as db:
        for name in ("same", "later"):
            branch_run(db, get_run(db, "whole"), 1, name=name, config=whole.config, planned_ticks=3)
    assert played(longtown.resume("same", db=any_db)) == played(whole)
    monkeypatch.setattr(setups, "__version__", "99.0")
    assert played(longtown.resume("later", db=any_db))[1][:3] == (2, 3, "99.0")


def test_a_fork_keeps_the_setups_of_the_ticks_that_it_shares(any_db, monkeypatch, tmp_path):
    run, rules = longtown.run(db=any_db, agents=2, days=2 * TICK), Town.rules_version
    longtown.resume(run, days=4 * TICK, budget=3)
    upgrade(monkeypatch)
    fork = longtown.fork(run, tick=1)
    assert played(fork) == [(0, 1, run.version, rules), (2, 4, "99.0", 99)]
    assert changes(fork)[1].keys() == {"days", "budget"}
    assert played(longtown.copy_run(fork, tmp_path / "copy.db")) == played(fork)


def test_a_forks_summary_says_what_its_shocks_change(db, capsys):
    run = longtown.run(db=db, agents=2, days=2 * TICK)
    shocks = [{"kind": "model", "model": "scripted/hostile"}, {"kind": "news", "text": "Rain."}]
    print_story(longtown.fork(run, tick=1, shocks=shocks), db)
    told = "From tick 2: scripted/hostile plays everyone (tick 2); news shock (tick 2)"
    assert told in capsys.readouterr().out
