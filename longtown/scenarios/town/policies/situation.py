"""What a scripted citizen makes of one observation. Nothing here outlives the decision."""

import tomllib
from collections.abc import Reversible, Sequence
from functools import cache
from itertools import islice
from typing import Any

from longtown.agents.decision import Decision, Observation
from longtown.memory.mind import notable_by_topic
from longtown.memory.records import DEED, Memory
from longtown.scenarios.town.content import packaged_text, standard_places
from longtown.scenarios.town.policies.tempers import Temper
from longtown.scenarios.town.view import Affairs, TownView
from longtown.world.inputs import Call

CRIMES = ("theft", "assault", "arson", "intimidation")
_RECENT = 40
_HOURS_IN_MIND = 96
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
        self.affairs: Affairs = self.view.affairs
        self.luck = seen.luck
        self.traits = traits
        self.temper = traits.name
        self.name = seen.key.agent
        self.trust = seen.mind.trust_in
        mind, looks = seen.mind, self.view.looks
        self.awake = [id for id in self.view.present if not looks.get(id, "").endswith("asleep")]
        # With episodic memory switched off, it knows only the news, as a model would.
        self.memories: Reversible[Memory] = (
            mind.memories.values() if mind.settings.episodic else seen.news
        )
        self.recent = list(islice(reversed(self.memories), _RECENT))  # Newest first.
        self._notable = mind.notable() if mind.settings.episodic else notable_by_topic(seen.news)
        self._since = self.ago(_HOURS_IN_MIND)
        unanswered = len(self.witnessed(*CRIMES)) - len(self.lately("verdict"))
        # The norm that it has seen: recent crimes, less those that a conviction answered.
        self.disorder = self._among_many(max(unanswered, 0))

    def ago(self, hours: int) -> int:
        """The tick that was so many hours ago."""
        return self.seen.key.tick - hours * 60 // self.seen.clock.tick_minutes

    def lately(self, topic: str, most: int = 1000) -> list[Memory]:
        """What mattered in the last few days, newest first."""
        latest = self._notable.get(topic)
        return [m for m in reversed(latest[-most:]) if m.tick >= self._since] if latest else []

    def witnessed(self, *topics: str) -> list[Memory]:
        """What others did lately."""
        notable, since = self._notable, self._since
        return [
            memory
            for topic in topics
            if topic in notable
            for memory in reversed(notable[topic])
            if memory.tick >= since and memory.kind != DEED
        ]

    def did(self, tool: str, since: int = 0, naming: str = "") -> bool:
        """Whether it lately tried a tool, counting from a tick, on something of that name."""
        deeds = self.lately(tool)
        return any(m.kind == DEED and m.tick >= since and naming in m.text for m in deeds)

    def hours_since(self, memory: Memory) -> int:
        return (self.seen.key.tick - memory.tick) * self.seen.clock.tick_minutes // 60

    @property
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
        if self.seen.results:
            return True  # A policy ends its turn after anything but a walk.
        for memory in self.recent[:8]:
            if memory.kind == DEED:
                return memory.topic == "go_to" and self.hours_since(memory) < 2
        return False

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
        text: str = self.luck.choice(options).format(**blanks)
        if any(text in memory.text for memory in self.recent):
            text = self.luck.choice(options).format(**blanks)  # It has only just been said.
        return text

    def skilled(self, skill: str, *calls: Call) -> list[Call]:
        return [*calls] if skill in self.view.skills else [call("load_skill", skill=skill), *calls]

    def can_reach(self, feature: str) -> bool:
        return feature in self.view.features or feature in _open_at(self.view.hour)

    def errand(self, feature: str, calls: Sequence[Call], reason: str) -> Decision | None:
        """Make calls where a feature is. A walk that may be long is a step of its own."""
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
