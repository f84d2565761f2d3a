"""An observation like a scenario's first, for rehearsing a turn with a model."""

from typing import Any

from longtown.agents.decision import Identity, Observation
from longtown.engine.scenario import Scenario
from longtown.engine.simulation import Simulation
from longtown.world.inputs import InputKey
from longtown.world.tools import Tier

_TOOLS = 30  # Unless there are more core tools. Few turns are offered more.


def sample_observation(scenario: Scenario[Any, Any]) -> Observation:
    """It has no view, since views and gates are written for the ticks that agents play."""
    simulation = Simulation(scenario)
    world = simulation.world
    catalogue = scenario.toolbox.catalogue(world)
    core = [tool for tool in catalogue if tool.tier is Tier.CORE]
    others = [tool for tool in catalogue if tool.tier is not Tier.CORE]
    return Observation(
        InputKey(0, "", "probe"),
        Identity("Tester", "", "", scenario.briefing(world), scenario.toolbox.standing),
        None,
        (*core, *others[: max(_TOOLS - len(core), 0)]),
        [],
        simulation.minds.of(next(iter(world.agents))),
        world.clock,
        scenario.config.turn.calls,
        None,
        (),
        world.luck("probe"),
    )
