import re
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
import zstandard
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from sqlalchemy import event

import longtown
from longtown.store import transcripts
from longtown.store.copies import branch_run
from longtown.store.database import Database
from longtown.store.records import InputRecord
from longtown.store.runs import free_name, get_run
from longtown.store.transcripts import read_model_calls
from longtown.store.writer import RunWriter
from longtown.world.inputs import Answer, InputKey, ModelCall

TEXT = st.lists(st.sampled_from(["\n", "\\n", "\r", '"', "\u2028", "é", "a line"])).map("".join)
CALLS = st.lists(st.tuples(st.integers(0, 3), TEXT), max_size=6)


def fork_of(db, run, tick):
    columns = {"name": free_name(db, "fork"), "config": run.config, "planned_ticks": 4}
    return branch_run(db, run, tick, **columns)


@pytest.fixture
def quiet_run(db):
    longtown.run(db=db, name="quiet", agents=1, days=0.1)
    with Database(db) as database:
        yield database, get_run(database, "quiet")


@settings(derandomize=True, deadline=None, max_examples=25, suppress_health_check=list(HealthCheck))
@given(st.lists(CALLS, max_size=3), st.integers(0, 3))
def test_every_call_comes_back_exactly_in_a_run_and_in_its_fork(
    quiet_run, monkeypatch, sittings, fork_tick
):
    monkeypatch.setattr(transcripts, "_STREAM_CALLS", 4)
    db, run = quiet_run[0], fork_of(*quiet_run, 4)
    made = []
    for calls in sittings:
        with RunWriter(db, run) as writer:
            for tick, text in calls:
                request = {"messages": [{"content": text}], "tools": [{"n": text}], "params": {}}
                answer = Answer([text, len(made)], ModelCall("m", **request))
                writer.store_input(InputRecord(InputKey(tick, "Ada", "turn"), "", answer))
                made.append((tick, request, answer.value))
    made.sort(key=lambda call: call[0])

    def stored(run, **filters):
        return [(c["tick"], c["request"], c["reply"]) for c in read_model_calls(db, run, **filters)]

    assert stored(run) == made
    assert stored(run, newest_first=True) == made[::-1]
    assert stored(run, ticks=(2, 2)) == [call for call in made if call[0] == 2]
    assert stored(fork_of(db, run, fork_tick)) == [call for call in made if call[0] <= fork_tick]


@pytest.mark.parametrize(
    "harm",
    [
        "DELETE FROM model_calls WHERE seq = 2",
        "UPDATE model_calls SET transcript = x'0102030405060708' WHERE seq = 1",
        "UPDATE model_calls SET transcript = substr(transcript, 1, 9) WHERE seq = 3",
    ],
)
def test_a_damaged_call_is_reported_and_never_misread(db, harm):
    run = longtown.run(db=db, model="mock", agents=4, days=0.1)
    with closing(sqlite3.connect(db)) as connection, connection:
        connection.execute(harm)
    with pytest.raises(longtown.BadInput, match=r"damaged.*Restore a copy"):
        run.table("model_calls")


def test_the_manuals_recipe_reads_every_call_from_a_closed_stream(any_db, monkeypatch):
    monkeypatch.setattr(transcripts, "_STREAM_CALLS", 4)
    manual, recipe = (Path(__file__).parents[2] / "docs" / "storage.md").read_text(), {}
    exec(re.search(r"```python\n(.*?)```", manual, re.DOTALL)[1], recipe)
    opened = []

    class Watched(zstandard.ZstdDecompressor):
        def decompressobj(self):
            opened.append(super().decompressobj())
            return opened[-1]

    longtown.run(db=any_db, name="r", model="mock", agents=3, days=0.4)
    with Database(any_db) as db, db.reading() as connection:
        run = get_run(db, "r")
        calls = list(read_model_calls(db, run))
        monkeypatch.setattr(zstandard, "ZstdDecompressor", Watched)
        plain = connection.connection.driver_connection
        read = [recipe["request_and_reply"](plain, run.id, call["seq"]) for call in calls]
    assert read == [(call["request"], call["reply"]) for call in calls]
    assert len(opened) > 4
    assert all(stream.eof for stream in opened)


def test_reading_newest_first_does_not_fetch_a_stream_again_for_each_call(db):
    longtown.run(db=db, name="r", model="mock", agents=3, days=0.4)
    with Database(db) as database:
        run, queries = get_run(database, "r"), []
        event.listen(database.engine, "before_cursor_execute", lambda *_: queries.append(1))
        assert len(list(read_model_calls(database, run, newest_first=True))) > 5
    assert len(queries) == 2
