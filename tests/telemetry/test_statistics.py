import numpy as np
import pytest
from scipy import stats

from longtown.telemetry import statistics as st

A, B = [3.1, 4.0, 5.5, 2.2, 6.1, 4.4], [1.0, 2.5, 2.2, 3.3, 0.4, 4.9]


def interval(estimate):
    return pytest.approx((estimate.low, estimate.high), abs=1e-4)


@pytest.mark.parametrize("successes", [0, 4, 10])
def test_wilson_agrees_with_scipy(successes):
    expected = stats.binomtest(successes, 10).proportion_ci(method="wilson")
    assert tuple(expected) == interval(st.wilson_interval(successes, 10))


def test_an_estimate_prints_its_interval_and_n():
    assert f"{st.wilson_interval(4, 10):.2f}" == "0.40 [0.17, 0.69], n = 10"
    assert f"{st.t_interval([2.0])}" == "2 (no interval), n = 1"
    assert f"{st.t_interval([])}" == "undefined, n = 0"


def test_the_t_interval_agrees_with_scipy():
    assert tuple(stats.ttest_1samp(A, 0).confidence_interval()) == interval(st.t_interval(A))


def test_a_bootstrap_of_a_mean_is_close_to_the_t_interval():
    values = np.random.default_rng(1).normal(size=40)
    by_t, resampled = st.t_interval(values), st.bootstrap_interval(values)
    assert (resampled.low, resampled.high) == pytest.approx((by_t.low, by_t.high), abs=0.03)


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
    assert interval(st.share_difference(56, 70, 48, 80)) == (0.0524, 0.3339)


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
    assert tuple(stats.pearsonr(A, B).confidence_interval()) == interval(st.correlation(A, B))
    assert st.correlation(A, B, by_rank=True).value == pytest.approx(stats.spearmanr(A, B)[0])
    assert st.correlation([1, 1, 1], [1, 2, 3]).value is None
