"""A measure's value, with how it was obtained, and the limits that decide between the two ways."""

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from longtown.telemetry.statistics import Estimate, Z


@dataclass(frozen=True)
class Score:
    """`value` is None where the measure is undefined. An exact score has no interval."""

    value: float | None
    method: Literal["exact", "sampled"] = "exact"
    n: int | None = None
    interval: tuple[float, float] | None = None

    @property
    def bounds(self) -> tuple[float, float]:
        return self.interval or (self.value or 0.0, self.value or 0.0)

    def precision(self) -> dict[str, object]:
        """How it was obtained, as plain data."""
        low, high = self.interval or (None, None)
        return {"method": self.method, "n": self.n, "low": low, "high": high}

    def __str__(self) -> str:
        if self.value is None:
            return "undefined"
        shown = f"{round(self.value, 3) + 0:.3g}" if abs(self.value) < 100 else f"{self.value:.0f}"
        if self.interval is None:
            return shown
        low, high = (round(end, 2) + 0 for end in self.interval)
        return f"{shown} [{low:.2f}, {high:.2f}]"


def sampled_score(estimate: Estimate) -> Score:
    if estimate.low is None or estimate.high is None:
        return Score(estimate.value, "sampled", estimate.n)
    return Score(estimate.value, "sampled", estimate.n, (estimate.low, estimate.high))


def sampled_mean(draws: Sequence[float]) -> Score:
    """The mean with a 95% interval from its standard error, sd/√m."""
    mean = statistics.fmean(draws)
    if len(draws) < 2:
        return Score(mean, "sampled", len(draws))
    variance = math.fsum((draw - mean) ** 2 for draw in draws) / (len(draws) - 1)
    margin = Z * math.sqrt(variance / len(draws))
    return Score(mean, "sampled", len(draws), (mean - margin, mean + margin))


@dataclass(frozen=True)
class Effort:
    """How much is enumerated before sampling takes over, and how much is then sampled."""

    search_steps: int = 20_000
    search_samples: int = 20
    exact_contexts: int = 4096
    exact_players: int = 12
    samples: int = 2000
    seed: int = 0


class OutOfSteps(Exception):
    """An exhaustive search has used up its steps."""


class Steps:
    def __init__(self, allowed: int) -> None:
        self._left = allowed

    def take(self) -> None:
        self._left -= 1
        if self._left < 0:
            raise OutOfSteps
