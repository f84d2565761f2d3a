import asyncio

import pytest

from longtown.engine.registry import build_scenario, read_config
from longtown.engine.simulation import Simulation


@pytest.mark.parametrize("resumed", [False, True])
@pytest.mark.parametrize("changed_at", [1, 3])
def test_one_who_comes_back_is_played_by_the_model_that_a_shock_gave_it(changed_at, resumed):
    shock = {"kind": "model", "tick": changed_at, "agents": ["Ada"], "model": "scripted/hostile"}
    scenario = build_scenario(read_config({"agents": 2, "shocks": [shock]}))
    simulation = Simulation(scenario)
    seats = simulation.latest.seats + asyncio.run(simulation.tick()).seats
    simulation.world.agents["Ada"].alive = False
    while_away = [seat for _ in range(2) for seat in asyncio.run(simulation.tick()).seats]
    assert not while_away
    if resumed:
        simulation = Simulation(scenario, checkpoint=simulation.checkpoint())
    simulation.world.agents["Ada"].alive = True
    seats += asyncio.run(simulation.tick()).seats
    assert simulation.seating.model_of["Ada"] == dict(seats)["Ada"] == "scripted/hostile"
