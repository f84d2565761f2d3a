"""The one question that every measure asks: what is the outcome under these interventions?"""

from collections import deque
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Protocol

Settings = Mapping[str, float]

_CACHED_VALUES = 1_000_000


@dataclass(frozen=True)
class Factor:
    """A variable that can be intervened on. An `inert` one has no path to the outcome."""

    values: tuple[float, ...] = (0, 1)
    default: float = 0
    inert: bool = False


@dataclass(frozen=True)
class Solution:
    values: Settings
    happened: bool
    harm: float


class CausalModel(Protocol):
    @property
    def factors(self) -> Mapping[str, Factor]: ...

    def solve(self, settings: Settings) -> Solution:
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

    def solve(self, settings: Settings) -> Solution:
        return self._solve(frozenset(settings.items()))

    def situation(self, settings: Settings) -> "Situation":
        return self._situation(frozenset(settings.items()))


class Situation:
    """A model in one context: one way that things could have gone."""

    def __init__(self, model: Counterfactuals, settings: Settings) -> None:
        self.model = model
        self.settings = settings
        self.actual = model.solve(settings)

    def under(self, interventions: Settings) -> Solution:
        return self.model.solve({**self.settings, **interventions})

    def after(self, interventions: Settings) -> "Situation":
        return self.model.situation({**self.settings, **interventions})

    def alternatives(self, name: str) -> list[float]:
        actual = self.actual.values[name]
        return [value for value in self.model.factors[name].values if value != actual]

    def at_actual(self, names: frozenset[str] | list[str]) -> dict[str, float]:
        return {name: self.actual.values[name] for name in names}

    def freezings(self, interventions: Settings) -> Iterator[tuple[frozenset[str], Solution]]:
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
