"""Under `ulimit -v`, where the engine that draws charts would kill the process."""

import resource

import pytest

import longtown
from longtown import viewer
from longtown.viewer.charts import vega_script
from tests.support.studies import small_study


def test_a_report_and_a_static_copy_say_why_not_and_leave_no_folder(db, tmp_path, monkeypatch):
    study = longtown.study(small_study(conditions={}, seeds=1, days=0.25), workers=1, db=db)
    monkeypatch.setattr(resource, "getrlimit", lambda _: (6_000_000 * 1024,) * 2)
    vega_script.cache_clear()
    for write, what in ((longtown.report, study), (viewer.export, study.runs[0].run)):
        with pytest.raises(longtown.BadInput, match="ulimit -v is 6000000"):
            write(what, to=tmp_path / "out" / "here")
    assert not (tmp_path / "out").exists()
