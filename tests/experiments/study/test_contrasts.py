import numpy as np
import pytest
from scipy import stats

from longtown.experiments.study.contrasts import Contrast, judge


def contrast(differences, planned=False):
    return Contrast("conditions", "b − a", "crimes", dict(enumerate(differences)), planned)


def test_a_lone_contrast_gets_the_exact_permutation_p():
    differences = [3, -1, 4, 1, 5, -2, 2, 6]
    exact = stats.permutation_test([differences], np.mean, permutation_type="samples").pvalue
    [finding] = judge([contrast(differences)])
    assert finding.p == finding.adjusted_p == pytest.approx(exact)


def test_two_seeds_rank_nothing_however_large_the_gap():
    [finding] = judge([contrast([100, 101])])
    assert (finding.verdict, finding.p) == ("too few seeds", None)


def test_five_seeds_that_all_agree_need_one_more():
    [finding] = judge([contrast([10, 11, 10, 12, 11])])
    assert (finding.verdict, finding.p, finding.more_seeds) == ("open", 2 / 32, 1)


def test_a_weaker_effect_needs_about_as_many_seeds_as_the_textbook_says():
    spread = np.array([-1, 1] * 5) / np.std([-1, 1] * 5, ddof=1)
    [finding] = judge([contrast(0.5 + spread)])
    assert 10 + finding.more_seeds == 34


def test_one_strong_difference_stands_out_among_thirty_with_ten_seeds():
    noise = np.random.default_rng(0).normal(size=(30, 10))
    strong, *rest = judge([contrast(noise[0] + 5), *map(contrast, noise[1:])])
    assert strong.verdict == "differs"
    assert all(finding.adjusted_p >= finding.p for finding in rest)


def test_beside_a_plan_an_unplanned_difference_is_only_a_lead():
    steady = [5, 6, 5, 7, 6, 5, 6, 7]
    findings = judge([contrast(steady, planned=True), contrast(steady), contrast([0] * 8)])
    assert [finding.verdict for finding in findings] == ["differs", "lead", "open"]


def test_thirty_comparisons_of_noise_seldom_claim_anything():
    studies = np.random.default_rng(1).normal(size=(40, 30, 8))
    findings = [judge([contrast(row) for row in study]) for study in studies]
    assert sum(any(f.verdict == "differs" for f in study) for study in findings) <= 5
    assert sum(any(f.p <= 0.05 for f in study) for study in findings) > 20


def test_a_difference_of_shares_stays_within_one_and_agreeing_seeds_leave_doubt():
    nearly, always = judge(
        [Contrast("conditions", "b − a", "collapsed", dict(enumerate(gaps)), False)
         for gaps in ([-1] * 9 + [0], [1] * 10)]
    )  # fmt: skip
    assert -1 == nearly.difference.low < -0.9 < nearly.difference.high < 0
    assert (always.difference.low, always.verdict) == (pytest.approx(0.445, abs=1e-3), "differs")


def test_tied_seeds_do_not_show_that_conditions_are_the_same():
    [finding] = judge([contrast([0, 0, 0])])
    assert (finding.verdict, finding.difference.low) == ("open", None)


@pytest.mark.parametrize("sign", [1, -1])
def test_the_interval_of_a_confirmed_difference_does_not_cross_zero(sign):
    [finding] = judge([contrast([sign * gap for gap in (12, 30, 8, 20, 15, 40)])])
    assert finding.verdict == "differs"
    assert min(sign * finding.difference.low, sign * finding.difference.high) > 5
