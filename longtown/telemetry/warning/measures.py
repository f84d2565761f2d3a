"""How well scores rank, and how well risks are calibrated, with intervals."""

import numpy as np
from sklearn.metrics import average_precision_score

from longtown.telemetry.statistics import Estimate, Floats, Z, ranks, t_quantile, wilson_interval
from longtown.telemetry.warning.cases import Booleans, Cases, Integers

_CANDIDATES = np.linspace(0, 1, 2001)


def ordered_pairs(scores: Floats, labels: Booleans, strata: Integers) -> tuple[Floats, Floats]:
    """Of the (positive, negative) pairs inside each stratum: how many are in order, and how many in
    all. A tie is half in order. Leading axes are labellings.
    """
    right, pairs = np.zeros(labels.shape[:-1]), np.zeros(labels.shape[:-1])
    for stratum in np.unique(strata):
        inside = strata == stratum
        positive = labels[..., inside]
        positives = positive.sum(axis=-1)
        right += (ranks(scores[..., inside].round(9)) * positive).sum(-1) - positives * (
            positives + 1
        ) / 2
        pairs += positives * (inside.sum() - positives)
    return right, pairs


def auroc(scores: Floats, labels: Booleans, strata: Integers | None = None) -> Floats:
    """The chance that a positive case outranks a negative one in its stratum; NaN with no pair."""
    everyone = np.zeros(labels.shape[-1], dtype=np.int64)
    right, pairs = ordered_pairs(scores, labels, everyone if strata is None else strata)
    return np.where(pairs > 0, right / np.maximum(pairs, 1), np.nan)


def auroc_variance(area: Floats, cases: Cases, strata: Integers) -> Floats:
    """Newcombe's variance of an AUROC whose true value is `area`, with the world as the unit."""
    weighted, weights = np.zeros(area.shape), 0
    for stratum in np.unique(strata):
        inside = strata == stratum
        m, n = (
            len(np.unique(cases.world[inside & side])) for side in (cases.positive, ~cases.positive)
        )
        overlap = ((m + n) / 2 - 1) * ((1 - area) / (2 - area) + area / (1 + area))
        weighted += m * n * area * (1 - area) * (1 + overlap)
        weights += m * n
    return weighted / max(weights, 1) ** 2


def auroc_estimate(area: float, cases: Cases, strata: Integers, inflation: float = 1.0) -> Estimate:
    """An AUROC with a score interval, whose variance is multiplied by `inflation`."""
    if np.isnan(area):
        return Estimate(None, cases.worlds)
    variance = inflation * auroc_variance(_CANDIDATES, cases, strata)
    plausible = _CANDIDATES[(area - _CANDIDATES) ** 2 <= Z**2 * variance]
    low, high = plausible.min(initial=area), plausible.max(initial=area)
    return Estimate(area, cases.worlds, float(low), float(high))


def average_precision(scores: Floats, cases: Cases, inflation: float = 1.0) -> Estimate:
    """Average precision, with a score interval on the number of collapsed worlds."""
    value = float(average_precision_score(cases.positive, scores.round(9)))
    size = max(1, int(cases.collapsed_worlds / inflation))
    band = wilson_interval(value * size, size)
    return Estimate(value, cases.worlds, band.low, band.high)


def brier_score(risks: Floats, cases: Cases, inflation: float = 1.0) -> Estimate:
    """The mean squared error of the risks, with an interval that takes the family as the unit."""
    errors = (risks - cases.positive) ** 2
    value = float(errors.mean())
    by_family = np.bincount(cases.family, errors - value)
    families = len(by_family)
    variance = inflation * families / (families - 1) * (by_family**2).sum() / len(errors) ** 2
    margin = t_quantile(families - 1) * float(np.sqrt(variance))
    return Estimate(value, cases.worlds, max(0.0, value - margin), min(1.0, value + margin))
