import socket
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import create_engine, text

import longtown
from longtown.engine import runner
from longtown.experiments.progress import Progress, reporting_to
from longtown.store import schema, tables
from longtown.store.database import Database
from longtown.store.listing import SCHEMA_VERSION
from longtown.store.runs import get_run
from longtown.store.writer import RunWriter
from tests.support.endpoint import Endpoint
from tests.support.wire import Said, improvise

TINY = {"agents": 3, "days": 0.25}


def sql(db, statement):
    with Database(db) as database, database.writing() as connection:
        result = connection.execute(text(statement))
        return result.all() if result.returns_rows else None


def test_the_migrations_build_the_schema_that_a_new_database_has(any_db):
    url = str(any_db).replace("postgresql:", "postgresql+psycopg:")
    engine = create_engine(url if "://" in url else f"sqlite:///{url}")
    with engine.begin() as connection:
        schema.migrate(connection)
        context = MigrationContext.configure(connection, opts={"version_table": "longtown_schema"})
        assert compare_metadata(context, tables.metadata) == []
        assert context.get_current_revision() == SCHEMA_VERSION
    engine.dispose()


def foreign_database(path):
    with closing(sqlite3.connect(path)) as connection:
        connection.execute("CREATE TABLE recipes (name)")


def newer_database(path):
    Database(path, create=True).close()
    sql(path, "UPDATE longtown_schema SET version_num = '9999'")


@pytest.mark.parametrize(
    ("make", "says"),
    [
        (foreign_database, "not a Longtown database"),
        (newer_database, "newer Longtown"),
        (lambda path: Path(path).write_text("my thesis\n" * 500), "not a database"),
    ],
)
def test_a_file_that_is_not_ours_is_refused_untouched(db, make, says):
    make(db)
    before = Path(db).read_bytes()
    with pytest.raises(longtown.BadInput, match=says):
        longtown.run(db=db, **TINY)
    assert Path(db).read_bytes() == before


def test_looking_creates_no_database(db):
    assert longtown.list_runs(db=db) == []
    with pytest.raises(longtown.BadInput, match="no database"):
        longtown.open_run("any", db=db)
    assert not Path(db).exists()


def test_a_password_is_never_shown():
    with socket.socket() as refusing, pytest.raises(longtown.BadInput) as error:
        refusing.bind(("127.0.0.1", 0))
        address = "{}:{}/x".format(*refusing.getsockname())
        longtown.list_runs(db=f"postgresql://me:hunter2@{address}?password=hunter2")
    assert address in str(error.value)
    assert "hunter2" not in str(error.value)


def test_many_runs_share_a_new_database_at_once(any_db):
    with ThreadPoolExecutor(4) as pool:
        runs = list(pool.map(lambda n: longtown.run(db=any_db, name=f"r{n}", **TINY), range(4)))
    assert len({run.state_hash for run in runs}) == 1
    assert [run.status for run in longtown.list_runs(db=any_db)] == ["finished"] * 4


def test_a_writer_that_lost_its_claim_cannot_write(any_db):
    name = longtown.run(db=any_db, **TINY).name
    with Database(any_db) as database, RunWriter(database, get_run(database, name)) as stale:
        sql(any_db, "UPDATE runs SET generation = generation + 1")
        with pytest.raises(longtown.LongtownError, match="taken over"):
            stale.set(status="failed")
    assert longtown.open_run(name, db=any_db).status == "finished"


def test_a_run_copies_whole_and_goes_on_from_the_copy(any_db, tmp_path):
    source, published = tmp_path / "source.db", tmp_path / "published.db"
    run = longtown.run(db=source, name="a", model="mock", agents=3, days=1.1)
    longtown.copy_run("a", any_db, db=source)
    copy = longtown.copy_run("a", published, db=any_db)
    assert copy == run
    assert copy.table("model_calls").equals(run.table("model_calls"))
    assert [path.name for path in tmp_path.glob("published*")] == ["published.db"]
    ends = [longtown.resume("a", days=1.5, db=each).state_hash for each in (source, published)]
    assert ends[0] == ends[1]


def test_removing_a_run_leaves_no_row_and_its_fork_still_replays(any_db):
    longtown.run(db=any_db, name="a", model="mock", **TINY)
    longtown.fork("a", tick=4, name="b", db=any_db)
    longtown.remove_run("a", db=any_db)
    assert longtown.replay("b", db=any_db).matches
    longtown.remove_run("b", db=any_db)
    assert all(sql(any_db, f"SELECT count(*) FROM {t.name}") == [(0,)] for t in tables.RUN_TABLES)


def test_who_voted_for_what_is_plain_sql(any_db):
    run = longtown.run(db=any_db, model="scripted/civic", days=3)
    votes = sql(any_db, "SELECT agent, proposal, choice FROM votes ORDER BY event")
    assert votes
    assert votes == run.table("votes").select("agent", "proposal", "choice").rows()


def test_a_full_disk_pauses_the_run_with_nothing_lost(db, monkeypatch):
    whole = longtown.run(db=db, model="mock", agents=4, days=1)
    take_over = RunWriter._take_over

    def with_little_room(writer, run):
        take_over(writer, run)
        (pages,) = writer._cursor.execute("PRAGMA page_count").fetchone()
        writer._cursor.execute(f"PRAGMA max_page_count = {pages + 10}")

    with monkeypatch.context() as patch:
        patch.setattr(RunWriter, "_take_over", with_little_room)
        with pytest.raises(longtown.Paused, match=r"disk is full.*longtown resume full"):
            longtown.run(db=db, name="full", model="mock", agents=4, days=1)
    assert longtown.resume("full", db=db).state_hash == whole.state_hash


@pytest.mark.postgres
def test_a_reply_that_arrives_while_the_database_is_down_is_not_paid_for_again(postgres):
    class Arming(Progress):
        armed = False

        def ticked(self, record):
            self.armed = record.tick == 1

    def cut_off_then_reply(asked):
        if arming.armed:
            arming.armed = False
            others = "datname = current_database() AND pid <> pg_backend_pid()"
            sql(
                postgres,
                f"SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE {others}",
            )
        return improvise(asked)

    arming = Arming()
    with Endpoint(reply=cut_off_then_reply) as endpoint:
        settings = {"db": postgres, "model": "openai/loop", "api_base": endpoint.url, **TINY}
        whole = longtown.run(**settings)
        paid = len(endpoint.answered)
        with pytest.raises(longtown.Paused, match="The database"), reporting_to(arming):
            longtown.run(name="cut", **settings)
        resumed = longtown.resume("cut", db=postgres)
    assert (resumed.state_hash, resumed.model_calls) == (whole.state_hash, whole.model_calls)
    assert len(endpoint.answered) == 2 * paid


def test_a_reply_kept_through_an_outage_is_found_though_the_ticks_before_it_were_lost(
    db, monkeypatch
):
    def fail(_):
        raise sqlite3.OperationalError("disk I/O error")

    class FailingFromTickFour(Progress):
        def ticked(self, record):
            if record.tick == 4:
                outage.setattr(RunWriter, "_write_waiting", fail)

    monkeypatch.setattr(runner, "_COMMIT_EVERY_SECONDS", 1000)
    with Endpoint(reply=lambda _: Said(calls=[("wait", {"minutes": 120})])) as endpoint:
        settings = {"db": db, "model": "openai/loop", "api_base": endpoint.url, "agents": 1}
        settings |= {"days": 0.25, "tool_mode": "native"}
        whole = longtown.run(**settings)
        paid = len(endpoint.answered)
        with (
            monkeypatch.context() as outage,
            reporting_to(FailingFromTickFour()),
            pytest.raises(longtown.Paused, match="The database"),
        ):
            longtown.run(name="cut", **settings)
        assert longtown.open_run("cut", db=db).tick == 1
        assert longtown.resume("cut", db=db).state_hash == whole.state_hash
    assert len(endpoint.answered) == 2 * paid
