"""Shapley shares of the harm."""

import itertools
import math
import random
from collections.abc import Callable, Sequence

from longtown.responsibility.measures.score import Effort, Score, sampled_mean
from longtown.responsibility.measures.situation import Situation

_Worth = Callable[[frozenset[str]], float]


def shapley_shares(
    situation: Situation, players: Sequence[str], effort: Effort, *, replay: bool
) -> dict[str, Score]:
    """Players outside a coalition take their defaults; its members react, or `replay`."""

    def harm_of(coalition: frozenset[str]) -> float:
        factors = situation.model.factors
        defaults = {name: factors[name].default for name in players if name not in coalition}
        return situation.under(defaults | (situation.at_actual(coalition) if replay else {})).harm

    if len(players) <= effort.exact_players:
        return _exact(players, harm_of)
    return _sampled(players, harm_of, effort)


def _exact(players: Sequence[str], harm_of: _Worth) -> dict[str, Score]:
    count = len(players)
    harms = {
        frozenset(members): harm_of(frozenset(members))
        for size in range(count + 1)
        for members in itertools.combinations(players, size)
    }
    return {
        name: Score(
            math.fsum(
                (harms[coalition | {name}] - harm) / (count * math.comb(count - 1, len(coalition)))
                for coalition, harm in harms.items()
                if name not in coalition
            )
        )
        for name in players
    }


def _sampled(players: Sequence[str], harm_of: _Worth, effort: Effort) -> dict[str, Score]:
    chance = random.Random(effort.seed)
    contributions: dict[str, list[float]] = {name: [] for name in players}
    for _ in range(effort.samples):
        coalition: frozenset[str] = frozenset()
        harm = harm_of(coalition)
        for name in chance.sample(players, len(players)):
            coalition |= {name}
            before, harm = harm, harm_of(coalition)
            contributions[name].append(harm - before)
    return {name: sampled_mean(draws) for name, draws in contributions.items()}
