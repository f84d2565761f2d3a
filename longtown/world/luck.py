"""Seeded random streams.

Each is keyed by what it is for, so that changing one decision does not reshuffle all other luck.
The standard library does not promise the same draws in every Python version; this does.
"""

from collections.abc import Iterable, Sequence
from typing import TypeVar

from longtown.world.text import fingerprint

T = TypeVar("T")
_MULTIPLIER = 0x2360ED051FC65DA44385DF649FCCF645
_MASK = 2**128 - 1


class Luck:
    """A stream of draws: the top half of a 128-bit linear congruential generator."""

    __slots__ = ("_state",)

    def __init__(self, *key: int | str) -> None:
        self._state = fingerprint(repr(key).encode())

    def below(self, bound: int) -> int:
        """A whole number from 0 up to, but not including, `bound`."""
        self._state = state = (self._state * _MULTIPLIER + 1) & _MASK
        return ((state >> 64) * bound) >> 64

    def between(self, low: int, high: int) -> int:
        """A whole number from `low` to `high`, both included."""
        return low + self.below(high - low + 1)

    def chance(self, times: int, out_of: int = 100) -> bool:
        return self.below(out_of) < times

    def choice(self, options: Sequence[T]) -> T:
        return options[self.below(len(options))]

    def shuffled(self, items: Iterable[T]) -> list[T]:
        result = list(items)
        for last in range(len(result) - 1, 0, -1):
            other = self.below(last + 1)
            result[last], result[other] = result[other], result[last]
        return result
