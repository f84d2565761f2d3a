import numpy as np
import pytest
from scipy import stats

from longtown.telemetry import statistics as st

A, B = [3.1, 4.0, 5.5, 2.2, 6.1, 4.4], [1.0, 2.5, 2.2, 3.3, 0.4, 4.9]


def interval(estimate):
    return pytest.approx((estimate.low, estimate.high), abs=1e-4)


@pytest.mark.parametrize("successes", [0, 4, 10])
def test_wilson_agrees_with_scipy(successes):
    expected = stats.binomtest(successes, 10).proportion_ci(method="wilsoncc")
    assert tuple(expected) == interval(st.wilson_interval(successes, 10))


@pytest.mark.parametrize("n", [3, 6, 10, 56])
def test_a_share_is_covered_whatever_it_is(n):
    ends = np.array([(e.low, e.high) for e in (st.wilson_interval(k, n) for k in range(n + 1))])
    share = np.linspace(0.001, 0.999, 500)[:, None]
    covered = (ends[:, 0] <= share) & (share <= ends[:, 1])
    assert (stats.binom.pmf(np.arange(n + 1), n, share) * covered).sum(axis=1).min() > 0.94


def test_an_estimate_prints_its_interval_and_n():
    assert f"{st.wilson_interval(4, 10):.2f}" == "0.40 [0.14, 0.73], n = 10"
    assert f"{st.Estimate(0.001, 1000, 0.0002, 0.04):%}" == "0.1% [0.02%, 4%], n = 1000"
    assert f"{st.mean_interval([2.0])}" == "2 (no interval), n = 1"
    assert f"{st.mean_interval([])}" == "undefined, n = 0"


@pytest.mark.parametrize("values", [[1, 5], [30, 30, 30], [30, 29, 30, 30], [0.3, 0.1 + 0.2, 0.3]])
def test_too_few_or_tied_values_get_no_interval(values):
    assert st.mean_interval(values, 0).low is None


def test_tied_values_between_known_limits_leave_room_for_a_jump():
    assert interval(st.mean_interval([0] * 6, -1, 1)) == (-0.3903, 0.3903)
    assert st.mean_interval([1, 0.9, 1, 0.95, 1, 0.9], 0, 1).low < 0.6


def test_a_means_interval_holds_students_and_nears_it_with_many_values():
    few, many = st.mean_interval(A), np.random.default_rng(1).normal(size=5000)
    student = stats.ttest_1samp(A, 0).confidence_interval()
    assert few.low < student.low < student.high < few.high
    found, student = st.mean_interval(many), stats.ttest_1samp(many, 0).confidence_interval()
    assert found.high - found.low == pytest.approx(student.high - student.low, rel=0.04)


def test_the_jackknife_of_a_mean_is_the_means_interval():
    direct = st.mean_interval(A)
    assert (direct.low, direct.high) == interval(st.jackknife_interval(A, np.mean))


def test_the_one_sided_test_agrees_with_scipy():
    expected = stats.ttest_1samp(B, 0, alternative="greater").pvalue
    assert st.positive_mean_p(B) == pytest.approx(expected)


def test_the_sign_flip_test_is_exact_for_few_pairs():
    assert st.sign_flip_p([1, 2, 3, 4, 5]) == st.smallest_sign_flip_p(5) == 0.0625
    assert st.sign_flip_p([1, 2, 3, -1]) == 6 / 16
    assert st.sign_flip_p([0, 0, 0]) == st.sign_flip_p([0.1, 0.2, -0.3]) == 1
    assert st.sign_flip_p([]) == 1


def test_a_sampled_test_never_reports_zero():
    assert st.sign_flip_p([1] * 40) == st.smallest_sign_flip_p(40) == 1e-4


def test_fisher_on_the_tea_tasting_table():
    assert (st.fisher_greater(3, 1, 4), st.fisher_greater(4, 0, 4)) == (17 / 70, 1 / 70)


def test_a_difference_of_shares_combines_two_wilson_intervals():
    assert interval(st.share_difference(56, 70, 48, 80)) == (0.0428, 0.3422)


def test_effect_sizes():
    assert st.paired_effect_size([1, 2, 3]) == pytest.approx(2 * 4 / 7)
    assert st.paired_effect_size([0.1, 0.1, 0.1]) is None


def test_holm_keeps_order_and_never_falls():
    assert st.holm([0.04, 0.01, 0.03, 0.9]) == pytest.approx([0.09, 0.04, 0.09, 0.9])


def test_a_censored_unit_leaves_the_risk_set_without_falling():
    steps = st.kaplan_meier([1, 2, 3, 4], [True, False, True, False])
    assert [step.survival.value for step in steps] == [1, 0.75, 0.75, 0.375, 0.375]


def test_survival_without_censoring_has_the_wilson_interval():
    _, step, _ = st.kaplan_meier([2] * 3 + [9] * 7, [True] * 3 + [False] * 7)
    expected = st.wilson_interval(7, 10)
    assert (expected.low, expected.high) == interval(step.survival)


def test_correlation_agrees_with_scipy():
    found, expected = st.correlation(A, B), stats.pearsonr(A, B)
    assert found.value == pytest.approx(expected.statistic)
    assert found.low <= expected.confidence_interval().low + 1e-9
    assert found.high >= expected.confidence_interval().high - 1e-9
    assert st.correlation(A, B, by_rank=True).value == pytest.approx(stats.spearmanr(A, B)[0])
    assert st.correlation([1, 1, 1], [1, 2, 3]).value is None
