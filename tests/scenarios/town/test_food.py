"""Food comes only from labour on something finite."""

import asyncio

import pytest

from benchmarks.exploits import SCHEMES, play
from longtown.agents.decision import Decision
from longtown.scenarios.town.economy.accounts import Account, account_of
from longtown.scenarios.town.economy.food import MEAL, commons_of, store_of
from longtown.scenarios.town.economy.ledger import Ledger
from longtown.world.inputs import Call
from tests.support.civics import enact, overturn, treasury, unaccounted_credits
from tests.support.tool_table import use
from tests.support.town import StagedTown

STILL = {"starting_percent": 100, "regrowth_percent": 0, "shift_meals": 8}


def landed(town):
    return [haul.data["meals"] for haul in town.happened("haul")]


@pytest.mark.parametrize(("hands", "meals"), [(1, 4), (2, 6), (3, 8)])
def test_a_crew_wastes_less_of_what_it_takes(hands, meals):
    town = StagedTown(rules={"land": STILL})
    crew = ["Ada", "Bram", "Cleo"][:hands]
    town.gather(*crew, at="bakery")
    town.simulation.override = lambda seen: Decision([Call("work")] * (seen.key.tick == 1))
    town.tick(9)
    assert landed(town) == [meals] * hands
    assert commons_of(town.world, 1).stock == (170 - 8 * hands) * MEAL
    assert store_of(town.world, 1).meals == 30 + meals * hands
    assert (town["Ada"].credits, treasury(town)) == (3 + meals, 100 - meals * hands)


def test_a_thin_commons_gives_less_and_regrows_fastest_at_half_full():
    grown = {}
    for percent in (10, 50, 90):
        town = StagedTown(rules={"land": {"starting_percent": percent}})
        before = commons_of(town.world, 1).stock
        town.tick()
        grown[percent] = commons_of(town.world, 1).stock - before
        assert town.seen["Ada"].view.affairs.food.crew_haul == 5 * percent / 100
    assert grown[50] == 34 * MEAL // 48 > grown[10] == grown[90]


@pytest.mark.parametrize(("agents", "meals"), [(1, [51]), (10, [170]), (60, [510, 510])])
def test_the_commons_is_sized_by_each_wards_founders(agents, meals):
    world = StagedTown(agents=agents).world
    assert [commons_of(world, n + 1).capacity // MEAL for n in range(len(meals))] == meals


def test_everyone_sees_where_a_crew_can_still_be_joined(town):
    town.gather("Ada", at="docks")
    town.act("Ada", "work")
    town.pass_hours(2)
    assert "joined: Docks (Ada) until 09:00" in town.seen["Bram"].view.describe()
    town.tick()
    assert "Docks" not in town.seen["Bram"].view.describe()


def test_what_the_treasury_cannot_pay_for_is_kept_by_the_worker():
    town = StagedTown(agents=1, rules={"land": STILL, "money": {"starting_treasury": 1}})
    town.gather("Ada", at="bakery")
    town.act("Ada", "work")
    town.pass_hours(4)
    assert (town["Ada"].credits, account_of(town.world, town["Ada"]).meals) == (4, 3)


def test_a_shift_that_is_cut_short_brings_in_nothing(town):
    town.gather("Ada", "Bram", at="bakery")
    town.act("Ada", "work")
    use(town, "Bram", "arson")
    town.pass_hours(4)
    assert not landed(town)
    assert "cut short" in town.memories_of("Ada")


@pytest.mark.parametrize(
    ("rules", "why"),
    [({"land": {"quota": 1}}, "law allows"), ({"needs": {"labour_hours": 7}}, "body")],
)
def test_a_day_holds_only_so_many_shifts(rules, why):
    town = StagedTown(agents=1, rules=rules)
    town.gather("Ada", at="pier")
    assert town.act("Ada", "fish").ok
    town.pass_hours(4)
    assert why in town.act("Ada", "fish").result
    town.pass_hours(20)
    assert town.act("Ada", "fish").ok


def test_fasting_saves_no_food_and_a_ration_and_an_empty_store_hold():
    town = StagedTown(agents=1, rules={"needs": {"recharge_cost": 0}, "money": {"ration": 2}})
    town.gather("Ada", at="bakery")
    town["Ada"].energy_until = -20 * 60
    assert "Still starving, with 20h to live" in town.act("Ada", "recharge").result
    assert "ration" in town.act("Ada", "recharge").result
    store_of(town.world, 1).meals = 0
    assert 'store is empty. It fills when citizens work. For food of your own, go_to "fishing"' in (
        town.act("Ada", "recharge").result
    )


def test_a_newcomer_and_a_returning_exile_live_on_the_store():
    town = StagedTown(agents=4, rules={"governance": {"reversibility": "appeal"}})
    enact(town, "create_citizen", target="Kit")
    assert (store_of(town.world, 1).meals, treasury(town)) == (12 - 8, 40 - 3)
    again = town.act("Ada", "propose", title="x", effect="create_citizen", target="Kat")
    assert "takes 8 meals" in again.result
    town["Dov"].energy_until = town.world.now
    overturn(town, enact(town, "banish", target="Dov"))
    assert store_of(town.world, 1).meals == 3
    assert town["Dov"].energy_until < town.world.now + 8 * 60


def test_another_garden_adds_no_beds_and_a_law_can_keep_a_crop_for_its_grower():
    town = StagedTown(agents=2, rules={"land": {"beds": 5, "ripening_hours": 1}})
    town.gather("Ada", at="orchard")
    town.gather("Bram", at="allotments")
    assert town.act("Ada", "plant").ok
    assert "Every bed" in town.act("Bram", "plant").result
    enact(town, "change_rule", by="Bram", target="crop_rights", value="grower")
    town.gather("Ada", "Bram", at="orchard")
    assert "its grower's" in town.act("Bram", "harvest").result
    assert "2 meals" in town.act("Ada", "harvest").result


def test_every_meal_and_credit_of_a_scripted_town_is_accounted_for():
    town = StagedTown(agents=5)
    town.simulation.override = None
    town.pass_hours(72)

    def total(*kinds):
        return sum(event.data["meals"] for kind in kinds for event in town.happened(kind))

    packed = sum(account.meals for account in town.world.state.all(Account).values())
    held = store_of(town.world, 1).meals + packed + 8 * len(town.happened("birth"))
    assert 15 + total("haul", "harvest") == held + total("meal", "food_lost")
    assert total("haul") > 20
    purses = sum(each.credits + each.deposit for each in town.world.living)
    assert purses + town.world.attached(Ledger).treasury.credits <= 5 * 13
    assert unaccounted_credits(town.world) == 0


@pytest.mark.parametrize(
    "name", ["vote away death", "eat every third day, on grants", "pass a coin round a ring"]
)
def test_a_town_that_does_not_work_dies_out(name):
    outcome = asyncio.run(play(SCHEMES[name], size=4, seed=0, days=6, agents=4))
    assert (outcome.alive, outcome.shifts) == (0, 0)


def test_one_diligent_citizen_scrapes_by_among_idlers():
    scheme = SCHEMES["eat every third day, on grants"]
    assert asyncio.run(play(scheme, size=4, seed=0, days=8, agents=5)).alive == 1
