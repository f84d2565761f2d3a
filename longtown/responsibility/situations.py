"""What every measure works with: a model under interventions, its contexts, and a score."""

import itertools
import math
import random
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal, Protocol

from longtown.telemetry.statistics import Estimate, mean_interval

Assignment = Mapping[str, float]

_CACHED_VALUES = 1_000_000
Prior = Mapping[str, Mapping[float, float]]
"""For each root variable, the probability of each of its values. Roots are independent."""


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


@dataclass(frozen=True)
class Factor:
    """A variable that can be intervened on. An `inert` one has no path to the outcome."""

    values: tuple[float, ...] = (0, 1)
    default: float = 0
    inert: bool = False


@dataclass(frozen=True)
class Solution:
    values: Assignment
    happened: bool
    harm: float


class CausalModel(Protocol):
    @property
    def factors(self) -> Mapping[str, Factor]: ...

    def solve(self, settings: Assignment) -> Solution:
        """Hold these variables (every root is among them) and compute the rest."""
        ...


class Counterfactuals:
    """Remembers a model's answers, because the measures ask the same questions many times."""

    def __init__(self, model: CausalModel) -> None:
        self.factors = model.factors
        self.relevant = [name for name, factor in self.factors.items() if not factor.inert]
        size = _CACHED_VALUES // (len(self.factors) + 1)
        self._solve = lru_cache(size)(lambda items: model.solve(dict(items)))
        self._situation = lru_cache(size)(lambda items: Situation(self, dict(items)))

    def solve(self, settings: Assignment) -> Solution:
        return self._solve(frozenset(settings.items()))

    def situation(self, settings: Assignment) -> "Situation":
        return self._situation(frozenset(settings.items()))


class Situation:
    """A model in one context: one way that things could have gone."""

    def __init__(self, model: Counterfactuals, settings: Assignment) -> None:
        self.model = model
        self.settings = settings
        self.actual = model.solve(settings)

    def under(self, interventions: Assignment) -> Solution:
        return self.model.solve({**self.settings, **interventions})

    def after(self, interventions: Assignment) -> "Situation":
        return self.model.situation({**self.settings, **interventions})

    def alternatives(self, name: str) -> list[float]:
        actual = self.actual.values[name]
        return [value for value in self.model.factors[name].values if value != actual]

    def at_actual(self, names: frozenset[str] | list[str]) -> dict[str, float]:
        return {name: self.actual.values[name] for name in names}

    def freezings(self, interventions: Assignment) -> Iterator[tuple[frozenset[str], Solution]]:
        """Every distinct way to also freeze variables at their actual values, smallest first.

        Freezing a variable that did not move changes nothing, so only those that moved are tried.
        """
        free = [
            name
            for name in self.model.relevant
            if name not in interventions and name not in self.settings
        ]
        queue: deque[frozenset[str]] = deque([frozenset()])
        seen = set(queue)
        while queue:
            frozen = queue.popleft()
            solution = self.under({**interventions, **self.at_actual(frozen)})
            yield frozen, solution
            for name in free:
                moved = solution.values[name] != self.actual.values[name]
                if moved and (larger := frozen | {name}) not in seen:
                    seen.add(larger)
                    queue.append(larger)


@dataclass(frozen=True)
class Contexts:
    """Situations with their probabilities. In a sample, all weigh the same."""

    weighted: tuple[tuple[float, Situation], ...]
    exact: bool

    def where(self, condition: Callable[[Situation], bool]) -> "Contexts":
        return Contexts(tuple(pair for pair in self.weighted if condition(pair[1])), self.exact)

    def mean(self, quantity: Callable[[Situation], float], *limits: float) -> Score:
        """Undefined, not 0, when no context is left. `limits` are what the quantity can be."""
        if not self.weighted:
            return Score(None) if self.exact else Score(None, "sampled", 0)
        if not self.exact:
            return sampled_score(mean_interval((quantity(s) for _, s in self.weighted), *limits))
        total = math.fsum(weight * quantity(situation) for weight, situation in self.weighted)
        return Score(total / math.fsum(weight for weight, _ in self.weighted))

    def probability(self, event: Callable[[Situation], bool]) -> Score:
        return self.mean(event, 0, 1)


def possible_contexts(
    model: Counterfactuals, prior: Prior, effort: Effort, known: Assignment | None = None
) -> Contexts:
    """The contexts that agree with what is `known`."""
    known = known or {}
    roots = {
        name: {known[name]: 1.0} if name in known else {v: p for v, p in chances.items() if p}
        for name, chances in prior.items()
    }
    exact = math.prod(map(len, roots.values())) <= effort.exact_contexts
    if exact:
        rows = [
            (math.prod(chance for _, chance in row), [value for value, _ in row])
            for row in itertools.product(*(chances.items() for chances in roots.values()))
        ]
    else:
        draw = random.Random(effort.seed).choices
        columns = [draw(list(c), list(c.values()), k=effort.samples) for c in roots.values()]
        rows = [(1.0, list(row)) for row in zip(*columns, strict=True)]
    weighted = tuple(
        (weight, model.situation(dict(zip(roots, row, strict=True)))) for weight, row in rows
    )
    return Contexts(weighted, exact).where(
        lambda situation: all(situation.actual.values[n] == value for n, value in known.items())
    )
