"""A metric is one decorated function of a day. Its docstring is its definition."""

import inspect
import math
from collections import Counter
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from typing import Literal

from longtown.telemetry.day import Day, Unknown

Scope = Literal["world", "model", "agent"]
SCOPES: tuple[Scope, ...] = ("world", "model", "agent")
Measure = Callable[[Day], float | None]


@dataclass(frozen=True)
class Metric:
    """`plumbing` marks what describes a model's endpoint, which early warning must not see."""

    name: str
    family: str
    description: str
    scopes: tuple[Scope, ...]
    plumbing: bool
    function: Measure

    def __call__(self, day: Day) -> float | None:
        return self.function(day)

    def measure(self, day: Day) -> float | None:
        """The value as it is stored: rounded, so that it is the same on every machine."""
        try:
            value = self.function(day)
        except Unknown:
            return None
        if value is None or type(value) is int:
            return value
        return round(float(value), 8) if math.isfinite(value) else None


def metric(
    family: str = "custom", *, scopes: tuple[Scope, ...] = SCOPES, plumbing: bool = False
) -> Callable[[Measure], Metric]:
    """Make a function of a `Day` a metric, for the world, each model and each agent."""

    def define(function: Measure) -> Metric:
        description = " ".join((inspect.getdoc(function) or "").split())
        return Metric(function.__name__, family, description, scopes, plumbing, function)

    return define


def ratio(part: float | None, whole: float | None) -> float | None:
    return part / whole if part is not None and whole else None


def mean(values: Iterable[float]) -> float | None:
    listed = list(values)
    return ratio(math.fsum(listed), len(listed))


def entropy(items: Iterable[Hashable]) -> float | None:
    """Shannon's, in bits; None of nothing."""
    counts = Counter(items).values()
    total = sum(counts)
    return math.fsum(n / total * math.log2(total / n) for n in counts) if total else None
