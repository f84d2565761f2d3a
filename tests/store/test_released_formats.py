"""Databases made by released versions. Every later version must open, export and resume them.

Never regenerate one: add a new file when the format changes.
"""

import json
import lzma
from pathlib import Path

import pytest

import longtown

FIXTURES = Path(__file__).parents[1] / "fixtures"


@pytest.fixture(params=["format-0001"])
def released(request, db):
    """What was recorded about the database, which is unpacked at `db`."""
    Path(db).write_bytes(lzma.decompress((FIXTURES / f"{request.param}.db.xz").read_bytes()))
    return json.loads((FIXTURES / f"{request.param}.json").read_text())


def test_it_opens_and_exports_whole(db, released, tmp_path):
    assert [run.name for run in longtown.list_runs(db=db)] == list(released)
    for name, recorded in released.items():
        assert longtown.open_run(name, db=db).summary().items() >= recorded["summary"].items()
        for table, rows in recorded["rows"].items():
            longtown.export(name, table, to=tmp_path / "out.jsonl", db=db)
            assert len((tmp_path / "out.jsonl").read_bytes().splitlines()) == rows, table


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
