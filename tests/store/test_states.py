import json
from dataclasses import asdict

import pytest

import longtown
from longtown.engine import runner
from longtown.experiments.progress import Progress, reporting_to
from longtown.store.database import Database
from longtown.store.reads import read_rows
from longtown.store.runs import get_run
from longtown.store.states import read_checkpoint, read_state


def test_a_state_read_for_showing_is_the_one_that_a_run_goes_on_from(any_db, monkeypatch):
    monkeypatch.setattr(runner, "_CHANGES_PER_SNAPSHOT", 1)
    longtown.run(name="r", db=any_db, agents=3, days=1.1)
    with Database(any_db) as db:
        run = get_run(db, "r")
        for tick in (0, 30, 48, run.tick):
            exact = {}
            for kind, id, data in read_checkpoint(db, run, tick).entities:
                exact.setdefault(kind, {})[id] = json.loads(data)
            assert {kind: rows for kind, rows in read_state(db, run, tick).items() if rows} == exact
            assert read_state(db, run, tick, {"agent"}) == {"agent": exact["agent"]}


def test_stored_memories_are_exactly_those_that_were_made(any_db, monkeypatch):
    monkeypatch.setattr(runner, "_CHANGES_PER_SNAPSHOT", 1)
    made = {}

    class Noting(Progress):
        def ticked(self, record):
            for memory in record.memories:
                made[memory.agent, memory.id] = asdict(memory) | {
                    "sources": list(memory.sources) or None
                }

    with reporting_to(Noting()):
        longtown.run(name="r", db=any_db, agents=5, days=1.1, memory={"capacity": 40})
    with Database(any_db) as db:
        stored = read_rows(db, get_run(db, "r"), "memories", ticks=(1, 99))
        assert {(row["agent"], row["id"]): row for row in stored} == made
    assert {row["kind"] for row in made.values()} >= {"episode", "deed", "reflection", "summary"}


@pytest.mark.postgres
def test_postgresql_finds_a_memorys_text_by_key_and_not_by_reading_the_whole_run(postgres):
    longtown.run(db=postgres, days=3)
    with Database(postgres) as db, db.writing() as connection:
        connection.exec_driver_sql("ANALYZE")
        plan = connection.exec_driver_sql("EXPLAIN SELECT * FROM memories WHERE run = 1")
        scans = [line for (line,) in plan if " on actions" in line or " on events" in line]
    assert len(scans) == 2
    assert all("Index Scan" in line for line in scans)
