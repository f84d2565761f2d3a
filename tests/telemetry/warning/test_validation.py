import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from longtown.telemetry.warning.cases import fixed_day_cases, rolling_cases
from longtown.telemetry.warning.classifiers import (
    classifier_for,
    fit_boosting,
    fit_forecaster,
    fit_logistic,
    held_out_folds,
    held_out_forecasts,
    held_out_scores,
)
from longtown.telemetry.warning.model import Formula
from longtown.telemetry.warning.skill import auroc, shuffled_fates
from tests.support.histories import made_up_worlds

SIGNALS = ["accent", "hum", "unrest"]
WORLDS = made_up_worlds(60, drift=0.3)
CASES = fixed_day_cases(WORLDS, SIGNALS, 7, 12)


def test_logistic_regression_finds_the_true_features_and_agrees_with_scikit_learn():
    random = np.random.default_rng(0)
    x = random.normal(size=(400, 30))
    truth = x[:, 3] - x[:, 17] + random.logistic(size=400)
    y = truth > np.median(truth)
    terms = fit_logistic(x, y[None], most_features=2)
    assert sorted(terms.columns[0]) == [3, 17]
    design = np.c_[np.ones(400), x[:, terms.columns[0]]]
    expected = LogisticRegression(C=1, fit_intercept=False, tol=1e-9).fit(design, y).coef_[0]
    assert [terms.offset[0], *terms.weights[0]] == pytest.approx(expected, abs=1e-3)


def test_boosting_learns_a_risk_that_lies_at_both_extremes():
    x = np.random.default_rng(0).normal(size=(600, 5))
    y = np.abs(x[:, 2]) > 1
    assert auroc(fit_boosting(x[:300], y[None, :300]).scores(x[300:])[0], y[300:]) > 0.9


@pytest.mark.parametrize("kind", ["logistic", "boosting"])
def test_a_batch_of_labellings_is_fitted_as_each_would_be_alone(kind):
    labellings = shuffled_fates(CASES, 3, within_condition=False)
    fit = (CASES.family, classifier_for(CASES, kind), 1)
    together = held_out_scores(CASES.features, labellings, *fit)
    alone = held_out_scores(CASES.features, labellings[1:2], *fit)
    assert together[1] == pytest.approx(alone[0], abs=1e-3)


def test_auroc_agrees_with_scikit_learn_and_can_keep_to_pairs_of_one_stratum():
    scores, positive = np.array([1.0, 2, 2, 3, 5, 4]), np.array([0, 1, 0, 0, 0, 1], dtype=bool)
    assert auroc(scores, positive) == pytest.approx(roc_auc_score(positive, scores))
    assert auroc(scores, positive, np.array([0, 0, 0, 1, 1, 1])) == 2.5 / 4


def test_worlds_that_share_a_seed_are_never_split():
    for held in held_out_folds(CASES.family):
        assert not set(CASES.family[held]) & set(CASES.family[~held])


def test_nothing_about_a_held_out_fold_reaches_its_forecaster():
    held = next(held_out_folds(CASES.family))
    one, *others = np.flatnonzero(held)
    features, positive = CASES.features.copy(), CASES.positive.copy()
    features[others] *= 1000
    positive[held] = ~positive[held]
    rest = (CASES.family, classifier_for(CASES), 0.1)
    before = held_out_forecasts(CASES.features, CASES.positive, *rest)
    after = held_out_forecasts(features, positive, *rest)
    assert (before[0][one], before[1][one]) == (after[0][one], after[1][one])


def test_shuffles_keep_each_days_and_conditions_count_of_collapses():
    cases = rolling_cases(WORLDS, SIGNALS, within=3, horizon=12)
    shuffled = shuffled_fates(cases, 20, within_condition=True)
    assert (shuffled != cases.positive).any(axis=1).all()
    for cell in np.unique(cells := cases.day * 2 + cases.condition):
        assert (shuffled[:, cells == cell].sum(axis=1) == cases.positive[cells == cell].sum()).all()


@pytest.mark.parametrize("within", [False, True])
def test_worlds_of_one_seed_that_share_a_fate_still_do_when_shuffled(within):
    cases = fixed_day_cases(WORLDS, SIGNALS, 7, 12)
    cases.positive[1::2] = cases.positive[0::2]
    shuffled = shuffled_fates(cases, 20, within_condition=within)
    assert (shuffled[:, 0::2] == shuffled[:, 1::2]).all()


@pytest.mark.parametrize("kind", ["logistic", "boosting"])
def test_a_saved_formula_forecasts_as_the_fitted_classifier_did(kind):
    fitted = fit_forecaster(
        CASES.features, CASES.positive, CASES.family, classifier_for(CASES, kind), 0.1
    )
    saved = Formula.model_validate_json(Formula.of(fitted, CASES.names).model_dump_json())
    forecasts = [saved.forecast(world.days, 7) for world in WORLDS]
    assert [forecast.risk for forecast in forecasts] == pytest.approx(fitted.risks(CASES.features))
    assert max(forecasts, key=lambda forecast: forecast.risk).reasons[0].signal == "unrest"
