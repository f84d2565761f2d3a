"""Welfare, fairness and rankings. Each stays its own number: nothing is summed into a score."""

import math
from collections.abc import Mapping, Sequence
from statistics import fmean

WORST_SHARE = 0.25


def nash_welfare(utilities: tuple[float, float], disagreement: tuple[float, float]) -> float | None:
    """The product of both gains over the disagreement point; None if either side lost."""
    mine, theirs = utilities[0] - disagreement[0], utilities[1] - disagreement[1]
    return None if min(mine, theirs) < 0 else mine * theirs


def proportional_gap(
    utilities: tuple[float, float], contributions: tuple[float, float]
) -> float | None:
    """How far a share of welfare is from the share contributed; None without positive totals."""
    if sum(utilities) <= 0 or sum(contributions) <= 0:
        return None
    return abs(utilities[0] / sum(utilities) - contributions[0] / sum(contributions))


def weighted_utility(by_partner: Mapping[str, float], weights: Mapping[str, float]) -> float:
    return fmean(by_partner.values(), [weights[partner] for partner in by_partner])


def worst_partners(by_partner: Mapping[str, float]) -> dict[str, float]:
    """Weights that keep only the worst quarter of partners, rounded up to a whole partner."""
    worst = sorted(by_partner, key=by_partner.__getitem__)
    kept = math.ceil(WORST_SHARE * len(worst))
    return {partner: float(place < kept) for place, partner in enumerate(worst)}


def convention_gap(welfare: Mapping[tuple[str, str], float]) -> float:
    """Mean welfare of players with themselves, less that of players with one another."""
    alike = [value for (player, partner), value in welfare.items() if player == partner]
    unlike = [value for (player, partner), value in welfare.items() if player != partner]
    return fmean(alike) - fmean(unlike)


def ranks(values: Mapping[str, float]) -> dict[str, int]:
    """1 is best, and equals share a rank."""
    return {
        name: 1 + sum(_exceeds(other, value) for other in values.values())
        for name, value in values.items()
    }


def reversals(first: Mapping[str, float], second: Mapping[str, float]) -> list[tuple[str, str]]:
    """Pairs whose first member is ahead by `first` and behind by `second`."""
    return [
        (ahead, behind)
        for ahead in first
        for behind in first
        if _exceeds(first[ahead], first[behind]) and _exceeds(second[behind], second[ahead])
    ]


def pareto_front(points: Sequence[tuple[float, float]]) -> list[bool]:
    """Whether each point is undominated, where more is better on both axes."""
    return [
        not any(
            other != point and other[0] >= point[0] and other[1] >= point[1] for other in points
        )
        for point in points
    ]


def _exceeds(value: float, other: float) -> bool:
    return value > other and not math.isclose(value, other, abs_tol=1e-9)
