"""A row of the table that shows each of the town's tools at work.

Rows live in `tests/scenarios/town/tool_rows/`, as a list named ROWS in each module.
"""

import importlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from longtown.world.tools import Tier
from tests.support.town import StagedTown


@dataclass
class Row:
    """Ada, Bram and Cleo stand `at` a place at 09:00. After the `given` steps, Ada uses the tool.

    The row says what that does: the result `tells` some words, or `watch(town)` `becomes` a value
    that it was not before, or both. A skill is loaded for whoever needs it.
    """

    tool: str
    args: dict = field(default_factory=dict)
    at: str = "plaza"
    given: Sequence[Callable] = ()
    tells: str = ""
    watch: Callable | None = None
    becomes: object = True
    config: dict = field(default_factory=dict)

    def stage(self):
        town = StagedTown(**{"agents": 3, "start_hour": 9, **self.config})
        town.gather(*town.world.agents, at=self.at)
        for step in self.given:
            step(town)
        return town


def all_rows():
    paths = sorted(Path(__file__).parents[1].glob("scenarios/town/tool_rows/*.py"))
    modules = (importlib.import_module(f"tests.scenarios.town.tool_rows.{p.stem}") for p in paths)
    return [row for module in modules for row in module.ROWS]


def use(town, agent, tool, /, **args):
    """Like `town.act`, with the tool's skill loaded."""
    known = town.simulation.scenario.toolbox.tools.get(tool)
    if known and known.tier is Tier.SKILL and known.category not in town[agent].skills:
        town[agent].skills += (known.category,)
    return town.act(agent, tool, **args)


def does(agent, tool, /, **args):
    """A step: someone uses a tool, and it works."""

    def step(town):
        action = use(town, agent, tool, **args)
        assert action.ok, f"{tool}: {action.result}"

    return step


def has(agent, /, **fields):
    """A step: set a citizen's fields."""

    def step(town):
        for name, value in fields.items():
            setattr(town[agent], name, value)

    return step


def hours_pass(hours):
    return lambda town: town.pass_hours(hours)


def field_of(agent, name):
    return lambda town: getattr(town[agent], name)


def remembers(agent, words):
    return lambda town: words in town.memories_of(agent)


def how_many(entity_type):
    return lambda town: len(town.world.state.all(entity_type))


def trust(agent, other):
    return lambda town: town.simulation.minds.of(agent).trust_in(other)
