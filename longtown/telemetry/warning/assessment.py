"""Everything that is measured about one forecasting question."""

from collections import defaultdict
from dataclasses import dataclass, replace

import numpy as np
from sklearn.metrics import precision_recall_curve, roc_curve

from longtown.telemetry.statistics import Estimate, Floats, bounded_mean, wilson_interval
from longtown.telemetry.warning.cases import Booleans, Cases
from longtown.telemetry.warning.classifiers import (
    Classifier,
    held_out_folds,
    held_out_forecasts,
    scores_in_unseen_condition,
)
from longtown.telemetry.warning.history import Scaling
from longtown.telemetry.warning.skill import (
    Scorecard,
    Verdict,
    auroc,
    auroc_estimate,
    average_precision,
    baselines,
    brier_score,
    measure_skill,
)

# Below this many worlds the intervals miss the truth too often: benchmarks/warning_simulation.py.
FEWEST_FOR_INTERVALS = 30


@dataclass(frozen=True)
class Importance:
    """`effect` is the typical shift in log odds; positive where more of it means more risk."""

    signal: str
    summary: str
    share_of_folds: float
    effect: float


@dataclass(frozen=True)
class Alarms:
    recall: Estimate
    false_alarm_rate: Estimate
    lead_days: Estimate
    spared_but_alarmed: Estimate
    """Of the worlds that never collapsed, those with an alarm on any day."""


@dataclass(frozen=True)
class CalibrationBin:
    forecast: float
    observed: Estimate


@dataclass(frozen=True)
class Assessment:
    """All figures come from cases that the classifier behind them never saw."""

    verdict: Verdict
    p_value: float | None
    within_condition_p_value: float | None
    scorecard: Scorecard
    baselines: dict[str, Scorecard | None]
    held_out_conditions: dict[str, Estimate]
    alarms: Alarms
    signals_that_matter: list[Importance]
    calibration: list[CalibrationBin]
    roc: list[tuple[float, float]]
    precision_recall: list[tuple[float, float]]


def trusted(estimate: Estimate) -> Estimate:
    """The estimate, without its interval where simulation shows that it cannot be trusted."""
    if estimate.n >= FEWEST_FOR_INTERVALS:
        return estimate
    return replace(estimate, low=None, high=None)


def _trusted_card(card: Scorecard) -> Scorecard:
    return Scorecard(**{name: trusted(estimate) for name, estimate in vars(card).items()})


def assess(
    cases: Cases,
    baseline_cases: Cases,
    classifier: Classifier,
    permutations: int,
    false_alarms: float,
) -> Assessment:
    skill = measure_skill(cases, classifier, permutations)
    risks, alarms = held_out_forecasts(
        cases.features, cases.positive, cases.family, classifier, false_alarms
    )
    card = Scorecard(
        auroc=skill.overall.estimate,
        within_condition_auroc=skill.within_condition.estimate,
        auprc=average_precision(skill.scores, cases, skill.overall.inflation),
        brier=brier_score(risks, cases, skill.overall.inflation),
    )
    false_positives, true_positives, _ = roc_curve(cases.positive, skill.scores.round(9))
    precision, recall, _ = precision_recall_curve(
        cases.positive, skill.scores.round(9), drop_intermediate=True
    )
    return Assessment(
        verdict=skill.verdict,
        p_value=skill.overall.p,
        within_condition_p_value=skill.within_condition.p,
        scorecard=_trusted_card(card),
        baselines={
            name: baseline and _trusted_card(baseline)
            for name, baseline in baselines(cases, baseline_cases).items()
        },
        held_out_conditions=_held_out_conditions(cases, classifier, skill.overall.inflation),
        alarms=_alarms(cases, alarms),
        signals_that_matter=_importances(cases, classifier),
        calibration=_calibration(cases, risks),
        roc=_curve(false_positives, true_positives),
        precision_recall=_curve(recall[-2::-1], precision[-2::-1]),
    )


def _curve(x: Floats, y: Floats) -> list[tuple[float, float]]:
    return list(zip(x.round(4).tolist(), y.round(4).tolist(), strict=True))


def _held_out_conditions(
    cases: Cases, classifier: Classifier, inflation: float
) -> dict[str, Estimate]:
    areas = {}
    for index, name in enumerate(cases.condition_names if len(cases.condition_names) > 1 else []):
        unseen = cases.condition == index
        inside = cases.only(unseen)
        area = np.nan
        if 0 < inside.positive.mean() < 1:
            scores = scores_in_unseen_condition(
                cases.features, cases.positive, cases.family, unseen, classifier
            )
            area = float(auroc(scores, inside.positive))
        areas[name] = trusted(auroc_estimate(area, inside, inside.condition, inflation))
    return areas


def _alarms(cases: Cases, alarms: Booleans) -> Alarms:
    """A collapse is recalled if any alarm foretold it; its lead is that of the earliest."""
    warned = alarms & cases.positive
    leads = [
        cases.days_left[warned & (cases.world == world)].max()
        for world in np.unique(cases.world[warned])
    ]
    calm_worlds = len(np.unique(cases.world[~cases.positive]))
    spared = ~np.isin(cases.world, cases.world[cases.positive])
    alarmed = len(np.unique(cases.world[spared & alarms]))
    return Alarms(
        recall=wilson_interval(len(leads), cases.collapsed_worlds),
        false_alarm_rate=wilson_interval(
            float(alarms[~cases.positive].mean()) * calm_worlds, calm_worlds
        ),
        lead_days=bounded_mean(leads, 1.0, float(cases.days_left[cases.positive].max())),
        spared_but_alarmed=wilson_interval(alarmed, len(np.unique(cases.world[spared]))),
    )


def _calibration(cases: Cases, risks: Floats) -> list[CalibrationBin]:
    bins = np.array_split(np.argsort(risks), int(np.clip(len(risks) // 15, 2, 8)))
    sizes = [len(np.unique(cases.world[members])) for members in bins]
    return [
        CalibrationBin(
            float(risks[members].mean()),
            wilson_interval(float(cases.positive[members].mean()) * worlds, worlds),
        )
        for members, worlds in zip(bins, sizes, strict=True)
    ]


def _importances(cases: Cases, classifier: Classifier) -> list[Importance]:
    effects: dict[int, list[float]] = defaultdict(list)
    folds = list(held_out_folds(cases.family))
    for held in folds:
        training = Scaling.of(cases.features[~held])(cases.features[~held])
        terms = classifier(training, cases.positive[None, ~held])
        parts, columns, weights = terms.parts(training)[0], terms.columns[0], terms.weights[0]
        for column in np.unique(columns[weights != 0]):
            spread = parts[columns == column].sum(axis=0).std()
            effects[int(column)].append(float(spread * np.sign(weights[columns == column].sum())))
    found = [
        Importance(*cases.names[column], len(values) / len(folds), sum(values) / len(folds))
        for column, values in effects.items()
    ]
    return sorted(found, key=lambda importance: -abs(importance.effect))[:12]
