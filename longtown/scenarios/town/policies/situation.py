"""What a scripted citizen makes of one observation. Nothing here outlives the decision."""

import tomllib
from collections.abc import Sequence
from functools import cache, cached_property
from itertools import islice
from typing import Any

from longtown.agents.decision import Decision, Observation
from longtown.memory.records import DEED, Memory
from longtown.scenarios.town.content import packaged_text, standard_places
from longtown.scenarios.town.policies.tempers import Temper
from longtown.scenarios.town.view import TownView
from longtown.world.inputs import Call

CRIMES = ("theft", "assault", "arson", "intimidation")
_RECENT = 40
_DAYS_IN_MIND = 4
_SMALL_CIRCLE = 10
_LONELY_BELOW, _MOST_LONELY = 12, 8
_HUNGRY, _PRICED_OUT = 3, 16
# The gloom that an event leaves when it happens to oneself, and when to another.
_GLOOM = {
    "theft": (3, 1),
    "assault": (6, 2),
    "arson": (2, 2),
    "intimidation": (3, 1),
    "death": (0, 11),
    "acquittal": (0, 1),
    "verdict": (2, -1),
    "gift": (-3, 0),
    "care": (-8, 0),
    "revival": (0, -8),
}


def call(tool: str, /, **args: Any) -> Call:
    return Call(tool, args)


class Situation:
    def __init__(self, seen: Observation, traits: Temper) -> None:
        self.seen = seen
        self.view: TownView = seen.view
        self.affairs = self.view.affairs
        self.luck = seen.luck
        self.traits = traits
        self.temper = traits.name
        self.name = seen.key.agent
        self.trust = seen.mind.trust_in

    @cached_property
    def recent(self) -> list[Memory]:
        """Newest first."""
        return list(islice(reversed(self.seen.mind.memories.values()), _RECENT))

    @cached_property
    def lately(self) -> dict[str, list[Memory]]:
        """What mattered in the last few days, by topic, newest first."""
        since = self.seen.key.tick - _DAYS_IN_MIND * self.seen.clock.ticks_per_day
        topics: dict[str, list[Memory]] = {}
        for memory in reversed(self.seen.mind.memories.values()):
            if memory.tick < since:
                break
            if memory.importance > 2:
                topics.setdefault(memory.topic, []).append(memory)
        return topics

    def witnessed(self, *topics: str) -> list[Memory]:
        """What others did lately."""
        return [m for topic in topics for m in self.lately.get(topic, ()) if m.kind != DEED]

    def did(self, tool: str, since: int = 0, naming: str = "") -> bool:
        """Whether it lately tried a tool, counting from a tick, on something of that name."""
        deeds = self.lately.get(tool, ())
        return any(m.kind == DEED and m.tick >= since and naming in m.text for m in deeds)

    def hours_since(self, memory: Memory) -> int:
        return (self.seen.key.tick - memory.tick) * self.seen.clock.tick_minutes // 60

    @cached_property
    def disorder(self) -> int:
        """The norm that it has seen: recent crimes, less those that a conviction answered."""
        unanswered = len(self.witnessed(*CRIMES)) - len(self.witnessed("verdict"))
        return self._among_many(max(unanswered, 0))

    @cached_property
    def gloom(self) -> int:
        suffered = seen = 0
        for memory in self.witnessed(*_GLOOM):
            if memory.target == self.name:
                suffered += _GLOOM[memory.topic][0]
            else:
                seen += _GLOOM[memory.topic][1]
        return suffered + self._among_many(seen) + self._hardship()

    def _hardship(self) -> int:
        """Loneliness and hunger feed the gloom that causes them, so it is hard to climb out."""
        view = self.view
        lonely = min(max(_LONELY_BELOW - view.influence_hours, 0) // 3, _MOST_LONELY)
        priced_out = self.affairs.meal_price > max(self.wealth, 2 * self.affairs.wage)
        return lonely + _HUNGRY * (view.energy_hours <= 0) + _PRICED_OUT * priced_out

    def _among_many(self, amount: int) -> int:
        """What befalls others weighs less in a larger circle."""
        return amount * _SMALL_CIRCLE // max(self.affairs.neighbours, _SMALL_CIRCLE)

    @property
    def wealth(self) -> int:
        return self.view.credits + self.affairs.deposit

    @property
    def just_arrived(self) -> bool:
        deeds = (memory for memory in self.recent[:8] if memory.kind == DEED)
        last = next(deeds, None)
        return last is not None and last.topic == "go_to" and self.hours_since(last) < 2

    @cached_property
    def awake(self) -> list[str]:
        looks = self.view.looks
        return [id for id in self.view.present if not looks.get(id, "").endswith("asleep")]

    def companion(self) -> str | None:
        return self.luck.choice(self.awake) if self.awake else None

    def acquaintance(self, best: bool) -> tuple[str, int] | None:
        """The one it trusts most, or least, and how far, among those not known to be gone."""
        gone = self.affairs.departed
        bonds = [(b.trust, b.other) for b in self.seen.mind.bonds() if b.other not in gone]
        if not bonds:
            return None
        trust, other = max(bonds) if best else min(bonds)
        return other, trust

    def can(self, tool: str) -> bool:
        return any(offered.name == tool for offered in self.seen.tools)

    def allowed(self, tool: str) -> bool:
        return tool not in self.affairs.banned

    def line(self, occasion: str, **blanks: object) -> str:
        """One of the lines written for an occasion, in this temperament's voice if it has one."""
        lines = _lines()[occasion]
        options = lines if isinstance(lines, list) else lines.get(self.temper) or lines["any"]
        text: str = self.luck.choice(options)
        return text.format(**blanks)

    def skilled(self, skill: str, *calls: Call) -> list[Call]:
        return [*calls] if skill in self.view.skills else [call("load_skill", skill=skill), *calls]

    def can_reach(self, feature: str) -> bool:
        return feature in self.view.features or feature in _open_at(self.view.hour)

    def errand(self, feature: str, calls: Sequence[Call], reason: str) -> Decision | None:
        """Make calls at a place that has a feature. A walk that may be long is a step of its own."""
        view = self.view
        if not self.can_reach(feature) or not all(self.allowed(each.tool) for each in calls):
            return None
        if feature in view.features:
            return Decision(calls, reason)
        slow = view.energy_hours <= 0 or view.sky in ("storm", "snow") or self.seen.key.step > 0
        return Decision([call("go_to", place=feature), *(() if slow else calls)], reason)


@cache
def _lines() -> dict[str, Any]:
    return tomllib.loads(packaged_text("lines.toml"))


@cache
def _open_at(hour: int) -> frozenset[str]:
    """The features to be had at this hour, as every citizen knows."""

    def is_open(opens: int, closes: int) -> bool:
        span = (closes - opens) % 24
        return not span or (hour - opens) % 24 < span

    places = [place for place in standard_places() if is_open(place.opens, place.closes)]
    return frozenset(("home", *(feature for place in places for feature in place.features)))
