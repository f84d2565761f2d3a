import csv

import pytest

import longtown
from longtown.reports.toolkit.figures import Figure
from tests.support.studies import small_study
from tests.support.viewing import ask, client_of


def test_the_pages_means_and_downloads_are_the_reports(db, tmp_path, monkeypatch):
    monkeypatch.setattr(Figure, "render", lambda *_: "")
    longtown.study(small_study(seeds=3), workers=1, db=db)
    longtown.report("small", tmp_path / "out", db=db)
    means, daily = (
        list(csv.DictReader((tmp_path / f"out/tables/{name}.csv").read_text().splitlines()))
        for name in ("means", "indicators")
    )

    with longtown.viewer.serve(db=db, port=0) as served, client_of(served) as client:

        def download(what, **choice):
            params = {"study": "small", "what": what, "form": "csv", **choice}
            text = client.get("internal/study/download", params=params).text
            return list(csv.DictReader(text.splitlines()))

        for choice in ({}, {"metric": "gini"}, {"metric": "collapsed"}):
            for row, reported in zip(download("means", **choice), means, strict=True):
                assert len(row) == 5 and row.items() <= reported.items()
        assert download("course", metric="gini") == [r for r in daily if r["indicator"] == "gini"]
        shown = ask(client, "internal/study", study="small", metric="gini", over="1")
        assert shown["title"] == "Gini coefficient, day 1"
        for strip, reported in zip(shown["conditions"], means, strict=True):
            assert float(strip["mean"]) == pytest.approx(float(reported["gini"]), abs=1e-3)
            assert [point["counted"] for point in strip["points"]] == [True] * 3
        assert len(download("runs", metric="gini")) == 6
