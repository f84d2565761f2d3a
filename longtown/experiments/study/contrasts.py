"""Paired differences, tested together so that a report makes a false claim at most 5% of the time.

The seed is the unit. Flipping the sign of all of one seed's differences at once keeps the ties
between contrasts, and each is judged against the largest of those no stronger than itself
(Westfall and Young's step-down). Holm's correction could never confirm one of 26 contrasts with
10 seeds, however large it was.
"""

import bisect
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from longtown.telemetry.analysis import Analysis
from longtown.telemetry.outcomes import limits_of
from longtown.telemetry.statistics import (
    ALPHA,
    Estimate,
    Floats,
    paired_difference,
    paired_effect_size,
    sign_flips,
    smallest_sign_flip_p,
    t_quantile,
)

SEEDS_TO_RANK = 3
POWER = 0.8
MOST_SEEDS_ADVISED = 1000

Verdict = Literal["differs", "lead", "open", "too few seeds"]


@dataclass(frozen=True)
class Contrast:
    """One measure's difference between two things, for each seed that has both."""

    question: str
    label: str
    measure: str
    by_seed: Mapping[int, float]
    planned: bool


@dataclass(frozen=True)
class Finding(Contrast):
    difference: Estimate
    effect_size: float | None
    p: float | None
    adjusted_p: float | None
    verdict: Verdict
    more_seeds: int | None
    """For an open one: how many would settle it if the effect seen is real. None if too many."""


def judge(contrasts: Sequence[Contrast], analysis: Analysis | None = None) -> list[Finding]:
    """A finding for each contrast.

    Planned contrasts are corrected among themselves, and the rest among all. Where there is a plan,
    only what it named can be said to differ: anything else that stands out is a lead.
    """
    testable = [i for i, c in enumerate(contrasts) if len(c.by_seed) >= SEEDS_TO_RANK]
    planned = [i for i in testable if contrasts[i].planned]
    p_values = _p_values(contrasts, testable) | _p_values(contrasts, planned)
    findings = []
    for index, contrast in enumerate(contrasts):
        differences = list(contrast.by_seed.values())
        p, adjusted = p_values.get(index, (None, None))
        verdict: Verdict = "open"
        if adjusted is None:
            verdict = "too few seeds"
        elif adjusted <= ALPHA:
            verdict = "differs" if contrast.planned or not planned else "lead"
        family = len(planned if contrast.planned else testable)
        least, most = limits_of(contrast.measure, analysis or Analysis())
        findings.append(
            Finding(
                **vars(contrast),
                difference=paired_difference(differences, most - least, p),
                effect_size=paired_effect_size(differences),
                p=p,
                adjusted_p=adjusted,
                verdict=verdict,
                more_seeds=_more_seeds(differences, family) if verdict == "open" else None,
            )
        )
    return findings


def _p_values(
    contrasts: Sequence[Contrast], family: Sequence[int]
) -> dict[int, tuple[float, float]]:
    """The plain and the adjusted p of each member of the family, by its index."""
    if not family:
        return {}
    seeds = sorted({seed for index in family for seed in contrasts[index].by_seed})
    table = np.array([[contrasts[i].by_seed.get(seed, 0.0) for seed in seeds] for i in family])
    # A sum over its root sum of squares orders arrangements as Student's t does, and stays finite.
    lengths = np.linalg.norm(table, axis=1, keepdims=True)
    table = table / np.where(lengths > 0, lengths, 1)
    observed = np.abs(table.sum(axis=1))
    flips = sign_flips(len(seeds)).astype(float)
    largest: Floats = np.zeros(len(flips))
    weakest_first = np.argsort(observed, kind="stable")
    plain, stepped = [], []
    for row in weakest_first:
        flipped = np.abs(flips @ table[row])
        largest = np.maximum(largest, flipped)
        plain.append(float(np.mean(flipped >= observed[row] - 1e-9)))
        stepped.append(float(np.mean(largest >= observed[row] - 1e-9)))
    adjusted = np.maximum.accumulate(stepped[::-1])[::-1]
    return {
        family[row]: (p, float(q)) for row, p, q in zip(weakest_first, plain, adjusted, strict=True)
    }


def _more_seeds(differences: Sequence[float], family: int) -> int | None:
    """Seeds to add for 80% power at Bonferroni's level, which errs towards too many."""
    values = np.asarray(differences)
    mean, deviation = abs(float(values.mean())), float(values.std(ddof=1))
    share_unequal = float(np.mean(values != 0))

    def enough(seeds: int) -> bool:
        needed = t_quantile(seeds - 1, 1 - ALPHA / family / 2) + t_quantile(seeds - 1, POWER)
        reachable = smallest_sign_flip_p(int(seeds * share_unequal)) <= ALPHA
        return reachable and mean * math.sqrt(seeds) >= needed * deviation

    sizes = range(len(values) + 1, MOST_SEEDS_ADVISED + 1)
    first = bisect.bisect_left(sizes, True, key=enough)
    return first + 1 if first < len(sizes) else None
