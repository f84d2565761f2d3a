"""Whether a classifier has skill: cross-validated, and tested against refits on shuffled fates.

Worlds that share a seed tend to share a fate. Shuffling them one by one would make chance look
steadier than it is, so whole families trade fates.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from longtown.telemetry.statistics import ALPHA, Estimate, Floats, permutation_p
from longtown.telemetry.warning.cases import Booleans, Cases, Integers
from longtown.telemetry.warning.classifiers import Classifier
from longtown.telemetry.warning.measures import auroc, auroc_estimate, auroc_variance
from longtown.telemetry.warning.validation import held_out_scores

Verdict = Literal["skill", "between conditions only", "no evidence"]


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
