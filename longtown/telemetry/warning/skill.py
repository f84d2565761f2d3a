"""Whether a classifier has skill: cross-validated, and tested against refits on shuffled fates."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from longtown.telemetry.statistics import ALPHA, Estimate, Floats, permutation_p
from longtown.telemetry.warning.cases import Cases, Integers
from longtown.telemetry.warning.classifiers import Classifier
from longtown.telemetry.warning.measures import auroc, auroc_estimate, auroc_variance
from longtown.telemetry.warning.permutations import shuffled_fates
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
