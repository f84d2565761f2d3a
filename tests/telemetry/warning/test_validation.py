from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from longtown.telemetry.warning.baselines import Baseline, baselines_of, contest
from longtown.telemetry.warning.cases import fixed_day_cases, rolling_cases
from longtown.telemetry.warning.classifiers import CLASSIFIERS, Regressions, fit_selected
from longtown.telemetry.warning.forecaster import (
    family_splits,
    fit_forecaster,
    held_out_forecasts,
    held_out_scores,
    unseen_condition_splits,
)
from longtown.telemetry.warning.model import Formula, load_model
from longtown.telemetry.warning.scores import auroc, average_precision
from longtown.telemetry.warning.skill import shuffled_fates
from tests.support.histories import made_up_worlds

SIGNALS = ["accent", "hum", "unrest"]
WORLDS = made_up_worlds(60, drift=0.3)
CASES = fixed_day_cases(WORLDS, SIGNALS, 7, 12)
LOGISTIC = CLASSIFIERS["logistic"]


def cases_of(features, positive, conditions=1):
    """Each signal has five columns, as it has five summaries."""
    world = np.arange(len(positive))
    return replace(
        CASES,
        names=[(f"s{column // 5}", "level") for column in range(features.shape[1])],
        **{"features": features, "positive": positive, "world": world, "day": world * 0 + 1},
        **{"days_left": world * 0, "condition": world % conditions, "family": world // conditions},
        condition_names=list("abcdefgh"[:conditions]),
    )


def test_forward_selection_finds_the_true_features_and_their_ridge_weights():
    random = np.random.default_rng(0)
    x = random.normal(size=(400, 30))
    x[:, 17] += x[:, 3] / 2
    y = x[:, 3] - x[:, 17] + random.normal(size=400)
    (weights,) = fit_selected(Regressions(x[None], y[None], np.array([400]), 1.0, 12))
    assert {3, 17} <= set(np.flatnonzero(weights)) and np.count_nonzero(weights) < 5
    kept = x[:, weights != 0]
    expected = np.linalg.solve(kept.T @ kept + np.eye(kept.shape[1]), kept.T @ y)
    assert weights[weights != 0] == pytest.approx(expected)


def test_boosting_learns_a_risk_that_lies_at_both_extremes():
    x = np.random.default_rng(0).normal(size=(600, 10))
    y = np.abs(x[:, 2]) > 1
    fitted = fit_forecaster(cases_of(x[:300], y[:300]), CLASSIFIERS["boosting"])
    assert auroc(fitted.signal_scores(x[300:]), y[300:]) > 0.9


@pytest.mark.parametrize("kind", CLASSIFIERS)
def test_a_batch_of_labellings_is_fitted_as_each_would_be_alone(kind):
    labellings = shuffled_fates(CASES, 3, within_condition=False)
    together = held_out_scores(CASES, labellings, CLASSIFIERS[kind])
    alone = held_out_scores(CASES, labellings[1:2], CLASSIFIERS[kind])
    assert together[1] == pytest.approx(alone[0])


@pytest.mark.parametrize("kind", CLASSIFIERS)
def test_a_batch_of_folds_is_fitted_as_each_would_be_alone(kind):
    cases = rolling_cases(WORLDS[:20], SIGNALS, within=1, horizon=12)
    kept = np.array([training for training, _ in family_splits(cases)])
    columns = np.nan_to_num(cases.features[:, [0, 1, 5, 6, 10]])
    together = Regressions.of(columns, cases.positive[None], kept, cases)
    one = cases.only(kept[0])
    alone = Regressions.of(columns[kept[0]], one.positive[None], kept[:1, kept[0]], one)
    weights = CLASSIFIERS[kind].weights
    assert weights(together)[:, 0] == pytest.approx(weights(alone)[:, 0])


def test_scores_count_ties_as_half_and_can_keep_to_pairs_of_one_stratum():
    scores, positive = np.array([1.0, 2, 2, 3, 5, 4]), np.array([0, 1, 0, 0, 0, 1], dtype=bool)
    assert auroc(scores, positive) == 4.5 / 8
    assert auroc(scores, positive, np.array([0, 0, 0, 1, 1, 1])) == 2.5 / 4
    precision = average_precision(scores, cases_of(scores[:, None], positive))
    assert precision.value == pytest.approx((1 / 2 + 2 / 5) / 2)


def test_no_split_divides_a_seed_and_an_unseen_condition_is_never_trained_on():
    for training, held in [*family_splits(CASES), *unseen_condition_splits(CASES)]:
        assert not set(CASES.family[held]) & set(CASES.family[training])
    for training, held in unseen_condition_splits(CASES):
        assert not set(CASES.condition[held]) & set(CASES.condition[training])


def test_nothing_about_a_held_out_fold_reaches_its_forecaster():
    split = family_splits(CASES)[0]
    one, *others = np.flatnonzero(split[1])
    features = CASES.features.copy()
    features[others] *= 1000
    changed = replace(CASES, features=features, positive=CASES.positive ^ split[1])
    before, after = (held_out_forecasts(each, LOGISTIC, [split], 0.1) for each in (CASES, changed))
    assert (before.risks[one], before.alarms[one]) == (after.risks[one], after.alarms[one])


@pytest.mark.parametrize(
    ("signals", "by_condition", "wins"),
    [(1, 0, False), (0, 3, False), (1, 3, False), (3, 0, True)],
    ids=["one signal", "the condition", "both", "three signals"],
)
def test_only_what_no_baseline_knows_beats_the_best_one(signals, by_condition, wins):
    random = np.random.default_rng(0)
    x, lean = random.normal(size=(300, 25)), by_condition * (np.arange(300) % 2 - 0.5)
    doom = 2 * x[:, : 5 * signals : 5].sum(axis=1) + lean + random.logistic(size=300)
    x[:, -1] += 2 * lean  # It tells the conditions apart, and nothing more.
    cases = cases_of(x, doom > 0, conditions=2)
    own = held_out_forecasts(cases, LOGISTIC, family_splits(cases))
    found = contest(cases, own, baselines_of(cases, replace(cases, names=[]), LOGISTIC))
    assert found.is_won == wins
    assert found.overall.forecast_score < found.overall.baseline_score + 0.01
    if signals == 1:
        assert found.within_condition.signal == "s0"


def test_the_gain_within_condition_has_delongs_interval():
    random = np.random.default_rng(0)
    positive = np.arange(400) % 2 == 0
    own, rival = random.normal(size=(2, 400)) + np.outer([1, 0.5], positive)
    forecasts = [Baseline(np.full(400, 0.5), scores, scores) for scores in (own, rival)]
    cases = cases_of(own[:, None], positive)
    gain = contest(cases, forecasts[0], {"rival": forecasts[1]}).within_condition.gain
    a, b = (1.0 * (x[positive, None] > x[~positive]) for x in (own, rival))
    error = np.sqrt(sum((a - b).mean(axis=side).var(ddof=1) / 200 for side in (0, 1)))
    assert gain.value == pytest.approx((a - b).mean())
    assert gain.high - gain.value == pytest.approx(1.966 * error, rel=0.01)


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


@pytest.mark.parametrize("kind", CLASSIFIERS)
def test_a_saved_formula_forecasts_as_the_fitted_classifier_did(kind):
    worlds = made_up_worlds(30, drift=0.5, by_condition=1)
    cases = rolling_cases(worlds, SIGNALS, within=3, horizon=12)
    fitted = fit_forecaster(cases, CLASSIFIERS[kind], 0.1)
    saved = Formula.model_validate_json(Formula.of(fitted, cases).model_dump_json())
    forecasts = [
        saved.forecast(worlds[world].days, day, worlds[world].condition)
        for world, day in zip(cases.world[::7], cases.day[::7], strict=True)
    ]
    assert [forecast.risk for forecast in forecasts] == pytest.approx(fitted.risks(cases)[::7])
    assert max(forecasts, key=lambda forecast: forecast.risk).reasons[0].signal == "unrest"


def test_a_warning_saved_by_the_first_release_gives_the_risks_that_it_gave():
    model = load_model(Path(__file__).parents[2] / "fixtures" / "warning-1.json")
    days = {day: {"unrest": day * 0.7, "hum": 1 - day / 2} for day in range(1, 5)}
    logistic, boosted = (f.forecast(days, 4, "c0") for f in (model.by_day[4], model.rolling))
    assert (logistic.risk, boosted.risk) == pytest.approx((0.9349834145, 0.6198110564))
    assert (logistic.alarm, boosted.reasons[1].log_odds) == (True, pytest.approx(-0.4977029616))
    assert "against chance only" in model.cautions(model.trained_on, SIGNALS)[-1]


def test_a_condition_counts_only_where_it_was_seen_in_training():
    cases = fixed_day_cases(made_up_worlds(100, by_condition=1), ["hum"], 1, 12)
    known, unseen = (
        Formula.of(fit_forecaster(c, LOGISTIC, 0.1), c) for c in (cases, cases.pooled())
    )
    formula = known.model_copy(update={"unseen_condition": unseen})
    safe, new, doomed = (formula.forecast({1: {"hum": 0}}, 1, c).risk for c in ("c0", "x", "c1"))
    assert safe < 0.3 < new < 0.7 < doomed
