"""The ways things might have been: every one where they are few, a sample where they are not."""

import itertools
import math
import random
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from longtown.responsibility.measures.score import Effort, Score, sampled_mean, sampled_score
from longtown.responsibility.measures.situation import Counterfactuals, Settings, Situation
from longtown.telemetry.statistics import wilson_interval

Prior = Mapping[str, Mapping[float, float]]
"""For each root variable, the probability of each of its values. Roots are independent."""


@dataclass(frozen=True)
class Contexts:
    """Situations with their probabilities. In a sample, all weigh the same."""

    weighted: tuple[tuple[float, Situation], ...]
    exact: bool

    def where(self, condition: Callable[[Situation], bool]) -> "Contexts":
        return Contexts(tuple(pair for pair in self.weighted if condition(pair[1])), self.exact)

    def mean(self, quantity: Callable[[Situation], float]) -> Score:
        """Undefined, not 0, when no context is left."""
        if not self.weighted:
            return Score(None) if self.exact else Score(None, "sampled", 0)
        if not self.exact:
            return sampled_mean([quantity(situation) for _, situation in self.weighted])
        total = math.fsum(weight * quantity(situation) for weight, situation in self.weighted)
        return Score(total / math.fsum(weight for weight, _ in self.weighted))

    def probability(self, event: Callable[[Situation], bool]) -> Score:
        if self.exact or not self.weighted:
            return self.mean(event)
        hits, n = sum(event(situation) for _, situation in self.weighted), len(self.weighted)
        return sampled_score(wilson_interval(hits, n))


def possible_contexts(
    model: Counterfactuals, prior: Prior, effort: Effort, known: Settings | None = None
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
