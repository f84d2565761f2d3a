"""Databases made by released versions. Every later version must open, export and resume them.

Never regenerate one. When the format changes, tests/support/released.py makes the next.
"""

import json
import lzma
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
import sqlalchemy as sa
from alembic import command
from alembic.config import Config

import longtown
from longtown import store
from longtown.store.listing import SCHEMA_VERSION, VERSION_TABLE
from tests.support.released import FIXTURES, exported


@pytest.fixture(params=sorted(path.stem for path in FIXTURES.glob("format-*.json")))
def released(request, db):
    """What was recorded about the database, which is unpacked at `db`."""
    Path(db).write_bytes(lzma.decompress((FIXTURES / f"{request.param}.db.xz").read_bytes()))
    return json.loads((FIXTURES / f"{request.param}.json").read_text())


def copy_in_its_format(file, url):
    """Fill a PostgreSQL database as the release would have: its schema, and the same rows."""
    source = sa.create_engine(f"sqlite:///{file}")
    target = sa.create_engine(sa.make_url(url).set(drivername="postgresql+psycopg"))
    with source.connect() as reading, target.begin() as writing:
        config = Config(attributes={"connection": writing})
        config.set_main_option("script_location", str(Path(store.__file__).parent / "migrations"))
        command.upgrade(config, reading.scalar(sa.text(f"SELECT * FROM {VERSION_TABLE}")))
        (tables := sa.MetaData()).reflect(reading)
        for name, table in tables.tables.items():
            rows = [dict(row) for row in reading.execute(table.select()).mappings()]
            if rows and name != VERSION_TABLE:
                writing.execute(table.insert(), rows)
    source.dispose()
    target.dispose()


def test_its_rows_read_the_same(db, any_db, released):
    if any_db != db:
        copy_in_its_format(db, any_db)
    db = any_db
    assert [run.name for run in longtown.list_runs(db=db)] == list(released)
    for name, recorded in released.items():
        run = longtown.open_run(name, db=db)
        assert run.summary().items() >= recorded["summary"].items()
        for table, then in recorded["tables"].items():
            assert exported(run, table, then["columns"]) == then, (name, table)


def test_every_format_before_the_current_one_has_its_fixture():
    earlier = [f"format-{number:04}.db.xz" for number in range(1, int(SCHEMA_VERSION))]
    assert sorted(path.name for path in FIXTURES.glob("format-*.db.xz"))[: len(earlier)] == earlier


def test_it_resumes_and_forks(db, released):
    before = released["town"]["summary"]
    resumed = longtown.resume("town", days=2.25, db=db)
    assert (resumed.status, resumed.days) == ("finished", 2.25)
    assert resumed.actions > before["actions"]
    assert longtown.fork("town", day=1, days=1.25, db=db).status == "finished"


def test_replay_names_the_release_whose_rules_played_it_which_keeps_a_file_to_open(db, released):
    def dump(file):
        with closing(sqlite3.connect(file)) as connection:
            return list(connection.iterdump())

    before = dump(db)
    replay = longtown.replay("town", db=db)
    assert (replay.matches, replay.rules_differ, replay.decisions_from) == (False, True, None)
    assert replay.replays_with == released["town"]["summary"]["version"] != longtown.__version__
    assert f"Longtown {replay.replays_with} replays it" in " ".join(replay.describe())
    assert dump(next(Path(db).parent.glob("runs.db.format-????"))) == before


def test_the_program_in_the_first_releases_manual_still_works(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    # As in its docs/api.md, but for fewer days.
    run = longtown.run(model=["scripted/civic=7", "scripted/hostile=3"], days=1.25)
    deaths = run.table("events").filter(kind="death")
    other = longtown.fork(
        run, day=1, shocks=[{"kind": "rule", "rule": "crime.theft_limit", "value": 0}]
    )
    assert (run.alive + deaths.height, other.status, other.parent) == (10, "finished", run.name)
    assert other.state_hash != run.state_hash == longtown.replay(run).state_hash


@pytest.mark.slow
def test_its_study_still_reports(db, released, tmp_path):
    assert longtown.open_study("pair", db=db).status == "finished"
    longtown.report("pair", to=tmp_path / "report", db=db)
    assert "scripted agents" in (tmp_path / "report" / "index.html").read_text()
