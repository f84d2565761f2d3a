"""Databases made by released versions. Every later version must open, export and resume them.

Never regenerate one. When the format changes, tests/support/released.py makes the next.
"""

import json
import lzma
from pathlib import Path

import pytest

import longtown
from longtown.store.listing import SCHEMA_VERSION
from tests.support.released import FIXTURES, exported


@pytest.fixture(params=sorted(path.stem for path in FIXTURES.glob("format-*.json")))
def released(request, db):
    """What was recorded about the database, which is unpacked at `db`."""
    Path(db).write_bytes(lzma.decompress((FIXTURES / f"{request.param}.db.xz").read_bytes()))
    return json.loads((FIXTURES / f"{request.param}.json").read_text())


def test_it_opens_and_exports_whole(db, released):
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


def test_it_replays_or_says_that_the_rules_have_changed(db, released):
    replay = longtown.replay("town", db=db)
    assert replay.matches or replay.rules_differ


@pytest.mark.slow
def test_its_study_still_reports(db, released, tmp_path):
    assert longtown.open_study("pair", db=db).status == "finished"
    longtown.report("pair", to=tmp_path / "report", db=db)
    assert "scripted agents" in (tmp_path / "report" / "index.html").read_text()
