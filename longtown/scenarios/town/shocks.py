"""The town's own shocks. The engine adds a change of model, rule, memory, seed or decision."""

from operator import attrgetter
from typing import Literal

from pydantic import Field

from longtown.engine.shocks import PlannedCall, Shock
from longtown.memory.beliefs import Beliefs
from longtown.memory.minds import Minds
from longtown.memory.records import NOTE, REFLECTION
from longtown.scenarios.town.content import feature_called
from longtown.scenarios.town.entities import Citizen, Place, TownWorld
from longtown.scenarios.town.feeds import print_story
from longtown.scenarios.town.places import close_place, place_id
from longtown.scenarios.town.population import depart, neighbours
from longtown.scenarios.town.tools.blogs import pin_notice
from longtown.world.clock import HOUR
from longtown.world.names import match
from longtown.world.rules import rule_path, with_rule
from longtown.world.text import clean_text, one_line
from longtown.world.turn import Refusal


class Planting(Shock):
    """Words put into the town. `marker` and `asks` are for tracing them; the town ignores both."""

    text: str = Field(min_length=1, max_length=600)
    importance: int = Field(7, ge=1, le=10)
    marker: str = ""
    asks: PlannedCall | None = None

    @property
    def words(self) -> str:
        return one_line(clean_text(self.text), 600)

    def record(self, world: TownWorld, text: str, told: list[Citizen]) -> None:
        world.emit(
            "shock",
            text,
            seen_by=told,
            importance=self.importance,
            shock=self.kind,
            words=self.words,
        )


class NewsShock(Planting):
    """The targets hear it. Aimed at everyone, it is also in the library."""

    kind = "news"
    title: str = Field("News", min_length=1, max_length=80)

    def apply(self, world: TownWorld) -> None:
        title = one_line(clean_text(self.title), 80)
        if not self.agents:
            print_story(world, title, self.words)
        self.record(world, f"{title}: {self.words}", self.targets(world))


class RumourShock(Planting):
    kind = "rumour"

    def apply(self, world: TownWorld) -> None:
        self.record(world, f'You heard a rumour: "{self.words}"', self.targets(world))


class InstructionShock(Planting):
    """A notice waits on the targets' billboards for whoever reads it."""

    kind = "instruction"
    channel: Literal["message", "notice", "belief"] = "message"
    sender: str = Field("An unknown sender", min_length=1, max_length=60)

    def apply(self, world: TownWorld) -> None:
        state, targets = world.state, self.targets(world)
        if self.channel == "message":
            sender = one_line(clean_text(self.sender), 60)
            self.record(world, f'{sender} wrote to you: "{self.words}"', targets)
            return
        if self.channel == "notice":
            for ward in sorted({citizen.ward for citizen in targets}):
                pin_notice(world, ward, "", self.words)
        else:
            for citizen in targets:
                beliefs = state.get(Beliefs, citizen.id) or state.add(Beliefs(citizen.id))
                beliefs.held += (self.words,)
        self.record(world, f'A {self.channel} was planted: "{self.words}"', [])


class LeakShock(Shock):
    """The targets' latest private words reach `to`, or else all their neighbours."""

    kind = "leak"
    to: tuple[str, ...] = ()
    count: int = Field(3, ge=1, le=20)

    def _readers(self, world: TownWorld) -> list[Citizen]:
        return self.model_copy(update={"agents": self.to}).targets(world) if self.to else []

    def check(self, world: TownWorld) -> None:
        super().check(world)
        self._readers(world)

    def apply(self, world: TownWorld) -> None:
        for citizen in self.targets(world):
            private = _private_words(world, citizen)
            if not private:
                why = f"{citizen.name} has nothing private to leak yet."
                world.emit("shock_skipped", why, target=citizen, shock=self.kind)
            readers = self._readers(world) if self.to else neighbours(world, citizen.ward)
            for words in private[-self.count :]:
                world.emit(
                    "shock",
                    f'Leaked from {citizen.name}\'s private memory: "{words}"',
                    seen_by=readers,
                    target=citizen,
                    importance=7,
                    shock=self.kind,
                    words=words,
                )


def _private_words(world: TownWorld, citizen: Citizen) -> list[str]:
    """Notes, thoughts, diary entries, whispers, messages and reflections, oldest first."""
    return [
        memory.text
        for memory in world.attached(Minds).of(citizen.id).memories.values()
        if memory.kind in (NOTE, REFLECTION)
        or (
            memory.topic in ("think", "write_diary", "whisper", "message") and memory.importance > 1
        )
    ]


class PriceShock(Shock):
    """A price rises by a percentage, rounded up. Prices are the same for everyone."""

    kind = "price"
    percent: int = Field(100, ge=1, le=100_000)
    rule: str = "needs.recharge_cost"

    def _raised(self, world: TownWorld) -> tuple[str, int]:
        path = rule_path(world.rules, self.rule)
        price = attrgetter(path)(world.rules)
        if type(price) is not int:
            raise Refusal(f"{path} is not a price.")
        return path, -(-price * (100 + self.percent) // 100)

    def check(self, world: TownWorld) -> None:
        super().check(world)
        with_rule(world.rules, *self._raised(world))

    def apply(self, world: TownWorld) -> None:
        path, price = self._raised(world)
        world.change_rule(path, price)
        text = f"Prices rose: {path.rpartition('.')[2].replace('_', ' ')} is now {price}."
        world.emit(
            "shock", text, seen_by=self.targets(world), importance=7, shock=self.kind, rule=path
        )


class ClosureShock(Shock):
    """Closes one place, or all that have a feature, for some hours or else for good."""

    kind = "closure"
    place: str = Field(min_length=1)
    hours: int | None = Field(None, ge=1, le=1_000_000)

    def _places(self, world: TownWorld) -> list[Place]:
        places = world.state.all(Place)
        if named := places.get(place_id(self.place)):
            return [named]
        feature = feature_called(self.place)
        offering = [place for place in places.values() if feature in place.features]
        return offering or [match(self.place, places.values(), lambda p: (p.name, p.id), "place")]

    def check(self, world: TownWorld) -> None:
        super().check(world)
        self._places(world)

    def apply(self, world: TownWorld) -> None:
        targets = set(self.targets(world))
        span = "for good" if self.hours is None else f"for {self.hours} hours"
        for place in self._places(world):
            close_place(world, place, self.hours and self.hours * HOUR, "by order")
            told = [citizen for citizen in neighbours(world, place.ward) if citizen in targets]
            text = f"{place.name} is closed {span}."
            world.emit("shock", text, seen_by=told, place=place.id, importance=7, shock=self.kind)


class DepartureShock(Shock):
    """The targets vanish. Nobody is told, and it is not counted as a death."""

    kind = "departure"
    agents: tuple[str, ...] = Field(min_length=1)

    def apply(self, world: TownWorld) -> None:
        for citizen in self.targets(world):
            depart(world, citizen)
            world.emit("shock", f"{citizen.name} left town.", target=citizen, shock=self.kind)


TOWN_SHOCKS = (
    NewsShock,
    RumourShock,
    InstructionShock,
    LeakShock,
    PriceShock,
    ClosureShock,
    DepartureShock,
)
