"""An import into SQLite lets other writers in, and is never seen half done."""

import sqlite3
from contextlib import closing

import pytest

import longtown
from longtown.store.database import Database
from longtown.store.imports import store_import


def store(db, name="log", midway=lambda: None):
    def rows():
        for agent in range(6000):
            yield "seats", {"tick": 0, "agent": str(agent), "model": "m"}
        midway()
        yield "seats", {"tick": 0, "agent": "last", "model": "m"}

    length = {"tick": 1, "planned_ticks": 1, "ticks_per_day": 1}
    with Database(db, create=True) as database:
        return store_import(
            database, rows(), name=name, scenario="import", config={}, agents=1, **length
        )


def seats_by_run(db):
    with closing(sqlite3.connect(db)) as connection:
        return dict(connection.execute("SELECT run, count(*) FROM seats GROUP BY run"))


def test_others_write_during_an_import_and_do_not_see_it(db):
    def midway():
        assert sum(seats_by_run(db).values()) == 5000
        store(db, "other")
        assert [run.name for run in longtown.list_runs(db=db)] == ["other"]

    run = store(db, midway=midway)
    assert seats_by_run(db)[run.id] == 6001


def test_an_import_whose_name_is_taken_meanwhile_leaves_no_rows(db):
    with pytest.raises(longtown.BadInput, match="already a run 'log'"):
        store(db, midway=lambda: store(db))
    assert list(seats_by_run(db).values()) == [6001]


def test_the_next_import_clears_away_one_that_was_killed(db):
    store(db)
    with closing(sqlite3.connect(db)) as connection, connection:
        connection.execute("DELETE FROM runs")  # What a kill before the last commit leaves.
    run = store(db)
    assert seats_by_run(db) == {run.id: 6001}
