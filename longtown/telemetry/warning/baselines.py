"""The simple forecasts that a warning has to beat, and the paired test against the best of them."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from longtown.telemetry.statistics import Estimate, Floats
from longtown.telemetry.warning.cases import Cases, Integers
from longtown.telemetry.warning.classifiers import CLASSIFIERS, Classifier
from longtown.telemetry.warning.forecaster import (
    Forecasts,
    Split,
    family_splits,
    held_out_forecasts,
)
from longtown.telemetry.warning.history import SUMMARIES
from longtown.telemetry.warning.scores import auroc, family_interval

# A gain in Brier score varies with the training too, which the held-out cases cannot show.
REFIT_INFLATION = 1.5
BASELINE_LABELS = {
    "base_rate": "base rate",
    "best_signal": "best single signal",
    "condition": "condition alone",
    "day": "the day alone",
}


@dataclass(frozen=True)
class Baseline(Forecasts):
    """`signals` are those that most folds chose: among all worlds, and within condition."""

    signals: tuple[str | None, str | None] = (None, None)


@dataclass(frozen=True)
class Comparison:
    """The forecast beside the best baseline on the same cases. A positive `gain` favours it."""

    baseline: str
    signal: str | None
    forecast_score: float
    baseline_score: float
    gain: Estimate

    @property
    def is_won(self) -> bool:
        return self.gain.low is not None and self.gain.low > 0


@dataclass(frozen=True)
class Contest:
    """Overall it compares Brier scores, and within condition AUROCs, if any pair allows it."""

    overall: Comparison
    within_condition: Comparison | None

    @property
    def is_won(self) -> bool:
        within = self.within_condition
        return self.overall.is_won and within is not None and within.is_won


def baselines_of(
    cases: Cases, declared: Cases, classifier: Classifier
) -> dict[str, Baseline | None]:
    """Each baseline's held-out forecasts, or None where the data lack what it needs.

    `declared` holds the same cases, with the features of the signals that the scenario names.
    """
    splits, ties = family_splits(cases), np.zeros(len(cases.day))
    found: dict[str, Baseline | None] = {
        "base_rate": Baseline(held_out_rates(cases, ties.astype(int), splits), ties, ties),
        "best_signal": _best_signal(cases, classifier.single_signal),
    }
    for signal in dict(declared.names):
        values = declared.features[:, declared.names.index((signal, "level"))]
        found[signal] = None if np.isnan(values).all() else _one_number(cases, values)
    found["condition"] = None
    if len(cases.condition_names) > 1:
        rates = held_out_rates(cases, cases.condition, splits)
        found["condition"] = Baseline(rates, rates, ties, uses_strata=True)
    if np.ptp(cases.day):
        found["day"] = _one_number(cases, cases.day.astype(float))
    return found


def _best_signal(cases: Cases, single: Classifier) -> Baseline:
    """The signal that best tells conditions apart is seldom the best inside them: choose twice."""
    splits = family_splits(cases)
    overall = held_out_forecasts(cases.pooled(days=True), single, splits)
    within = held_out_forecasts(cases, single, splits) if np.ptp(cases.strata) else overall
    names = []
    for held_out in (overall, within):
        by_signal = np.array([fitted.weights for fitted in held_out.forecasters])
        used = by_signal.reshape(len(splits), len(cases.names) // len(SUMMARIES), -1).any(axis=2)
        names.append(list(dict(cases.names))[used.sum(axis=0).argmax()] if used.any() else None)
    return Baseline(overall.risks, overall.overall, within.within, signals=(names[0], names[1]))


def _one_number(cases: Cases, values: Floats) -> Baseline:
    """Ranks by the number itself, in whichever direction suits it, so as never to flatter us."""
    known = np.where(np.isnan(values), np.nanmean(values), values)
    # A number may point one way between conditions, and the other way within them.
    overall, within = (
        -known if auroc(known, cases.positive, strata) < 0.5 else known
        for strata in (None, cases.strata)
    )
    alone = replace(cases.pooled(days=True), features=values[:, None])
    single = CLASSIFIERS["logistic"].single_signal
    return Baseline(
        held_out_forecasts(alone, single, family_splits(cases, 1)).risks, overall, within
    )


def held_out_rates(cases: Cases, kind: Integers, splits: list[Split]) -> Floats:
    """How often cases of the same kind collapsed on the training sides."""
    total, times = np.zeros(len(kind)), np.zeros(len(kind))
    for training, held in splits:
        seen = np.bincount(kind[training], minlength=kind.max() + 1)
        positive = np.bincount(kind[training], cases.positive[training], minlength=len(seen))
        total[held] += ((positive + cases.positive[training].mean()) / (seen + 1))[kind[held]]
        times += held
    return np.where(times, total / np.maximum(times, 1), 0.5)


def contest(cases: Cases, own: Forecasts, baselines: Mapping[str, Baseline | None]) -> Contest:
    """The best baseline is picked on the held-out cases themselves, which favours it."""
    rivals = {name: baseline for name, baseline in baselines.items() if baseline}
    errors = {name: (rival.risks - cases.positive) ** 2 for name, rival in rivals.items()}
    own_errors = (own.risks - cases.positive) ** 2
    best = min(errors, key=lambda name: errors[name].mean())
    overall = Comparison(
        best,
        rivals[best].signals[0],
        float(own_errors.mean()),
        float(errors[best].mean()),
        family_interval(
            errors[best] - own_errors, np.ones(len(own_errors)), cases, REFIT_INFLATION
        ),
    )
    own_right, pairs = _placements(own.within, cases)
    if not pairs.any():
        return Contest(overall, None)
    right = {name: _placements(rival.within, cases)[0] for name, rival in rivals.items()}
    best = max(right, key=lambda name: right[name].sum())
    within = Comparison(
        best,
        rivals[best].signals[1],
        float(own_right.sum() / pairs.sum()),
        float(right[best].sum() / pairs.sum()),
        # Each pair is counted at both of its cases, and moves with either: DeLong's variance.
        family_interval(own_right - right[best], pairs, cases, inflation=4.0),
    )
    return Contest(overall, within)


def _placements(scores: Floats, cases: Cases) -> tuple[Floats, Floats]:
    """For each case: how many of its pairs inside its stratum are in order, and their number."""
    right, pairs = np.zeros((2, len(scores)))
    strata, scores = cases.strata, scores.round(9)
    for stratum in np.unique(strata):
        collapsed, standing = ((strata == stratum) & s for s in (cases.positive, ~cases.positive))
        for side, other, sign in ((collapsed, standing, 1), (standing, collapsed, -1)):
            others, own = np.sort(sign * scores[other]), sign * scores[side]
            right[side] = (others.searchsorted(own) + others.searchsorted(own, "right")) / 2
            pairs[side] = len(others)
    return right, pairs
