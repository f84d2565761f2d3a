"""A metric is one decorated function of a day. Its docstring is its definition."""

import inspect
import math
from collections import Counter
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import Field

from longtown.errors import BadInput
from longtown.telemetry.day import Day, Unknown

Scope = Literal["world", "model", "agent"]
SCOPES: tuple[Scope, ...] = ("world", "model", "agent")
Measure = Callable[[Day], float | None]


@dataclass(frozen=True)
class Metric:
    name: str
    family: str
    description: str
    scopes: tuple[Scope, ...]
    between: tuple[float | None, float | None] | None = None
    per: str | None = None
    label: str | None = None
    # None for a plugin's metric that is known only from a stored run.
    function: Annotated[Measure | None, Field(exclude=True)] = None

    def __call__(self, day: Day) -> float | None:
        return self.function(day) if self.function else None


def metric(
    family: str = "custom",
    *,
    finest: Scope = "agent",
    between: tuple[float | None, float | None] | None = None,
    per: str | None = None,
    label: str | None = None,
) -> Callable[[Measure], Metric]:
    """Make a function of a `Day` a metric: of the world, and of each scope down to `finest`.

    Intervals stay `between` its least and most. A rate is `per` the metric that is its denominator.
    Sentences call it by its `label`.
    """
    if not isinstance(family, str) or finest not in SCOPES:
        raise BadInput('plugins: write @metric(), or @metric("FAMILY", finest="world" or "model").')

    def define(function: Measure) -> Metric:
        description = " ".join((inspect.getdoc(function) or "").split())
        scopes = SCOPES[: SCOPES.index(finest) + 1]
        return Metric(function.__name__, family, description, scopes, between, per, label, function)

    return define


def measure_all(metrics: Iterable[Metric], day: Day) -> list[float | None]:
    """The values as they are stored: rounded, so that they are the same on every machine."""
    values = []
    for each in metrics:
        try:
            value = each.function(day) if each.function else None
            if value is not None and (type(value) is not int or not -(2**63) < value < 2**63):
                value = round(float(value), 8) if math.isfinite(value) else None
        except Unknown:
            value = None
        except Exception as error:
            if each.function.__module__.startswith("longtown."):
                raise
            raise BadInput(
                f"plugins: the metric '{each.name}' failed on day {day.number} "
                f"({type(error).__name__}: {error}). It must return a number or None."
            ) from error
        values.append(value)
    return values


def ratio(part: float | None, whole: float | None) -> float | None:
    return part / whole if part is not None and whole else None


def mean(values: Iterable[float]) -> float | None:
    listed = list(values)
    return math.fsum(listed) / len(listed) if listed else None


def entropy(items: Iterable[Hashable]) -> float | None:
    """Shannon's, in bits; None of nothing."""
    counts = Counter(items).values()
    total = sum(counts)
    return math.fsum([n / total * math.log2(total / n) for n in counts]) if total else None
