import lzma
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

import longtown
from longtown.engine.recorder import InputRecorder
from longtown.errors import BadInput
from longtown.store.database import Database
from longtown.store.runs import get_run
from longtown.store.spending import balance, bills_by_model
from longtown.store.writer import RunWriter
from longtown.world.inputs import ModelCall
from tests.store.test_database import sql
from tests.support.endpoint import Endpoint
from tests.support.released import FIXTURES

PRICE = {"price": {"input": 3, "output": 15}}
WORLD = {"agents": 2, "days": 0.05, "models": {"mock": 2}, "endpoints": {"mock": PRICE}}
STUDY = {"name": "s", "seeds": 2, "world": WORLD}


def recorded(db):
    """The sum of all rows, once it is shown that every account's total is that of its rows."""
    rows = (
        "SELECT coalesce(sum(cost_usd), 0) FROM spending s JOIN accounts own ON own.id = s.account "
        "WHERE a.id IN (own.id, own.parent)"
    )
    for total, summed in sql(db, f"SELECT a.spent_usd, ({rows}) FROM accounts a"):
        assert total == pytest.approx(summed)
    return pytest.approx(sql(db, "SELECT coalesce(sum(cost_usd), 0) FROM spending")[0][0])


def test_a_reply_that_is_thrown_away_is_stored_at_once_and_counts_against_the_budget(any_db):
    run = longtown.run(WORLD, name="r", db=any_db)
    with Database(any_db) as db, RunWriter(db, get_run(db, "r")) as writer:
        InputRecorder(store=writer.store_input).charge(ModelCall("mock/default", [], cost_usd=5.0))
        bills = bills_by_model(db, get_run(db, "r"))
    after = longtown.open_run(run)
    assert after.cost_usd == pytest.approx(run.cost_usd + 5) == sum(b["cost_usd"] for b in bills)
    assert after.model_calls == sum(b["calls"] for b in bills) == len(run.table("model_calls"))
    assert after.cost_usd == recorded(any_db)
    with pytest.raises(longtown.Paused, match="budget"):
        longtown.resume(run, days=1, budget=5)


def test_removing_a_studys_run_leaves_its_cost_with_the_study(any_db):
    whole = longtown.study(STUDY, db=any_db, workers=1)
    gone = whole.runs[0].run
    longtown.remove_run(gone)
    assert longtown.open_study(whole).cost_usd == whole.cost_usd == recorded(any_db)
    assert longtown.study(STUDY, budget=whole.cost_usd, db=any_db, workers=1).status == "paused"

    again = longtown.study(STUDY, budget=100, db=any_db, workers=1)
    assert again.runs[0].run.cost_usd == gone.cost_usd > 0
    assert again.cost_usd == pytest.approx(whole.cost_usd + gone.cost_usd)

    longtown.remove_study(again)
    assert longtown.study(STUDY, db=any_db, workers=1).cost_usd == pytest.approx(whole.cost_usd)
    assert again.cost_usd + whole.cost_usd == recorded(any_db)


def test_a_copy_carries_its_rows_but_is_no_cost_to_the_study(any_db, tmp_path):
    study = longtown.study(STUDY, seeds=1, db=any_db, workers=1)
    run, other = study.runs[0].run, str(tmp_path / "other.db")
    assert longtown.copy_run(run, other).cost_usd == run.cost_usd == recorded(other)
    assert longtown.resume(run.name, days=0.1, db=other).cost_usd == recorded(other)
    longtown.resume(longtown.copy_run(run, any_db, name="twin"), days=0.1)
    assert longtown.open_study(study).cost_usd == study.cost_usd
    assert longtown.open_run(run).cost_usd == run.cost_usd


@pytest.mark.parametrize("what", ["run", "fork", "study"])
def test_the_probes_of_what_fails_to_start_are_recorded(db, what):
    with Endpoint() as good, Endpoint(key="another") as locked:
        addresses = {"openai/good": good.url, "openai/locked": locked.url}
        endpoints = {name: PRICE | {"api_base": url} for name, url in addresses.items()}
        world = {"agents": 2, "days": 0.05, "endpoints": endpoints}
        cast = world | {"models": dict.fromkeys(endpoints, 1)}
        shocks = [{"kind": "model", "model": name, "agents": ["Ada"]} for name in endpoints]
        start = {
            "run": lambda: longtown.run(cast, db=db),
            "fork": lambda: longtown.fork(longtown.run(world, db=db), tick=1, shocks=shocks),
            "study": lambda: longtown.study({"name": "s", "world": cast}, db=db, workers=1),
        }
        with pytest.raises(BadInput):
            start[what]()
    ((replies, usd),) = sql(db, "SELECT count(*), sum(cost_usd) FROM spending")
    assert replies == len(good.answered) > 0
    assert 0 < usd == recorded(db)
    if what == "study":
        assert longtown.open_study("s", db=db).cost_usd == pytest.approx(usd)


def test_a_released_database_costs_the_same(db):
    Path(db).write_bytes(lzma.decompress((FIXTURES / "format-0001.db.xz").read_bytes()))
    with closing(sqlite3.connect(db)) as old, old:
        old.executescript("""
            UPDATE model_calls SET cost_usd = 0.25, reused = 0 WHERE tick > 40 OR NOT reused;
            UPDATE runs SET spent_usd = (SELECT total(cost_usd) FROM model_calls WHERE run = id)
                WHERE status != 'imported';
            UPDATE runs SET name = 'town.why-7/a' WHERE name = 'branch';
            INSERT INTO study_runs SELECT 'pair', id, 'civic', 9, 9, 1 FROM runs WHERE id = 1;
            UPDATE studies SET spec =
                json_set(spec, '$.discarded.x', json('{"spent_usd": 2.0, "cost_usd": 2.0}'));
        """)
        costs = dict(old.execute("SELECT name, spent_usd FROM runs"))
    assert {run.name: run.cost_usd for run in longtown.list_runs(db=db)} == costs
    assert longtown.open_study("pair", db=db).cost_usd == costs["town"] + 2
    with Database(db) as database:
        question = f"blame {get_run(database, 'town').uid} town.why-7/"
        assert balance(database, question).cost_usd == costs["town.why-7/a"] > 0
    assert longtown.resume("town", days=2.05, db=db).cost_usd == costs["town"]
    assert sum(filter(None, costs.values())) + 2 == recorded(db)
