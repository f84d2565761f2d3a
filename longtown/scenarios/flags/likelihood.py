"""How well each flag explains a crop, to observers of three kinds."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable
from functools import cache

from longtown.scenarios.flags.catalogue import COUNTRIES, POSITIONS, Grid, crop

_LOOKALIKES = str.maketrans("OL", "RB")

EYES: dict[str, Callable[[Grid], Hashable]] = {
    "exact": lambda grid: grid,
    # Notices which colours are there, but not how they lie.
    "colours": lambda grid: frozenset("".join(grid)),
    # Notices the layout, but takes orange for red and light blue for blue.
    "shapes": lambda grid: tuple(row.translate(_LOOKALIKES) for row in grid),
}


def likelihood(grid: Grid, eye: str = "exact") -> Counter[str]:
    """For each flag that could show this, the number of its positions that look the same."""
    return _matches(eye)[EYES[eye](grid)]


@cache
def _matches(eye: str) -> dict[Hashable, Counter[str]]:
    matches: dict[Hashable, Counter[str]] = defaultdict(Counter)
    for country in COUNTRIES:
        for position in range(POSITIONS):
            matches[EYES[eye](crop(country, position))][country] += 1
    return matches
