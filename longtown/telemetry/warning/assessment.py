"""Everything that is measured about one forecasting question."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from longtown.telemetry.statistics import Estimate, Floats, mean_interval, wilson_interval
from longtown.telemetry.warning.baselines import Contest, baselines_of, contest, held_out_rates
from longtown.telemetry.warning.cases import Booleans, Cases
from longtown.telemetry.warning.classifiers import Classifier
from longtown.telemetry.warning.forecaster import (
    Forecaster,
    family_splits,
    held_out_forecasts,
    unseen_condition_splits,
)
from longtown.telemetry.warning.scores import (
    Scorecard,
    alarm_counts,
    auroc,
    auroc_estimate,
    brier_score,
    scorecard,
)
from longtown.telemetry.warning.skill import Skill, measure_skill

Verdict = Literal["skill", "not shown to beat a baseline", "between conditions only", "no evidence"]
# Below this many worlds the intervals miss the truth too often: benchmarks/warning_simulation.py.
FEWEST_FOR_INTERVALS = 30
_MOST_IMPORTANT = 12
# Their rankings vary with the folds, as the forecast's does.
_FITTED = ("best_signal", "condition")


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
class UnseenConditions:
    """Forecasts for conditions that were left out of training, where only signals can help."""

    scorecard: Scorecard
    base_rate_brier: Estimate
    auroc_by_condition: dict[str, Estimate]


@dataclass(frozen=True)
class Assessment:
    """All figures come from cases that the classifier behind them never saw."""

    contest: Contest
    skill: Skill
    scorecard: Scorecard
    baselines: dict[str, Scorecard | None]
    best_signals: tuple[str | None, str | None]  # Among all worlds, and within condition.
    unseen: UnseenConditions | None
    alarms: Alarms
    signals_that_matter: list[Importance]
    calibration: list[CalibrationBin]
    roc: list[tuple[float, float]]
    precision_recall: list[tuple[float, float]]

    @property
    def beats_baseline(self) -> bool:
        return self.skill.is_shown and self.contest.is_won

    @property
    def verdict(self) -> Verdict:
        if self.skill.is_shown:
            return "skill" if self.beats_baseline else "not shown to beat a baseline"
        return "between conditions only" if self.skill.overall.passed else "no evidence"


def trusted(estimate: Estimate) -> Estimate:
    """The estimate, without its interval where simulation shows that it cannot be trusted."""
    if estimate.n >= FEWEST_FOR_INTERVALS:
        return estimate
    return replace(estimate, low=None, high=None)


def _trusted_card(card: Scorecard) -> Scorecard:
    return Scorecard(**{name: trusted(estimate) for name, estimate in vars(card).items()})


def assess(
    cases: Cases, declared: Cases, classifier: Classifier, permutations: int, false_alarms: float
) -> Assessment:
    skill = measure_skill(cases, classifier, permutations)
    inflations = skill.overall.inflation, skill.within_condition.inflation
    own = held_out_forecasts(cases, classifier, family_splits(cases), false_alarms)
    baselines = baselines_of(cases, declared, classifier)
    single = baselines["best_signal"]
    true, false = alarm_counts(own.overall, cases.positive)
    return Assessment(
        contest=contest(cases, own, baselines),
        skill=skill,
        scorecard=_trusted_card(scorecard(own, cases, *inflations)),
        baselines={
            name: _trusted_card(scorecard(each, cases, *inflations if name in _FITTED else ()))
            if each
            else None
            for name, each in baselines.items()
        },
        best_signals=single.signals if single else (None, None),
        unseen=_unseen(cases, classifier, inflations) if np.ptp(cases.condition) else None,
        alarms=_alarms(cases, own.alarms),
        signals_that_matter=_importances(cases, own.forecasters),
        calibration=_calibration(cases, own.risks),
        roc=_curve(np.r_[0, false / false[-1]], np.r_[0, true / true[-1]]),
        precision_recall=_curve(true / true[-1], true / (true + false)),
    )


def _curve(x: Floats, y: Floats) -> list[tuple[float, float]]:
    """Without the points inside a level stretch."""
    turns = np.ones(len(y), dtype=bool)
    turns[1:-1] = (x[2:] != x[:-2]) & (y[2:] != y[:-2])
    return list(zip(x[turns].round(4).tolist(), y[turns].round(4).tolist(), strict=True))


def _unseen(
    cases: Cases, classifier: Classifier, inflations: tuple[float, float]
) -> UnseenConditions:
    splits, strata = unseen_condition_splits(cases), cases.strata
    forecasts = held_out_forecasts(cases.pooled(), classifier, splits, strata=strata)
    areas = {}
    for index, name in enumerate(cases.condition_names):
        own = cases.condition == index
        area = float(auroc(forecasts.within[own], cases.positive[own], strata[own]))
        areas[name] = trusted(auroc_estimate(area, cases.only(own), strata[own], inflations[0]))
    rates = held_out_rates(cases, np.zeros_like(strata), splits)
    return UnseenConditions(
        _trusted_card(scorecard(forecasts, cases, *inflations)),
        trusted(brier_score(rates, cases)),
        areas,
    )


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
        lead_days=mean_interval(leads, 1.0, float(cases.days_left[cases.positive].max())),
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


def _importances(cases: Cases, forecasters: list[Forecaster]) -> list[Importance]:
    """A fold counts as using a feature that is among its 12 strongest."""
    by_fold = []
    for fitted in forecasters:
        parts = fitted.design(cases.features) * fitted.weights
        spread = parts.reshape(len(parts), len(cases.names), -1).sum(axis=2).std(axis=0)
        by_fold.append(spread * np.sign(fitted.weights.reshape(len(spread), -1).sum(axis=1)))
    effects, sizes = np.mean(by_fold, axis=0), np.abs(by_fold)
    used = (sizes > 0) & (sizes >= np.sort(sizes, axis=1)[:, -_MOST_IMPORTANT:][:, :1])
    return [
        Importance(*cases.names[int(column)], float(used[:, column].mean()), float(effects[column]))
        for column in np.argsort(-np.abs(effects))[:_MOST_IMPORTANT]
        if effects[column]
    ]
