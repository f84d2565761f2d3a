"""Whether the signals forecast better than chance: tests against refits on shuffled fates.

Worlds that share a seed tend to share a fate. Shuffling them one by one would make chance look
steadier than it is, so whole families trade fates.
"""

from dataclasses import dataclass

import numpy as np

from longtown.telemetry.statistics import ALPHA, permutation_p
from longtown.telemetry.warning.cases import Booleans, Cases, Integers
from longtown.telemetry.warning.classifiers import Classifier
from longtown.telemetry.warning.forecaster import held_out_scores
from longtown.telemetry.warning.scores import auroc, auroc_variance


@dataclass(frozen=True)
class ChanceTest:
    """`inflation` is how much more its AUROC varies by chance than one of fixed scores would."""

    p: float | None
    inflation: float

    @property
    def passed(self) -> bool:
        return self.p is not None and self.p <= ALPHA


@dataclass(frozen=True)
class Skill:
    overall: ChanceTest
    within_condition: ChanceTest

    @property
    def is_shown(self) -> bool:
        """Both tests must pass: naming the condition is no forecast."""
        return self.overall.passed and self.within_condition.passed


def least_inflation(cases: Cases) -> float:
    """Shuffles cannot show a real signal being found in some folds and missed in others.

    This floor allows for that. It was set on pilot simulations, apart from the benchmark's.
    """
    return 3.0 if cases.are_few else 2.0


def measure_skill(cases: Cases, classifier: Classifier, permutations: int) -> Skill:
    def tested(seen: Cases, within_condition: bool) -> ChanceTest:
        shuffled = shuffled_fates(cases, permutations, within_condition=within_condition)
        labellings = np.concatenate([cases.positive[None], shuffled])
        scores = held_out_scores(seen, labellings, classifier.many_signals)
        areas = auroc(scores, labellings, seen.strata)
        if np.isnan(areas[0]):
            return ChanceTest(None, least_inflation(cases))
        if_fixed = float(auroc_variance(np.array(0.5), cases, seen.strata))
        inflation = max(least_inflation(cases), float(areas[1:].var(ddof=1)) / if_fixed)
        return ChanceTest(permutation_p(float(areas[0]), areas[1:]), inflation)

    overall = tested(cases.pooled(), within_condition=False)
    several = len(cases.condition_names) > 1
    return Skill(overall, tested(cases, within_condition=True) if several else overall)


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
