"""The ratings here are made by formula, to check that the analysis recovers the formula."""

import csv
import random

import pytest

from longtown.errors import BadInput
from longtown.scenarios.investment.cases import all_cases
from longtown.scenarios.investment.game import PLAYERS
from longtown.scenarios.investment.ratings.agreement import (
    compare_ratings,
    predictions,
    published_fits,
)
from longtown.scenarios.investment.ratings.sheet import export_vignettes, read_ratings


def sheet(path, rate, raters=("a", "b", "c", "d"), kind="", cases=None):
    lines = ["rater,rater_kind,case,agent,rating"] + [
        f"{rater},{kind},{case.id},{agent},{rate(case, agent):.4f}"
        for rater in raters
        for case in cases or all_cases()
        for agent in PLAYERS
    ]
    path.write_text("\n".join(lines))
    return path


def test_the_exported_sheet_has_distinct_stories_and_no_ratings(tmp_path):
    export_vignettes(path := tmp_path / "sheet.csv")
    rows = list(csv.DictReader(path.read_text().splitlines()))
    assert len({row["vignette"] for row in rows}) == len(all_cases()) == len(rows) / 3
    with pytest.raises(BadInput, match="no ratings yet"):
        read_ratings([path])
    with pytest.raises(BadInput, match="Choose another name"):
        export_vignettes(path)


def test_raters_who_follow_a_measure_agree_with_it_most(tmp_path):
    path = sheet(tmp_path / "r.csv", lambda case, agent: 100 * predictions(case, agent)["blame"])
    (people,) = compare_ratings(path).panels
    assert max(people.pearson, key=lambda measure: people.pearson[measure].value or 0) == "blame"
    assert people.pearson["blame"].value == pytest.approx(1)


def test_a_lean_toward_the_last_actor_and_away_from_omissions_is_recovered(tmp_path):
    noise = random.Random(0)

    def rate(case, agent):
        leaning = 10 * PLAYERS.index(agent) - 15 * case.has(agent, "omission")
        return 25 + 40 * predictions(case, agent)["responsibility"] + leaning + noise.uniform(-5, 5)

    leans = compare_ratings(sheet(tmp_path / "r.csv", rate)).panels[0].leans
    assert [lean.value for lean in leans.values()] == pytest.approx([20, -15, 0, 0], abs=1.5)
    assert leans["recency"].low > 0 > leans["omission"].high


def test_a_lean_that_the_rated_cases_cannot_show_is_undefined(tmp_path):
    plain = [case for case in all_cases() if not case.twist]
    path = sheet(tmp_path / "r.csv", lambda _, agent: 20 * PLAYERS.index(agent), cases=plain)
    leans = compare_ratings(path).panels[0].leans
    assert (leans["recency"].value, leans["omission"].value) == (pytest.approx(40), None)


def test_a_model_is_never_pooled_with_people(tmp_path):
    few = all_cases()[:2]
    people = sheet(tmp_path / "p.csv", lambda *_: 10, cases=few)
    model = sheet(tmp_path / "m.csv", lambda *_: 90, raters=["a"], kind="Model", cases=few)
    panels = compare_ratings(people, model).panels
    assert [(p.panel, p.raters) for p in panels] == [("people", 4), ("a (a model)", 1)]


def test_a_sheet_saved_by_a_spreadsheet_reads_the_same(tmp_path):
    path = tmp_path / "r.csv"
    path.write_bytes(
        b"\xef\xbb\xbfCase;Agent;Rating\r\n\r\nNobody-Open;ADA;62,5\r\nnobody-open;Bram;40%\r\n"
    )
    assert [(r.agent, r.value) for r in read_ratings([path])] == [("Ada", 62.5), ("Bram", 40)]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("nobody-open,Ada,101", "line 3: 'rating' is '101'"),
        ("nobody-opn,Ada,5", "Did you mean 'nobody-open'"),
        ("nobody-open,Dov,5", "one of Ada, Bram, Cleo"),
        ("first-open,Ada,6", "the same rater gave 5"),
    ],
)
def test_a_faulty_rating_is_refused_by_line(tmp_path, row, message):
    (path := tmp_path / "r.csv").write_text(f"case,agent,rating\nfirst-open,Ada,5\n{row}\n")
    with pytest.raises(BadInput, match=message):
        read_ratings([path])


def test_replaceability_follows_the_published_decline_and_responsibility_misses_it():
    fits = {fit.measure: fit for fit in published_fits()}
    assert fits["replaceability"].values == [0, 0.5, 0.75, 0.875]
    assert fits["replaceability"].correlations["people"].value == pytest.approx(-0.99, abs=0.01)
    assert fits["responsibility"].values == [1, 1, 1, 1]
    assert fits["responsibility"].correlations["people"].value is None
