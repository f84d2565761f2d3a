"""Intervals, tests and effect sizes. Every analysis in Longtown takes its statistics from here.

Intervals are at 95% and tests are two-sided. What the data cannot support is None, never NaN.
Anything sampled is seeded, so the same data give the same figures. benchmarks/coverage.py
measures how often the intervals cover and the verdicts err.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from statistics import NormalDist
from typing import Any

import numpy as np
from numpy.typing import NDArray

from longtown.errors import require_extra
from longtown.files.numbers import percent

Floats = NDArray[np.float64]
Sample = Sequence[float] | NDArray[Any]

ALPHA = 0.05
MAX_EXACT_ARRANGEMENTS = 20_000
SAMPLED_ARRANGEMENTS = 9_999
Z = NormalDist().inv_cdf(1 - ALPHA / 2)
FEWEST_UNITS = 3
WITHHELD = (
    f"An interval is withheld where it would mislead: with fewer than {FEWEST_UNITS} values, or "
    "with values that are nearly all tied, which give no measure of their spread."
)
_MANY_UNITS = 20
_ASSUMED_SKEW = 2.5  # An exponential distribution has 2.
_SKEW_BY_VARIATION = 6.0
_JACKKNIFE_GROUPS = 50


@dataclass(frozen=True)
class Estimate:
    """A value from `n` independent units, and its interval where one can be given."""

    value: float | None
    n: int
    low: float | None = None
    high: float | None = None

    def __format__(self, spec: str) -> str:
        """`f"{estimate:.2f}"` gives '0.40 [0.17, 0.69], n = 10'. "%" writes shares."""
        write = percent if spec == "%" else f"{{:{spec or '.3g'}}}".format
        if self.value is None:
            return f"undefined, n = {self.n}"
        if self.low is None or self.high is None:
            return f"{write(self.value)} (no interval), n = {self.n}"
        return f"{write(self.value)} [{write(self.low)}, {write(self.high)}], n = {self.n}"


@dataclass(frozen=True)
class SurvivalStep:
    time: float
    at_risk: int
    events: int
    survival: Estimate


@cache
def t_quantile(degrees_of_freedom: float, probability: float = 1 - ALPHA / 2) -> float:
    require_extra("lab", "scipy")
    from scipy.special import stdtrit

    return float(stdtrit(degrees_of_freedom, probability))


def wilson_interval(successes: float, n: float) -> Estimate:
    """A share with Wilson's interval, corrected for continuity: else it covers 83% of rare ones."""
    if n == 0:
        return Estimate(None, 0)

    def lowest(count: float) -> float:
        count = max(0.0, count - 0.5)
        margin = Z * math.sqrt(count * (1 - count / n) + Z**2 / 4)
        return (count + Z**2 / 2 - margin) / (n + Z**2) if count else 0.0

    return Estimate(successes / n, round(n), lowest(successes), 1 - lowest(n - successes))


def mean_interval(
    values: Iterable[float], least: float = -math.inf, most: float = math.inf
) -> Estimate:
    """A mean with Student's interval, widened for the skew that a small sample can hide.

    `least` and `most` are what a value can be. Values that are nearly all tied give no measure of
    their spread, so their interval is withheld unless both limits are known.
    """
    x = np.fromiter(values, dtype=float)
    n = len(x)
    if not n:
        return Estimate(None, 0)
    if (least, most) == (0, 1) and np.all((x == 0) | (x == 1)):
        return wilson_interval(float(x.sum()), n)
    mean, ordered = float(x.mean()), np.sort(x)
    distinct = 1 + int(np.sum(np.diff(ordered) > 1e-9 * max(1e-3, np.abs(x).max())))
    tied = distinct < (3 if n < _MANY_UNITS else 2)
    # Values that pile up, or reach one limit, may well jump to the other, as in a collapse.
    jumps = math.isfinite(most - least) and (tied or ordered[0] <= least or ordered[-1] >= most)
    if n < FEWEST_UNITS or (tied and not jumps):
        return Estimate(mean, n)
    scale = float(np.abs(x).max()) or 1.0  # Keeps cubes finite.
    below = scale * _margin(-x / scale, (mean - least) / scale, jumps)
    above = scale * _margin(x / scale, (most - mean) / scale, jumps)
    return Estimate(mean, n, max(least, mean - below), min(most, mean + above))


def _margin(x: Floats, room: float, jumps: bool) -> float:
    """How far above the mean of `x` the true mean may lie, when values can be `room` above it."""
    n, mean = len(x), float(x.mean())
    variance = float(np.mean((x - mean) ** 2))
    # Causal models sample many values and need no scipy. The series is within 0.5% from there on.
    t = t_quantile(n - 1) if n < _MANY_UNITS else Z + (Z**3 + Z) / (4 * (n - 2))
    error = math.sqrt(variance / (n - 1))
    by_limit = math.inf
    if math.isfinite(room):
        # A score bound, as Wilson's is: the sample is mixed with values at the limit.
        room = max(room, 0.0)
        half = Z**2 * (room**2 - variance) / 2
        root = math.sqrt(half**2 + (n + Z**2) * Z**2 * variance * room**2)
        by_limit = max(t * error, (half + root) / ((n + Z**2) * room)) if room else 0.0
    if jumps:
        return by_limit
    # The Cornish-Fisher term for Student's t. A sample that missed the tail looks too symmetric,
    # so skew is assumed, and more of it where amounts vary widely for their size.
    skew = _ASSUMED_SKEW + max(0.0, float(np.mean((x - mean) ** 3)) / variance**1.5)
    if x.min() >= 0:
        skew += _SKEW_BY_VARIATION * math.sqrt(variance) / mean
    return min(by_limit, error * (t + skew * (2 * t**2 + 1) / (6 * math.sqrt(n))))


def paired_difference(differences: Sequence[float], span: float, p: float | None) -> Estimate:
    """A mean difference, each at most `span`. If its test's `p` settles the sign, it keeps it."""
    found = mean_interval(differences, -span, span)
    if p is None or p > ALPHA or not (found.low or 0) < 0 < (found.high or 0):
        return found
    one_sign = min(differences) >= 0 or max(differences) <= 0
    nearest = (one_sign and mean_interval(map(abs, differences), 0.0).low) or 0.0
    if sum(differences) < 0:
        return replace(found, high=0.0 - nearest)
    return replace(found, low=nearest)


def jackknife_interval(
    units: Sequence[Any] | NDArray[Any],
    statistic: Callable[[Any], float | None],
    least: float = -math.inf,
    most: float = math.inf,
) -> Estimate:
    """Any statistic of the rows of `units`, with the interval of its jackknife pseudo-values.

    The interval is withheld if the statistic is None without some row. Many rows go in groups.
    """
    rows = np.asarray(units)
    n = len(rows)
    value = statistic(rows) if n else None
    if value is None or n < FEWEST_UNITS:
        return Estimate(value, n)
    groups = min(n, _JACKKNIFE_GROUPS)
    group_of = np.random.default_rng(0).permutation(n) % groups
    without = np.array([statistic(rows[group_of != group]) for group in range(groups)], dtype=float)
    if np.isnan(without).any():
        return Estimate(value, n)
    pseudo = value + (groups - 1) * (without.mean() - without)
    around = mean_interval(pseudo)
    if around.low is None or around.high is None:
        return Estimate(value, n)
    # A rate has an amount's long tail, though its pseudo-values may dip below zero.
    high = mean_interval(pseudo.clip(0)).high if (least, most) == (0, math.inf) else None
    return Estimate(value, n, max(least, around.low), min(most, max(around.high, high or least)))


def positive_mean_p(values: Sample) -> float:
    """Student's one-sided p for a mean above zero. It is 1 for a single value."""
    require_extra("lab", "scipy")
    from scipy.special import stdtr

    x = np.asarray(values, dtype=float)
    if len(x) < 2 or x.mean() <= 1e-9:
        return 1.0
    error = float(x.std(ddof=1)) / math.sqrt(len(x))
    return float(stdtr(len(x) - 1, -x.mean() / error)) if error else 0.0


def permutation_p(observed: float, under_null: NDArray[Any]) -> float:
    """The share of arrangements at least as large as the observed one, which counts as one."""
    as_large = int(np.sum(under_null >= observed - 1e-9 * abs(observed)))
    return (as_large + 1) / (len(under_null) + 1)


def smallest_sign_flip_p(pairs: int) -> float:
    """The smallest p that `sign_flip_p` can give: above 0.05 with fewer than 6 pairs."""
    if pairs > math.log2(MAX_EXACT_ARRANGEMENTS):
        return 1 / (SAMPLED_ARRANGEMENTS + 1)
    return min(1.0, 2 / 2.0**pairs)


@lru_cache(maxsize=4)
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


@cache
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
    """Pearson's correlation, or Spearman's `by_rank`, with Fisher's interval from four pairs on.

    That is too narrow for Pearson's on skewed values, so it is widened to hold the jackknife's.
    """
    pairs = np.array([x, y], dtype=float)
    n = pairs.shape[1]
    if n < 2 or not np.ptp(pairs, axis=1).all():
        return Estimate(None, n)
    r = float(np.asarray(np.corrcoef(ranks(pairs) if by_rank else pairs))[0, 1])
    if n < 4 or abs(r) > 1 - 1e-12:
        return Estimate(r, n)
    margin = Z * math.sqrt((1 + r**2 / 2 if by_rank else 1) / (n - 3))
    low, high = math.atanh(r) - margin, math.atanh(r) + margin
    if not by_rank:
        wide = jackknife_interval(pairs.T, _fishers_z)
        if wide.low is None or wide.high is None:
            return Estimate(r, n)
        low, high = min(low, wide.low), max(high, wide.high)
    return Estimate(r, n, math.tanh(low), math.tanh(high))


def _fishers_z(pairs: Floats) -> float | None:
    x, y = (pairs - pairs.mean(axis=0)).T
    product, scale = float(x @ y), math.sqrt((x @ x) * (y @ y))
    return math.atanh(product / scale) if abs(product) < scale else None
