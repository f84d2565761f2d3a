import json
import re
from dataclasses import asdict

import longtown
from longtown.engine import runner
from longtown.experiments.progress import Progress, reporting_to
from longtown.memory import minds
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
    monkeypatch.setattr(minds, "MAX_CHARACTERS", 50)
    monkeypatch.setattr(minds, "MAX_SPEECH_CHARACTERS", 50)
    made, held, shelves = {}, {}, {}

    class Noting(Progress):
        def ticked(self, record):
            made.update({(memory.agent, memory.id): memory for memory in record.memories})
            shelves.update({id: json.loads(s) for kind, id, s in record.changes if kind == "shelf"})
            held[record.tick] = {
                (agent, id): memory
                for (agent, id), memory in made.items()
                if agent not in shelves
                or id in shelves[agent]["kept"]
                or id >= shelves[agent]["since"]
            }

    with reporting_to(Noting()):
        longtown.run(name="r", db=any_db, agents=5, days=1.1, memory={"capacity": 40})
    with Database(any_db) as db:
        run = get_run(db, "r")
        stored = read_rows(db, run, "memories", ticks=(1, 99))
        assert {(row["agent"], row["id"]): row for row in stored} == {
            key: asdict(m) | {"sources": list(m.sources) or None} for key, m in made.items()
        }
        for tick in (3, 20, run.tick):
            memories = read_checkpoint(db, run, tick).memories
            assert {(m.agent, m.id): m for m in memories} == held[tick]
        assert not list(read_rows(db, run, "memory_rows", kind="episode"))
        assert list(read_rows(db, run, "excerpts"))
    assert {m.kind for m in made.values()} >= {"episode", "deed", "reflection", "summary"}


def test_a_memory_is_found_by_key_and_not_by_reading_the_whole_run(any_db):
    # PostgreSQL rightly reads a small table whole.
    longtown.run(db=any_db, days=3 if "://" in str(any_db) else 0.05)
    query = "SELECT * FROM memories WHERE run = 1 AND agent = 'Ada'"
    with Database(any_db) as db, db.writing() as connection:
        if not db.path:
            connection.exec_driver_sql("ANALYZE")
        plan = connection.exec_driver_sql(f"EXPLAIN {'QUERY PLAN' * bool(db.path)} {query}")
        steps = [step[-1] for step in plan]
    reads = [
        step
        for step in steps
        if re.search(" on (actions|events)|(SCAN|SEARCH) (actions|e)[ v]", step)
    ]
    assert len(reads) == 3
    assert all("Index Scan" in step or "AND id=?" in step for step in reads), steps
