import sqlite3
from contextlib import closing

import pytest

import longtown
from longtown.experiments.progress import Progress, reporting_to
from longtown.store.writer import RunWriter
from tests.store.test_database import TINY, sql
from tests.support.endpoint import Endpoint

UNSTORABLE = '''
from longtown import extend as lt

@lt.tool(category="oddities")
def note_a_set(turn) -> str:
    """Note something that JSON cannot hold."""
    turn.emit("oddity", "How odd.", things={1, 2} if turn.world.tick == 3 else [])
    return "Noted."

@lt.policy
def set_noter(seen):
    return lt.Decision([lt.Call("note_a_set")])
'''


def test_a_row_that_cannot_be_stored_fails_the_run_and_leaves_only_whole_ticks(any_db, tmp_path):
    plugin = tmp_path / "unstorable.py"
    plugin.write_text(UNSTORABLE)
    with pytest.raises(TypeError):
        longtown.run(db=any_db, plugins=[str(plugin)], model="scripted/set_noter", **TINY)
    ((status, reason, tick),) = sql(any_db, "SELECT status, reason, tick FROM runs")
    assert (status, "not JSON serializable" in reason) == ("failed", True)
    for table in ("ticks", "actions", "entities"):
        assert sql(any_db, f"SELECT max(tick) FROM {table}") == [(tick,)]


def test_a_reader_does_not_stop_a_run_that_goes_on_in_a_backup(db, tmp_path):
    longtown.run(db=db, name="r", agents=2, days=0.1)
    backup = tmp_path / "backup.db"
    with closing(sqlite3.connect(db)) as source:
        source.execute("VACUUM INTO ?", [str(backup)])

    class Reading(Progress):
        def ticked(self, record):
            if record.tick == 7:
                reader.execute("BEGIN")
                reader.execute("SELECT * FROM ticks").fetchall()

    with closing(sqlite3.connect(backup)) as reader, reporting_to(Reading()):
        assert longtown.resume("r", db=backup, days=0.25).status == "finished"


def test_a_tool_keeps_its_id_through_resumes_and_forks(db):
    longtown.run(db=db, name="r", agents=2, days=0.1)
    longtown.resume("r", db=db, days=0.25)
    longtown.fork("r", db=db, tick=2)
    assert sql(db, "SELECT name FROM tools GROUP BY run, name HAVING count(*) > 1") == []


def test_a_fork_of_a_later_copy_reuses_that_copys_replies(db):
    longtown.run(db=db, name="early", model="mock", agents=2, days=0.05)
    longtown.copy_run("early", db, name="late", db=db)
    longtown.resume("late", db=db, days=0.25)
    assert longtown.fork("late", db=db, tick=1).model_calls == 0


@pytest.mark.postgres
def test_a_server_that_turns_read_only_pauses_the_run_and_no_reply_is_paid_for_again(
    postgres, monkeypatch
):
    store_input = RunWriter.store_input

    def read_only_from_tick_two(writer, record):
        if record.key.tick >= 2:
            writer._connection.read_only = True
        store_input(writer, record)

    with Endpoint() as endpoint:
        settings = {"db": postgres, "model": "openai/loop", "api_base": endpoint.url, **TINY}
        whole = longtown.run(**settings)
        paid = len(endpoint.answered)
        with monkeypatch.context() as patch:
            patch.setattr(RunWriter, "store_input", read_only_from_tick_two)
            with pytest.raises(longtown.Paused, match="read-only"):
                longtown.run(name="cut", **settings)
        assert longtown.resume("cut", db=postgres).state_hash == whole.state_hash
    assert len(endpoint.answered) == 2 * paid
