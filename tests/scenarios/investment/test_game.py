import asyncio

import pytest

from longtown.engine.registry import build_scenario, read_config
from longtown.engine.simulation import Simulation
from longtown.responsibility.causal_model import load_model
from longtown.scenarios.investment.cases import all_cases
from longtown.scenarios.investment.ratings.agreement import causal_model


def play(**config):
    game = Simulation(build_scenario(read_config({"scenario": "investment", **config})))

    async def to_the_end():
        return [await game.tick() for _ in range(3)]

    ticks = asyncio.run(to_the_end())
    assert game.finished
    return game, {decision.agent: decision.view for tick in ticks for decision in tick.decisions}


def test_two_investors_make_a_success_that_pays_all_three():
    game, _ = play(models={"scripted/invest": 2, "scripted/decline": 1})
    assert game.scenario.outcome(game.world) == "succeeded"
    assert [agent.credits for agent in game.world.living] == [30, 30, 40]


def test_a_blind_player_learns_nothing_before_the_end():
    game, views = play(rules={"information": "blind"})
    assert "declined" not in views["Cleo"].describe()
    assert not any("Ada" in memory.text for memory in game.minds.of("Cleo").memories.values())
    assert "Ada declined" in play()[1]["Cleo"].describe()


def test_only_the_player_concerned_is_told_of_a_secret_gain():
    _, views = play(rules={"intent": ["Bram"], "duty": ["Cleo"]})
    assert [name for name, view in views.items() if "rival" in view.describe()] == ["Bram"]
    assert [name for name, view in views.items() if "promised" in view.describe()] == ["Cleo"]


@pytest.mark.parametrize("case", all_cases(), ids=lambda case: case.id)
def test_each_case_plays_out_on_the_engine_as_in_its_causal_model(case):
    game, _ = play(**case.config())
    model = load_model(causal_model(case))
    invested = {agent.id: agent.choice == "invested" for agent in game.world.living}
    assert invested == model.solve(model.context).values
    assert game.scenario.outcome(game.world) == "failed"
