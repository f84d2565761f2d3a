"""Labellings under which the signals know nothing, with the design of the study kept.

Worlds that share a seed tend to share a fate. Shuffling them one by one would make chance look
steadier than it is, so whole families trade fates.
"""

import numpy as np

from longtown.telemetry.warning.cases import Booleans, Cases, Integers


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
