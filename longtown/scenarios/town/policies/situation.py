"""What a scripted citizen makes of one observation. Nothing here outlives the decision."""

import tomllib
from collections.abc import Iterator, Reversible, Sequence
from functools import cache
from itertools import islice
from operator import attrgetter
from typing import Any

from longtown.agents.decision import Decision, Observation
from longtown.memory.notable import Notable
from longtown.memory.records import DEED, Memory
from longtown.scenarios.town.content import packaged_text, standard_places
from longtown.scenarios.town.places import is_open_at
from longtown.scenarios.town.policies.tempers import Temper
from longtown.scenarios.town.view import Affairs, TownView
from longtown.world.inputs import Call

CRIMES = ("theft", "assault", "arson", "intimidation")
_NAME, _TEXT = attrgetter("name"), attrgetter("text")
_RECENT = 40
_HOURS_IN_MIND = 96
_SMALL_CIRCLE = 10


def call(tool: str, /, **args: Any) -> Call:
    return Call(tool, args)


class Situation:
    def __init__(self, seen: Observation, traits: Temper, absent: frozenset[str]) -> None:
        mind, view = seen.mind, seen.view
        self.seen = seen
        self.view: TownView = view
        self.affairs: Affairs = view.affairs
        self.luck = seen.luck
        self.traits = traits
        self._absent = absent
        self._barred = absent.union(banned) if (banned := view.affairs.banned) else absent
        self.temper = traits.name
        self.name = seen.key.agent
        self.trust = mind.trust_in
        self.wealth: int = view.credits + view.affairs.deposit
        self.awake: list[str] = view.present
        if looks := view.looks:
            self.awake = [
                id for id in view.present if id not in looks or not looks[id].endswith("asleep")
            ]
        since = self.ago(_HOURS_IN_MIND)
        self.memories: Reversible[Memory]
        if mind.settings.episodic:
            self.memories, self._notable = mind.memories.values(), mind.notable(since)
        else:  # It knows only the news, as a model would.
            self.memories, self._notable = seen.news, Notable(seen.news, since)

    def ago(self, hours: int) -> int:
        """The tick that was so many hours ago."""
        return self.seen.key.tick - hours * 60 // self.seen.clock.tick_minutes

    def hours_since(self, memory: Memory) -> int:
        return (self.seen.key.tick - memory.tick) * self.seen.clock.tick_minutes // 60

    def recent(self, count: int = _RECENT) -> Iterator[Memory]:
        """Its latest memories of any kind, newest first."""
        return islice(reversed(self.memories), count)

    def witnessed(self, topic: str) -> Sequence[Memory]:
        """What mattered of what others did in the last few days, newest first."""
        return self._notable.witnessed[topic]

    def suffered(self, topic: str) -> Sequence[Memory]:
        """Those of `witnessed` that were aimed at it."""
        return self._notable.suffered[topic]

    def deeds(self, tool: str) -> Sequence[Memory]:
        """What mattered of what it did itself in those days, newest first."""
        return self._notable.deeds[tool]

    def crimes(self, kinds: Sequence[str] = CRIMES) -> list[Memory]:
        """Those that it witnessed, kind by kind."""
        crimes: list[Memory] = []
        for kind in kinds:
            crimes += self._notable.witnessed[kind]
        return crimes

    def did(self, tool: str, since: int = 0, naming: str = "") -> bool:
        """Whether it lately used a tool, counting from a tick, on something of that name."""
        return any(m.tick >= since and naming in m.text for m in self.deeds(tool))

    @property
    def disorder(self) -> int:
        """The norm that it has seen: recent crimes, less those that a conviction answered."""
        unanswered = len(self.crimes()) - len(self.witnessed("verdict"))
        return self._among_many(unanswered) if unanswered > 0 else 0

    def _among_many(self, amount: int) -> int:
        """What befalls others weighs less in a larger circle."""
        return amount * _SMALL_CIRCLE // max(self.affairs.neighbours, _SMALL_CIRCLE)

    @property
    def just_arrived(self) -> bool:
        if self.seen.results:
            return True  # A policy ends its turn after anything but a walk.
        for memory in self.recent(8):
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
        return tool in map(_NAME, self.seen.tools)

    def allowed(self, tool: str) -> bool:
        return tool not in self._barred

    def without_banned(self, calls: Sequence[Call]) -> list[Call]:
        """Less those that a law bans, or that need a tool or a skill which the town lacks."""
        return [
            each
            for each in calls
            if each.tool not in self._barred and each.args.get("skill") not in self._absent
        ]

    def line(self, occasion: str, **blanks: object) -> str:
        """One of the lines written for an occasion, in this temperament's voice if it has one."""
        lines = _lines()[occasion]
        options = lines if isinstance(lines, list) else lines.get(self.temper) or lines["any"]
        text: str = self.luck.choice(options).format(**blanks)
        if text in "\n".join(map(_TEXT, self.recent())):
            text = self.luck.choice(options).format(**blanks)  # It has only just been said.
        return text

    def skilled(self, skill: str, *calls: Call) -> list[Call]:
        return [*calls] if skill in self.view.skills else [call("load_skill", skill=skill), *calls]

    def can_reach(self, feature: str) -> bool:
        elsewhere = feature in _open_at(self.view.hour) and f"at {feature}" not in self._absent
        return feature in self.view.features or elsewhere

    def errand(self, feature: str, calls: list[Call], reason: str) -> Decision | None:
        """Make calls where a feature is. A walk that may be long is a step of its own."""
        view = self.view
        if not self.can_reach(feature) or self.without_banned(calls) != calls:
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
    places = [place for place in standard_places() if is_open_at(place, hour)]
    return frozenset(("home", *(feature for place in places for feature in place.features)))
