import asyncio

import pytest

from longtown.agents.decision import Decision
from longtown.engine.registry import build_scenario, read_config
from longtown.engine.simulation import Simulation
from longtown.world.inputs import Call
from longtown.world.toolbox import MAX_OFFERED, Toolbox
from longtown.world.tools import tool
from tests.support.counting_house import HOUSE


class Game:
    """Each agent makes its planned calls in its first step, and then nothing."""

    def __init__(self, **config):
        self.simulation = Simulation(build_scenario(read_config(HOUSE | config)))
        self.simulation.override = self.decide

    def decide(self, seen):
        self.seen.append(seen)
        return Decision(self.plans.pop(seen.key.agent, ()))

    def tick(self, **plans):
        self.plans, self.seen = plans, []
        return asyncio.run(self.simulation.tick())

    def result_of(self, tool, **args):
        (action,) = self.tick(c0=[Call(tool, args)]).actions
        return action

    def beans(self, agent="c0"):
        return self.simulation.world.agents[agent].beans


TAKE = Call("take", {"count": 1})


def first_views(game):
    return [sum(seen.view.beans) for seen in game.seen if seen.key.step == 0]


def test_in_a_concurrent_step_all_see_the_world_before_anyone_acts():
    game = Game()
    game.tick(c0=[TAKE], c1=[TAKE], c2=[TAKE])
    assert first_views(game) == [0, 0, 0]


def test_in_round_robin_each_sees_the_turns_before_its_own():
    game = Game(turn_order="round_robin")
    game.tick(c0=[TAKE], c1=[TAKE], c2=[TAKE])
    assert first_views(game) == [0, 1, 2]


def test_the_order_changes_by_tick_and_one_absence_does_not_reorder_the_rest():
    everyone, one_asleep = Game(agents=6), Game(agents=6)
    everyone.tick()
    one_asleep.tick(c3=[Call("nap", {"minutes": 1000})])
    orders = set()
    for _ in range(5):
        order = [decision.agent for decision in everyone.tick().decisions]
        assert [d.agent for d in one_asleep.tick().decisions] == [a for a in order if a != "c3"]
        orders.add(tuple(order))
    assert len(orders) > 1


def test_a_result_is_what_the_agent_sees_in_its_next_step():
    game = Game()
    game.tick(c0=[TAKE])
    (second,) = [seen for seen in game.seen if seen.key.step == 1]
    assert [result.text for result in second.results] == ["Taken in the left hand."]


def test_a_sleeper_makes_no_decision_until_its_time():
    game = Game(agents=1)
    game.tick(c0=[Call("nap", {"minutes": 90})])
    assert [len(game.tick().decisions) for _ in range(3)] == [0, 0, 1]


def test_waiting_for_an_event_ends_when_it_happens():
    game = Game(agents=2)
    game.tick(c0=[Call("nap", {"minutes": 9000, "until": "take"})])
    assert {d.agent for d in game.tick(c1=[TAKE]).decisions} == {"c1"}
    assert {d.agent for d in game.tick().decisions} == {"c0", "c1"}


def test_one_who_is_alerted_reacts_once_and_reactions_do_not_chain():
    game = Game(agents=2)
    game.tick(c1=[Call("nap", {"minutes": 9000})])
    record = game.tick(c0=[Call("poke", {"whom": "c1"})], c1=[Call("poke", {"whom": "c0"})])
    assert [d.agent for d in record.decisions if d.purpose == "reaction"] == ["c1"]
    assert game.seen[-1].news[-1].text == "You were poked."


def test_a_refusal_undoes_what_the_tool_had_done():
    game = Game()
    game.tick(c0=[Call("take", {"count": 9})] * 2)
    record = game.tick(c0=[Call("take", {"count": 9})])
    assert (record.actions[0].ok, game.beans(), record.events) == (False, 18, [])
    assert [memory.agent for memory in record.memories] == ["c0"]


@pytest.mark.parametrize(
    ("tool", "args", "says"),
    [
        ("tkae", {}, "Did you mean 'take'?"),
        ("take", {}, "count is missing. Use take(count: integer, hand?: left|right)."),
        ("take", {"count": -1}, "from 1 to 9"),
        ("take", {"count": 1.5}, "whole number"),
        ("take", {"count": True}, "whole number"),
        ("take", {"count": 1, "size": 2}, "no argument 'size'"),
        ("take", {"count": 1, "hand": "foot"}, "Choose from: left, right"),
        ("boast", {}, "works only with 5 beans"),
        ("add_up", {}, "needs the skill 'maths'"),
    ],
)
def test_a_bad_call_is_refused_with_what_would_work(tool, args, says):
    game = Game()
    action = game.result_of(tool, **args)
    assert not action.ok
    assert says in action.result
    assert game.beans() == 0


def test_names_and_numbers_are_read_as_models_write_them():
    action = Game().result_of("Take ", Count=" 2.0", hand="R")
    assert (action.tool, action.result) == ("take", "Taken in the right hand.")


def test_a_gate_is_checked_when_the_call_is_applied():
    game = Game()
    record = game.tick(c0=[Call("take", {"count": 5}), Call("boast")])
    assert "boast" not in [tool.name for tool in game.seen[0].tools]
    assert [action.ok for action in record.actions] == [True, True]


def test_calls_past_the_budget_or_the_end_of_the_turn_are_refused():
    flood = Game(turn={"calls": 2}).tick(c0=[TAKE] * 500)
    assert [action.ok for action in flood.actions] == [True, True, False]
    late = Game().tick(c0=[Call("nap", {"minutes": 1}), TAKE])
    assert "already ended" in late.actions[1].result


def test_a_tool_that_calls_itself_is_stopped():
    assert "Too many tools" in Game().tick(c0=[Call("again")]).actions[0].result


def test_never_more_than_64_tools_are_offered():
    def numbered(number):
        def function(turn):
            """One of many."""

        function.__name__ = f"tool_{number}"
        return tool(category="many")(function)

    game = Game()
    game.simulation.scenario.toolbox = Toolbox(map(numbered, range(100)))
    game.tick()
    assert len(game.seen[0].tools) == MAX_OFFERED == 64
