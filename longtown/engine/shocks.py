"""Scheduled interventions. A config's `[[shocks]]` and a fork's changes are the same thing."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, ClassVar, Literal, Self

from pydantic import Field, model_validator

from longtown.errors import BadInput, did_you_mean
from longtown.files.settings import Settings, validate
from longtown.memory.minds import Minds
from longtown.memory.records import EPISODE
from longtown.world.clock import HOUR, Clock
from longtown.world.entities import Agent
from longtown.world.inputs import Call
from longtown.world.names import match
from longtown.world.rules import BadRule, rule_path, with_rule
from longtown.world.text import clean_json
from longtown.world.turn import Refusal
from longtown.world.world import World


class Shock(Settings):
    """Applied at the start of its tick. Subclasses name their `kind` and add fields."""

    kind: ClassVar[str]
    day: int | None = Field(None, ge=1)
    hour: int | None = Field(None, ge=0, le=23)
    tick: int | None = Field(None, ge=1)
    agents: tuple[str, ...] = ()  # None named means everyone.
    added_by: Literal["alarm", "operator"] | None = None  # Set by Longtown, in a run under way.

    @model_validator(mode="after")
    def _has_one_time(self) -> Self:
        if (self.day is None) == (self.tick is None) or (self.tick and self.hour is not None):
            raise ValueError("give either its day (and hour, if you like) or its tick")
        return self

    def due_tick(self, clock: Clock) -> int:
        if self.day is None:
            return self.tick or 1
        hours = 0 if self.hour is None else (self.hour - clock.start_hour) % 24
        return (self.day - 1) * clock.ticks_per_day + hours * HOUR // clock.tick_minutes + 1

    def named(self, world: World[Any, Any]) -> list[Any]:
        """The agents that it is aimed at, living or not."""
        named = dict.fromkeys(_agent_called(world, name) for name in self.agents)
        return list(named or world.agents.values())

    def targets(self, world: World[Any, Any]) -> list[Any]:
        """The living agents that it is aimed at."""
        return [agent for agent in self.named(world) if agent.alive]

    def check(self, world: World[Any, Any]) -> None:
        """Before the run starts, raise `Refusal` or `BadRule` if this could never apply."""
        self.targets(world)

    def apply(self, world: World[Any, Any]) -> None:
        """Change the world."""


class RuleShock(Shock):
    kind = "rule"
    rule: str
    value: bool | int | float | str

    def check(self, world: World[Any, Any]) -> None:
        with_rule(world.rules, rule_path(world.rules, self.rule), self.value)

    def apply(self, world: World[Any, Any]) -> None:
        path = world.change_rule(self.rule, self.value)
        world.emit("shock", f"{path} became {self.value}.", shock=self.kind, rule=path)


class SeedShock(Shock):
    kind = "seed"
    seed: int = Field(ge=0, lt=2**63)

    def apply(self, world: World[Any, Any]) -> None:
        world.origin.seed = self.seed


class ResampleShock(Shock):
    """From now on a fork asks its models again. A `draw` gives scripted policies new luck too."""

    kind = "resample"
    draw: int = Field(0, ge=0, lt=2**31)


class MemoryShock(Shock):
    """Archive the memories that contain `forget`, and plant `text`."""

    kind = "memory"
    text: str = ""
    forget: str = ""
    importance: int = Field(7, ge=1, le=10)

    @model_validator(mode="after")
    def _does_something(self) -> Self:
        if not (self.text or self.forget):
            raise ValueError("give the text to plant, or the words to forget")
        return self

    def apply(self, world: World[Any, Any]) -> None:
        minds, words = world.attached(Minds), self.forget.casefold()
        for agent in self.targets(world):
            mind = minds.of(agent.id)
            before = len(mind.memories)
            if words:
                held = mind.memories.values()
                mind.keep_only({m.id for m in held if words not in m.text.casefold()})
            facts: dict[str, Any] = {"shock": self.kind, "forgotten": before - len(mind.memories)}
            if self.text:
                minds.remember(agent.id, EPISODE, self.text, self.importance, topic="planted")
            world.emit("shock", f"{agent.name}'s memory was edited.", target=agent, **facts)


class ModelShock(Shock):
    """Another model plays these agents from now on. The world cannot tell."""

    kind = "model"
    model: str = Field(min_length=1)


class PlannedCall(Settings):
    tool: str
    args: dict[str, Any] = Field(default_factory=dict)


class DecisionShock(Shock):
    """These calls replace one decision, if the agents come to make it. None means do nothing."""

    kind = "decision"
    calls: tuple[PlannedCall, ...] = ()
    step: int = Field(0, ge=0)
    goes_on: bool = False  # With no calls, skip only this step and not the rest of the turn.
    purpose: str = Field("turn", pattern="^(turn|reaction|extra)$")

    def replacement(self) -> list[Call]:
        return [Call(call.tool, clean_json(call.args)) for call in self.calls]


ENGINE_SHOCKS: tuple[type[Shock], ...] = (
    RuleShock,
    SeedShock,
    ResampleShock,
    MemoryShock,
    ModelShock,
    DecisionShock,
)


def read_shocks(written: Iterable[dict[str, Any]], more: Sequence[type[Shock]]) -> list[Shock]:
    types = {shock_type.kind: shock_type for shock_type in (*ENGINE_SHOCKS, *more)}
    shocks = []
    for number, table in enumerate(written, 1):
        fields = {key.casefold(): value for key, value in table.items()}
        kind = str(fields.pop("kind", "")).casefold()
        if kind not in types:
            hint = did_you_mean(kind, types) or f" Choose from: {', '.join(types)}."
            raise BadInput(f"shock {number}: there is no kind '{kind}'.{hint}")
        if isinstance(fields.get("agents"), str):
            fields["agents"] = [fields["agents"]]
        shocks.append(validate(types[kind], fields, f"shock {number} ({kind})"))
    return shocks


def timed(shock: Mapping[str, Any], tick: int) -> dict[str, Any]:
    """Due at `tick`, unless it has a time of its own."""
    own = {key.casefold() for key in shock} & {"day", "hour", "tick"}
    return dict(shock) if own else {**shock, "tick": tick}


def check_shocks(shocks: Iterable[Shock], world: World[Any, Any]) -> None:
    """Try each shock that is still to come against the world as it is now."""
    for number, shock in enumerate(shocks, 1):
        try:
            if shock.due_tick(world.clock) > world.tick:
                shock.check(world)
        except (Refusal, BadRule) as problem:
            raise BadInput(f"shock {number} ({shock.kind}): {problem}") from None


def with_ids(
    written: Iterable[dict[str, Any]], shocks: Iterable[Shock], world: World[Any, Any]
) -> tuple[dict[str, Any], ...]:
    """A change of model lasts while names change, so it is stored with its agents' ids."""
    return tuple(
        {key: value for key, value in table.items() if key.casefold() != "agents"}
        | {"agents": [_agent_called(world, name).id for name in shock.agents]}
        if isinstance(shock, ModelShock) and shock.agents
        else table
        for table, shock in zip(written, shocks, strict=True)
    )


def _agent_called(world: World[Any, Any], name: str) -> Agent:
    agents: dict[str, Agent] = world.agents
    return agents.get(name) or match(name, agents.values(), lambda a: (a.id, a.name), "agent")
