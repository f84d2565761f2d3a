"""Small seeded runs of the coverage benchmark, with room for their own sampling error."""

from dataclasses import replace
from statistics import fmean

import pytest

from benchmarks.coverage import ROWS, SHAPES, measure


@pytest.mark.parametrize(
    "name",
    [
        "A mean of 3 (cross-play's cells)",
        "A mean of 6",
        "Survival bands, 10 worlds",
        "Study: 1 difference, 6 seeds",
        "Study: shares of variance, 6 × 3 × 2",
        "Study: a rate over 10 seeds",
        "Cross-play: rankings, 3 repeats",
        "Cross-play: convention gap, 5 seeds",
        "Ratings: leans, 3 raters",
        "Judge: 120 items of 3 runs",
    ],
)
def test_intervals_cover_and_verdicts_are_seldom_false(name):
    row = ROWS[name]
    if "lognormal" in row.cases:
        row = replace(row, cases={"lognormal": SHAPES["lognormal"]})
    rates = list(measure(row, 160 // row.cost))
    assert fmean(each.covered for each in rates) >= 0.9
    assert fmean(each.withheld for each in rates) < 0.1
    assert fmean(each.false or 0 for each in rates) <= 0.08


def test_blame_names_most_acts_that_double_a_high_risk_and_few_that_do_nothing():
    [rates] = measure(ROWS["Blame: a risk of 80% or 40%"], 300)
    assert rates.covered >= 0.92
    assert rates.false <= 0.05
    assert rates.power >= 0.85
