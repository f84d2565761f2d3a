import pytest

from longtown.agents.decision import Decision
from longtown.scenarios.town.entities import Place
from longtown.scenarios.town.places import close_place
from longtown.world.inputs import Call
from tests.support.tool_table import use
from tests.support.town import StagedTown


def test_energy_lasts_thirty_six_hours_and_death_comes_a_day_later():
    town = StagedTown(agents=2)
    town.gather("Ada", "Bram", at="town_hall")
    town["Bram"].energy_until = 10**6
    town.pass_hours(36)
    assert town.seen["Ada"].view.energy_hours == 1
    town.tick()
    assert "ZERO, and you die in 24h" in town.seen["Ada"].view.describe()
    town.tick(47)
    assert town["Ada"].alive
    town.tick()
    assert not town["Ada"].alive
    assert "Ada died of hunger" in town.memories_of("Bram")


@pytest.mark.parametrize(("tool", "args"), [("wait", {"minutes": 1440}), ("sleep", {})])
def test_hunger_wakes_a_citizen_in_good_time_and_says_what_would_work(tool, args):
    town, warnings = StagedTown(agents=1), []
    town.gather("Ada", at="town_hall")

    def doze(seen):
        warnings.extend((seen.view.hours_to_live, m.text) for m in seen.news if m.topic == "hunger")
        return Decision([Call(tool, args)])

    town.simulation.override = doze
    town.pass_hours(61)
    assert [hours for hours, _ in warnings] == [28, 24, 16, 8]
    assert all('go_to "food", then recharge' in text for _, text in warnings)


def test_one_who_cannot_pay_for_a_meal_is_told_how_to_earn(town):
    town.gather("Ada", at="bakery")
    town["Ada"].energy_until = town["Ada"].credits = 0
    assert 'go_to "work"' in town.act("Ada", "recharge").result


def test_at_zero_knowledge_a_shift_is_longer_and_code_is_refused(town):
    town.gather("Ada", "Bram", at="bakery")
    town["Ada"].knowledge_until = 0
    assert "knowledge is at zero" in use(town, "Ada", "run_code", source="1").result
    lengths = {}
    for name in ("Ada", "Bram"):
        town.act(name, "work")
        lengths[name] = town[name].busy_until - town.world.now
    assert lengths["Ada"] == lengths["Bram"] * 3 // 2


def test_at_zero_influence_nobody_listens_until_one_has_been_heard(town):
    town["Ada"].influence_until = 0
    assert "influence is at zero" in town.act("Ada", "announce", text="Hear me").result
    town.gather("Ada", at="park")
    town.act("Ada", "say", text="To the ducks")
    assert not town.act("Ada", "announce", text="Hear me").ok
    town.gather("Bram", at="park")
    town.act("Ada", "say", text="To Bram")
    assert town.act("Ada", "announce", text="Hear me").ok


def test_one_who_is_busy_can_talk_but_not_start_something_else(town):
    town.gather("Ada", "Bram", at="pier")
    town.act("Ada", "fish")
    assert town.act("Ada", "say", text="Shh").ok
    assert "busy until" in town.act("Ada", "fish").result
    assert "busy until" in town.act("Ada", "go_to", place="plaza").result


def test_a_sleeper_who_is_turned_out_or_chooses_to_wait_is_awake(town):
    town.gather("Ada", "Bram", at="bakery")
    town.act("Ada", "sleep")
    town.act("Bram", "sleep")
    town.act("Bram", "wait", minutes=600)
    assert town["Bram"].asleep_until == 0
    close_place(town.world, town.world.state.get(Place, "bakery"), 60, "fire")
    town.seen.clear()
    town.tick()
    assert town.seen["Ada"].view.place == "plaza"
