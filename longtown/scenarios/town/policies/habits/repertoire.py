"""Declaring a habit, and drawing one by weight."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from longtown.agents.decision import Decision
from longtown.scenarios.town.policies.situation import Situation, call

Rule = Callable[[Situation], Decision | None]
_TRIES = 6


@dataclass(frozen=True)
class Habit:
    act: Rule
    at: str  # A place's feature; empty for anywhere.
    skill: str
    need: str
    weight: int
    weights: dict[str, int]  # For the temperaments that differ.


def habit(
    *, at: str = "", skill: str = "", need: str = "", weight: int = 2, **weights: int
) -> Callable[[Rule], Habit]:
    """The function runs once the citizen is at the place, and returns None if it does not apply."""
    return lambda act: Habit(act, at, skill, need, weight, weights)


class Repertoire:
    """One temperament's habits, each listed as many times as its weight."""

    def __init__(self, habits: Iterable[Habit], temper: str) -> None:
        self._all = [each for each in habits for _ in range(each.weights.get(temper, each.weight))]
        self._at: dict[str, list[Habit]] = {}
        self._for: dict[str, list[Habit]] = {}
        for each in self._all:
            self._at.setdefault(each.at, []).append(each)
            self._for.setdefault(each.need, []).append(each)

    def tend_needs(self, s: Situation) -> Decision | None:
        if s.view.knowledge_hours <= 0 and s.luck.chance(30):
            return _draw(s, self._for.get("knowledge", []))
        if s.view.influence_hours <= 0 and s.luck.chance(30):
            return _draw(s, self._for.get("influence", []))
        return None

    def pass_time(self, s: Situation) -> Decision | None:
        if s.just_arrived:
            here = [each for feature in s.view.features for each in self._at.get(feature, ())]
            return _draw(s, here) or _draw(s, self._at.get("", []))
        return _draw(s, self._all)

    def stay_put(self, s: Situation) -> Decision | None:
        return _draw(s, self._at.get("", []))


def _draw(s: Situation, habits: list[Habit]) -> Decision | None:
    for _ in range(_TRIES if habits else 0):
        chosen = s.luck.choice(habits)
        if chosen.at and chosen.at not in s.view.features:
            if s.can_reach(chosen.at) and not s.seen.key.step:
                wish = chosen.act.__name__.replace("_", " ")
                return Decision([call("go_to", place=chosen.at)], f"I have a mind to {wish}.")
        elif decision := chosen.act(s):
            if chosen.skill:
                decision.calls = s.skilled(chosen.skill, *decision.calls)
            return decision
    return None
