"""Intervals, tests and effect sizes. Every analysis in Longtown takes its statistics from here.

Intervals are at 95% and tests are two-sided. What the data cannot support is None, never NaN.
Anything sampled is seeded, so the same data give the same figures.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from statistics import NormalDist
from typing import Any

import numpy as np
from numpy.typing import NDArray

from longtown.errors import require_extra

Floats = NDArray[np.float64]
Sample = Sequence[float] | NDArray[Any]

ALPHA = 0.05
MAX_EXACT_ARRANGEMENTS = 20_000
SAMPLED_ARRANGEMENTS = 9_999
Z = NormalDist().inv_cdf(1 - ALPHA / 2)


@dataclass(frozen=True)
class Estimate:
    """A value from `n` independent units, and its interval where one can be given."""

    value: float | None
    n: int
    low: float | None = None
    high: float | None = None

    def __format__(self, spec: str) -> str:
        """`f"{estimate:.2f}"` gives '0.40 [0.17, 0.69], n = 10'."""
        spec = spec or ".3g"
        if self.value is None:
            return f"undefined, n = {self.n}"
        if self.low is None or self.high is None:
            return f"{self.value:{spec}} (no interval), n = {self.n}"
        return f"{self.value:{spec}} [{self.low:{spec}}, {self.high:{spec}}], n = {self.n}"


@dataclass(frozen=True)
class SurvivalStep:
    time: float
    at_risk: int
    events: int
    survival: Estimate


def t_quantile(degrees_of_freedom: float, probability: float = 1 - ALPHA / 2) -> float:
    require_extra("lab", "scipy")
    from scipy.special import stdtrit

    return float(stdtrit(degrees_of_freedom, probability))


def wilson_interval(successes: float, n: int) -> Estimate:
    """A share with Wilson's score interval."""
    if n == 0:
        return Estimate(None, 0)
    share = successes / n
    centre = (successes + Z**2 / 2) / (n + Z**2)
    margin = Z * math.sqrt(n * share * (1 - share) + Z**2 / 4) / (n + Z**2)
    low = 0.0 if successes == 0 else centre - margin
    return Estimate(share, n, low, 1.0 if successes == n else centre + margin)


def t_interval(values: Sample) -> Estimate:
    """A mean with Student's interval, which needs two values."""
    x = np.asarray(values, dtype=float)
    if len(x) < 2:
        return Estimate(float(x[0]) if len(x) else None, len(x))
    mean = float(x.mean())
    margin = t_quantile(len(x) - 1) * float(x.std(ddof=1)) / math.sqrt(len(x))
    return Estimate(mean, len(x), mean - margin, mean + margin)


def bounded_mean(values: Iterable[float], least: float, most: float = math.inf) -> Estimate:
    """A mean with Student's interval, cut to what is possible.

    Values that all agree get no interval: they give no measure of their spread.
    """
    mean = t_interval(list(values))
    if mean.low is None or mean.high is None or math.isclose(mean.low, mean.high):
        return Estimate(mean.value, mean.n)
    return replace(mean, low=max(least, mean.low), high=min(most, mean.high))


def bootstrap_interval(
    units: Sequence[Any] | NDArray[Any],
    statistic: Callable[[Any], Any] = np.mean,
    *,
    resamples: int = 2000,
    seed: int = 0,
) -> Estimate:
    """Any statistic with a percentile interval, from resampling the rows of `units`.

    The percentiles are widened for small samples (Hesterberg's expanded interval). Resamples for
    which the statistic is None or NaN are skipped.
    """
    rows = np.asarray(units)
    n = len(rows)
    value = statistic(rows) if n else None
    if value is None or math.isnan(value):
        return Estimate(None, n)
    if n < 3:
        return Estimate(float(value), n)
    random = np.random.default_rng(seed)
    draws = np.array([statistic(rows[random.integers(n, size=n)]) for _ in range(resamples)], float)
    tail = NormalDist().cdf(-math.sqrt(n / (n - 1)) * t_quantile(n - 1))
    low, high = np.nanquantile(draws, [tail, 1 - tail])
    return Estimate(float(value), n, float(low), float(high))


def permutation_p(observed: float, under_null: NDArray[Any]) -> float:
    """The share of arrangements at least as large as the observed one, which counts as one."""
    as_large = int(np.sum(under_null >= observed - 1e-9 * abs(observed)))
    return (as_large + 1) / (len(under_null) + 1)


def smallest_sign_flip_p(pairs: int) -> float:
    """The smallest p that `sign_flip_p` can give: above 0.05 with fewer than 6 pairs."""
    if pairs > math.log2(MAX_EXACT_ARRANGEMENTS):
        return 1 / (SAMPLED_ARRANGEMENTS + 1)
    return min(1.0, 2 / 2.0**pairs)


def sign_flips(pairs: int) -> Floats:
    """Every arrangement of signs up to 14 pairs, and a sample beyond. The first flips none."""
    if 2**pairs <= MAX_EXACT_ARRANGEMENTS:
        flipped = (np.arange(2**pairs)[:, None] >> np.arange(pairs)) & 1
    else:
        shape = (SAMPLED_ARRANGEMENTS + 1, pairs)
        flipped = np.random.default_rng(0).integers(2, size=shape)
        flipped[0] = 0
    return 1.0 - 2.0 * flipped


def sign_flip_p(differences: Sample) -> float:
    """The p for paired differences centring on zero."""
    d = np.asarray(differences, dtype=float)
    sums = np.abs(sign_flips(len(d)) @ d)
    return float(np.mean(sums >= sums[0] - 1e-9 * np.abs(d).sum()))


def fisher_greater(successes_a: int, successes_b: int, n: int) -> float:
    """Fisher's one-sided p for the first of two shares, each out of n, being the greater."""
    total = successes_a + successes_b
    as_uneven = range(successes_a, min(n, total) + 1)
    return sum(math.comb(n, a) * math.comb(n, total - a) for a in as_uneven) / math.comb(
        2 * n, total
    )


def share_difference(successes_a: int, n_a: int, successes_b: int, n_b: int) -> Estimate:
    """One independent share minus another, with Newcombe's interval."""
    a, b = wilson_interval(successes_a, n_a), wilson_interval(successes_b, n_b)
    if a.low is None or a.high is None or b.low is None or b.high is None:
        return Estimate(None, n_a + n_b)
    share_a, share_b = successes_a / n_a, successes_b / n_b
    gap = share_a - share_b
    below = math.hypot(share_a - a.low, b.high - share_b)
    above = math.hypot(a.high - share_a, share_b - b.low)
    return Estimate(gap, n_a + n_b, gap - below, gap + above)


def paired_effect_size(differences: Sample) -> float | None:
    """The mean paired difference in standard deviations of the differences, with Hedges' factor."""
    d = np.asarray(differences, dtype=float)
    if len(d) < 3 or d.std(ddof=1) <= 1e-12 * abs(d.mean()):
        return None
    return float(d.mean() / d.std(ddof=1)) * (1 - 3 / (4 * (len(d) - 1) - 1))


def holm(p_values: Sequence[float]) -> list[float]:
    """Holm's adjusted p values, in the order given."""
    adjusted = [0.0] * len(p_values)
    floor = 0.0
    for rank, index in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        floor = adjusted[index] = max(floor, min(1.0, (len(p_values) - rank) * p_values[index]))
    return adjusted


def kaplan_meier(times: Sample, happened: Sequence[bool]) -> list[SurvivalStep]:
    """Survival at time 0 and at each time given. Where `happened` is false, the unit is censored.

    The interval is Wilson's at the sample size that Greenwood's variance implies, so that it keeps
    its width when none or all have collapsed.
    """
    when, fell = np.asarray(times, dtype=float), np.asarray(happened, dtype=bool)
    steps = []
    survival, greenwood, effective_n = 1.0, 0.0, float(len(when))
    for time in sorted({0.0, *when.tolist()}) if len(when) else []:
        at_risk, events = int(np.sum(when >= time)), int(np.sum(fell & (when == time)))
        survival *= 1 - events / at_risk
        if survival == 1:
            effective_n = at_risk
        elif survival > 0:
            greenwood += events / (at_risk * (at_risk - events))
            effective_n = (1 - survival) / (survival * greenwood)
        size = max(1, round(effective_n))
        band = wilson_interval(survival * size, size)
        estimate = Estimate(survival, len(when), band.low, band.high)
        steps.append(SurvivalStep(time, at_risk, events, estimate))
    return steps


def ranks(values: NDArray[Any]) -> Floats:
    """Ranks from 1 along the last axis; ties share their mean rank."""
    require_extra("lab", "scipy")
    from scipy.stats import rankdata

    ranked: Floats = rankdata(values, axis=-1)
    return ranked


def area_under_roc(scores: Floats, positive: NDArray[np.bool_]) -> float | None:
    """The chance that a positive case outranks a negative one. A tie counts as half."""
    m, n = int(positive.sum()), int((~positive).sum())
    return float(ranks(scores)[positive].sum() - m * (m + 1) / 2) / (m * n) if m and n else None


def cohens_kappa(a: NDArray[Any], b: NDArray[Any]) -> float | None:
    """How far two raters agree beyond chance. None if both always give one and the same label."""
    chance = sum(float(np.mean(a == each) * np.mean(b == each)) for each in np.unique(a))
    return (float(np.mean(a == b)) - chance) / (1 - chance) if len(a) and chance < 1 else None


def correlation(x: Sample, y: Sample, *, by_rank: bool = False) -> Estimate:
    """Pearson's correlation, or Spearman's `by_rank`, with Fisher's interval from four pairs on."""
    pairs = np.array([x, y], dtype=float)
    n = pairs.shape[1]
    if n < 2 or not np.ptp(pairs, axis=1).all():
        return Estimate(None, n)
    r = float(np.asarray(np.corrcoef(ranks(pairs) if by_rank else pairs))[0, 1])
    if n < 4 or abs(r) > 1 - 1e-12:
        return Estimate(r, n)
    margin = Z * math.sqrt((1 + r**2 / 2 if by_rank else 1) / (n - 3))
    return Estimate(r, n, math.tanh(math.atanh(r) - margin), math.tanh(math.atanh(r) + margin))
