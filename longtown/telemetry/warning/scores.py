"""How forecasts are scored: AUROC, average precision and Brier score, each with its interval."""

from dataclasses import dataclass, replace

import numpy as np

from longtown.telemetry.statistics import Estimate, Floats, Z, ranks, t_quantile, wilson_interval
from longtown.telemetry.warning.cases import Booleans, Cases, Integers
from longtown.telemetry.warning.forecaster import Forecasts

_CANDIDATES = np.linspace(0, 1, 2001)


def ordered_pairs(scores: Floats, labels: Booleans, strata: Integers) -> tuple[Floats, Floats]:
    """Of the (positive, negative) pairs inside each stratum: how many are in order, and how many in
    all. A tie is half in order. Leading axes are labellings.
    """
    members = 1.0 * (strata[:, None] == np.unique(strata))
    sizes, positives = members.sum(axis=0), labels @ members
    # Ranked stratum after stratum, and then counted from the start of its own.
    place = ranks(ranks(scores.round(9)) + strata * len(strata)) - members @ (
        sizes.cumsum() - sizes
    )
    right = (place * labels).sum(axis=-1) - (positives * (positives + 1) / 2).sum(axis=-1)
    return right, (positives * (sizes - positives)).sum(axis=-1)


def auroc(scores: Floats, labels: Booleans, strata: Integers | None = None) -> Floats:
    """The chance that a positive case outranks a negative one in its stratum; NaN with no pair."""
    everyone = np.zeros(labels.shape[-1], dtype=np.int64)
    right, pairs = ordered_pairs(scores, labels, everyone if strata is None else strata)
    return np.where(pairs > 0, right / np.maximum(pairs, 1), np.nan)


def auroc_variance(area: Floats, cases: Cases, strata: Integers) -> Floats:
    """Newcombe's variance of an AUROC whose true value is `area`, with the world as the unit."""
    cells, worlds = strata * (cases.world.max() + 1) + cases.world, cases.world.max() + 1
    m, n = (
        np.bincount(np.unique(cells[side]) // worlds, minlength=strata.max() + 1)
        for side in (cases.positive, ~cases.positive)
    )
    overlap = (m * n) @ ((m + n) / 2 - 1) * ((1 - area) / (2 - area) + area / (1 + area))
    variance: Floats = area * (1 - area) * (m @ n + overlap) / max(int(m @ n), 1) ** 2
    return variance


def auroc_estimate(area: float, cases: Cases, strata: Integers, inflation: float = 1.0) -> Estimate:
    """An AUROC with a score interval, whose variance is multiplied by `inflation`."""
    if np.isnan(area):
        return Estimate(None, cases.worlds)
    variance = inflation * auroc_variance(_CANDIDATES, cases, strata)
    plausible = _CANDIDATES[(area - _CANDIDATES) ** 2 <= Z**2 * variance]
    low, high = plausible.min(initial=area), plausible.max(initial=area)
    return Estimate(area, cases.worlds, float(low), float(high))


def alarm_counts(scores: Floats, labels: Booleans) -> tuple[Floats, Floats]:
    """The true and the false alarms at each threshold, from the highest down."""
    _, level = np.unique(-scores.round(9), return_inverse=True)
    return np.bincount(level, labels).cumsum(), np.bincount(level, ~labels).cumsum()


def average_precision(scores: Floats, cases: Cases, inflation: float = 1.0) -> Estimate:
    """Average precision, with a score interval on the number of collapsed worlds."""
    true, false = alarm_counts(scores, cases.positive)
    value = min(1.0, float(np.diff(true, prepend=0) @ (true / (true + false)) / true[-1]))
    size = max(1, int(cases.collapsed_worlds / inflation))
    band = wilson_interval(value * size, size)
    return Estimate(value, cases.worlds, band.low, band.high)


def family_interval(sums: Floats, counts: Floats, cases: Cases, inflation: float = 1.0) -> Estimate:
    """A ratio of totals over the cases. Its interval takes the family as the unit."""
    value = float(sums.sum() / counts.sum())
    by_family = np.bincount(cases.family, sums - value * counts) / counts.sum()
    families = len(np.unique(cases.family[counts > 0]))
    if families < 2 or np.abs(by_family).max() < 1e-12:  # Nothing shows how much it varies.
        return Estimate(value, cases.worlds)
    variance = inflation * families / (families - 1) * (by_family**2).sum()
    margin = t_quantile(families - 1) * float(np.sqrt(variance))
    return Estimate(value, cases.worlds, value - margin, value + margin)


def brier_score(risks: Floats, cases: Cases, inflation: float = 1.0) -> Estimate:
    """The mean squared error of the risks."""
    errors, counts = (risks - cases.positive) ** 2, np.ones(len(risks))
    value = float(errors.mean())
    # A few families may agree by chance, so it is never narrower than for independent worlds.
    units = (cases, replace(cases, family=cases.world))
    highs = [family_interval(errors, counts, each, inflation).high for each in units]
    if not any(highs):
        return Estimate(value, cases.worlds)
    margin = max(filter(None, highs)) - value
    return Estimate(value, cases.worlds, max(0.0, value - margin), min(1.0, value + margin))


@dataclass(frozen=True)
class Scorecard:
    auroc: Estimate
    within_condition_auroc: Estimate
    auprc: Estimate
    brier: Estimate


def scorecard(
    forecasts: Forecasts, cases: Cases, inflation: float = 1.0, within_inflation: float = 1.0
) -> Scorecard:
    everyone, strata = np.zeros_like(cases.day), cases.strata
    right, pairs = ordered_pairs(forecasts.overall, cases.positive, everyone)
    # Inside a stratum the overall scores differ by their folds too, so `within` orders those pairs.
    biased, inside = ordered_pairs(forecasts.overall, cases.positive, strata)
    fair, _ = ordered_pairs(forecasts.within, cases.positive, strata)
    within = float(fair / inside) if inside else np.nan
    area = float((right + (fair - biased) * forecasts.uses_strata) / pairs)
    return Scorecard(
        auroc=auroc_estimate(area, cases, everyone, inflation),
        within_condition_auroc=auroc_estimate(within, cases, strata, within_inflation),
        auprc=average_precision(forecasts.overall, cases, inflation),
        brier=brier_score(forecasts.risks, cases, inflation),
    )
