"""How well a classifier forecasts: beside simple baselines, and against refits on shuffled fates.

Worlds that share a seed tend to share a fate. Shuffling them one by one would make chance look
steadier than it is, so whole families trade fates.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from sklearn.metrics import average_precision_score

from longtown.telemetry.statistics import (
    ALPHA,
    Estimate,
    Floats,
    Z,
    permutation_p,
    ranks,
    t_quantile,
    wilson_interval,
)
from longtown.telemetry.warning.cases import Booleans, Cases, Integers
from longtown.telemetry.warning.classifiers import (
    Classifier,
    classifier_for,
    held_out_folds,
    held_out_forecasts,
    held_out_scores,
)

_CANDIDATES = np.linspace(0, 1, 2001)
BASELINE_LABELS = {"base_rate": "base rate", "condition": "condition alone", "day": "the day alone"}
Verdict = Literal["skill", "between conditions only", "no evidence"]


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


@dataclass(frozen=True)
class Scorecard:
    auroc: Estimate
    within_condition_auroc: Estimate
    auprc: Estimate
    brier: Estimate


def baselines(cases: Cases, baseline_cases: Cases) -> dict[str, Scorecard | None]:
    """Each baseline's scorecard, or None where the data lack what it needs.

    `baseline_cases` holds the same cases, with the features of the signals that are baselines.
    """
    everyone = np.zeros_like(cases.condition)
    cards: dict[str, Scorecard | None] = {
        "base_rate": _scorecard(cases, np.zeros(len(everyone)), _held_out_rates(cases, everyone))
    }
    for signal in dict(baseline_cases.names):
        values = baseline_cases.features[:, baseline_cases.names.index((signal, "level"))]
        cards[signal] = None if np.isnan(values).all() else _one_number(cases, values)
    cards["condition"] = _condition_only(cases) if len(cases.condition_names) > 1 else None
    if np.ptp(cases.day):
        cards["day"] = _one_number(cases, cases.day.astype(float))
    return cards


def _scorecard(cases: Cases, scores: Floats, risks: Floats) -> Scorecard:
    def ranked(strata: Integers) -> Estimate:
        area = float(auroc(scores, cases.positive, strata))
        # A number may point one way between conditions, and the other way within them.
        return auroc_estimate(max(area, 1 - area), cases, strata)

    return Scorecard(
        auroc=ranked(np.zeros_like(cases.condition)),
        within_condition_auroc=ranked(cases.condition),
        auprc=average_precision(scores, cases),
        brier=brier_score(risks, cases),
    )


def _one_number(cases: Cases, values: Floats) -> Scorecard:
    """Ranks by the number itself, in whichever direction suits it, so as never to flatter us."""
    scores = np.where(np.isnan(values), np.nanmean(values), values)
    if auroc(scores, cases.positive) < 0.5:
        scores = -scores
    risks, _ = held_out_forecasts(
        values[:, None], cases.positive, cases.family, classifier_for(cases), false_alarms=0.1
    )
    return _scorecard(cases, scores, risks)


def _held_out_rates(cases: Cases, kind: Integers) -> Floats:
    """How often cases of the same kind collapsed in the training folds, over all repeats."""
    total, times = np.zeros(len(kind)), np.zeros(len(kind))
    for held in held_out_folds(cases.family):
        seen = np.bincount(kind[~held], minlength=kind.max() + 1)
        positive = np.bincount(kind[~held], cases.positive[~held], minlength=kind.max() + 1)
        total[held] += ((positive + cases.positive[~held].mean()) / (seen + 1))[kind[held]]
        times += held
    return total / times


def _condition_only(cases: Cases) -> Scorecard:
    rates = _held_out_rates(cases, cases.condition)
    everyone = np.zeros_like(cases.condition)
    right, pairs = ordered_pairs(rates, cases.positive, everyone)
    # Two worlds of one condition are a tie. Their held-out rates differ only by their folds.
    right_within, pairs_within = ordered_pairs(rates, cases.positive, cases.condition)
    area = float((right - right_within + pairs_within / 2) / pairs)
    by_condition = np.bincount(cases.condition, rates) / np.bincount(cases.condition)
    return Scorecard(
        auroc=auroc_estimate(area, cases, everyone, inflation=2.0),
        within_condition_auroc=Estimate(0.5 if pairs_within else None, cases.worlds),
        auprc=average_precision(by_condition[cases.condition], cases),
        brier=brier_score(rates, cases),
    )


@dataclass(frozen=True)
class TestedAuroc:
    """`inflation` is how much more this AUROC varies by chance than one of fixed scores would."""

    estimate: Estimate
    p: float | None
    inflation: float


@dataclass(frozen=True)
class Skill:
    scores: Floats
    overall: TestedAuroc
    within_condition: TestedAuroc

    @property
    def verdict(self) -> Verdict:
        """Skill is claimed only if both tests pass: naming the condition is no forecast."""
        overall, within = (
            test.p is not None and test.p <= ALPHA for test in (self.overall, self.within_condition)
        )
        if not overall:
            return "no evidence"
        return "skill" if within else "between conditions only"


def least_inflation(cases: Cases) -> float:
    """Shuffles cannot show a real signal being found in some folds and missed in others.

    This floor allows for that. It was set on pilot simulations, apart from the benchmark's.
    """
    return 3.0 if cases.are_few else 2.0


def measure_skill(cases: Cases, classifier: Classifier, permutations: int) -> Skill:
    one_condition = len(cases.condition_names) == 1
    nulls = [
        shuffled_fates(cases, permutations, within_condition=within)
        for within in ([False] if one_condition else [False, True])
    ]
    labellings = np.concatenate([cases.positive[None], *nulls])
    scores = held_out_scores(cases.features, labellings, cases.family, classifier)

    def tested(first_null: int, strata: Integers) -> TestedAuroc:
        rows = np.r_[0, first_null : first_null + permutations]
        areas = auroc(scores[rows], labellings[rows], strata)
        observed, by_chance = float(areas[0]), areas[1:]
        if np.isnan(observed):
            return TestedAuroc(Estimate(None, cases.worlds), None, 1.0)
        if_fixed = float(auroc_variance(np.array(0.5), cases, strata))
        inflation = max(least_inflation(cases), float(by_chance.var(ddof=1)) / if_fixed)
        estimate = auroc_estimate(observed, cases, strata, inflation)
        return TestedAuroc(estimate, permutation_p(observed, by_chance), inflation)

    overall = tested(1, np.zeros_like(cases.condition))
    within = overall if one_condition else tested(1 + permutations, cases.condition)
    return Skill(scores[0], overall, within)


def shuffled_fates(cases: Cases, count: int, *, within_condition: bool) -> Booleans:
    """`count` labellings. A fate never moves to another day, nor (if asked) another condition."""
    random = np.random.default_rng(int(within_condition))
    families = int(cases.family.max()) + 1
    donors = random.permuted(np.tile(np.arange(families), (count, 1)), axis=1)
    kind = cases.day * (len(cases.condition_names) + 1) + cases.condition * within_condition
    cell = kind * families + cases.family
    fates = _shuffled_inside(cell, cases, count, random)
    slot = kind * len(cell) + _occurrence(cell)
    shuffled = np.empty_like(fates)
    for one in np.unique(slot):
        members = np.flatnonzero(slot == one)
        case_of = np.full(families, -1)
        case_of[cases.family[members]] = members
        donor = donors[:, cases.family[members]]
        # A donor family may have no such case. Following the cycle on still gives a fair shuffle.
        while (absent := case_of[donor] < 0).any():
            donor = np.where(absent, np.take_along_axis(donors, donor, axis=1), donor)
        shuffled[:, members] = np.take_along_axis(fates, case_of[donor], axis=1)
    return shuffled


def _shuffled_inside(
    cell: Integers, cases: Cases, count: int, random: np.random.Generator
) -> Booleans:
    luck = random.random((count, int(cases.world.max()) + 1))[:, cases.world]
    fates = np.empty(luck.shape, dtype=bool)
    fates[:, np.argsort(cell, kind="stable")] = cases.positive[np.argsort(cell + luck, axis=1)]
    return fates


def _occurrence(cell: Integers) -> Integers:
    """0 for the first case in each cell, 1 for the second, and so on."""
    order = np.argsort(cell, kind="stable")
    occurrence = np.empty_like(cell)
    occurrence[order] = np.arange(len(cell)) - np.searchsorted(cell[order], cell[order])
    return occurrence
