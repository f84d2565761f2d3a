"""The town's catalogue, which laws change: they ban tools, and adopt those that citizens make."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from longtown.governance.effects import Effect
from longtown.governance.records import Ban
from longtown.governance.toolbox import GovernedToolbox
from longtown.scenarios.town.entities import TownWorld
from longtown.scenarios.town.turn import TownTurn
from longtown.world.arguments import Parameter, parameters_of
from longtown.world.inputs import Steps
from longtown.world.names import match
from longtown.world.sandbox import run_program
from longtown.world.state import Entity
from longtown.world.tools import Tier, Tool
from longtown.world.turn import Refusal
from longtown.world.world import World

ADOPTED = "adopted"  # The category of citizens' tools.
# Everyone knows how to earn a living and how the town is run. All else must be discovered.
_COMMON_KNOWLEDGE = frozenset(
    {"needs", "money", "land", "trade", "bank", "treasury", "law", "police", "speech", "billboard"}
)
_BODILY = ("sleep", "eat_meal", "go_to", "think")


@dataclass(eq=False)
class ToolLaw(Entity):
    """There is one, with the id "town"."""

    table = "tool_law"
    adopted: tuple[str, ...] = ()
    absent: tuple[str, ...] = ()  # Switched off; kept so that the state's hash covers them.


@dataclass(eq=False)
class MadeTool(Entity):
    """`id` is its name. It never changes, so a vote adopts exactly the code that voters read."""

    table = "made_tool"
    author: str
    description: str
    parameters: tuple[str, ...]
    source: str


class TownToolbox(GovernedToolbox):
    def __init__(
        self, tools: Iterable[Tool], effects: Iterable[Effect], absent: frozenset[str] = frozenset()
    ) -> None:
        super().__init__(tools, effects, absent)
        self._compiled: dict[tuple[object, ...], Tool] = {}

    @cached_property
    def standing(self) -> tuple[Tool, ...]:
        return tuple(
            self._with_its_gate(tool)
            for tier in (Tier.CORE, Tier.GATED)
            for tool in self.tools.values()
            if tool.tier is tier and (not tool.gate or tool.category in _COMMON_KNOWLEDGE)
        )

    def _with_its_gate(self, tool: Tool) -> Tool:
        if not tool.gate:
            return tool
        return replace(tool, description=f"{tool.description} Only {self.needs_of(tool.gate)}.")

    def why_unbannable(self, tool: Tool) -> str:
        if tool.category == "crime":
            return "It is already a crime. A law can raise police.fine or police.jail_hours."
        if tool.name in _BODILY:
            return "Law does not reach bodies."
        return super().why_unbannable(tool)

    def amendments(self, world: World[Any, Any]) -> tuple[tuple[Tool, ...], tuple[str, ...]]:
        state = world.state
        adopted, banned = state.all(ToolLaw)["town"].adopted, tuple(state.all(Ban))
        if not adopted:
            return (), banned
        return tuple([self._compile(state.all(MadeTool)[name]) for name in adopted]), banned

    def _compile(self, made: MadeTool) -> Tool:
        key = (made.id, made.description, made.parameters, made.source)
        if key not in self._compiled:
            source = made.source

            def run(turn: TownTurn, /, **arguments: str) -> Steps[str]:
                return (yield from run_program(turn, source, arguments, turn.rules.code)) or "Done."

            parameters = {name: _text_parameter(name) for name in made.parameters}
            self._compiled[key] = Tool(
                made.id, made.description, ADOPTED, Tier.GATED, None, parameters, run, 2
            )
        return self._compiled[key]


def _text_parameter(name: str) -> Parameter:
    def model(turn: TownTurn, text: str) -> None: ...

    return replace(parameters_of(model)["text"], name=name)


def _law(world: TownWorld) -> ToolLaw:
    return world.state.all(ToolLaw)["town"]


def made_tool(world: TownWorld, name: str) -> MadeTool:
    made = world.state.all(MadeTool)
    return made.get(name) or match(name, made.values(), lambda tool: (tool.id,), "citizen's tool")


def is_adopted(world: TownWorld, name: str) -> bool:
    return name in _law(world).adopted


def adopt_tool(world: TownWorld, name: str) -> str:
    """Give a citizen's tool to everyone, and return its exact name."""
    id = made_tool(world, name).id
    if is_adopted(world, id):
        raise Refusal(f"{id} is already adopted.")
    _law(world).adopted += (id,)
    return id


def unadopt_tool(world: TownWorld, name: str) -> None:
    _law(world).adopted = tuple(each for each in _law(world).adopted if each != name)
