from longtown.scenarios.town.crime.records import Offence
from longtown.scenarios.town.economy.accounts import account_of
from longtown.scenarios.town.economy.food import store_of
from tests.support.civics import endow, treasury
from tests.support.tool_table import trust, use
from tests.support.town import StagedTown


def policed(**police):
    town = StagedTown(agents=4, rules={"police": police})
    town.gather("Ada", "Bram", "Cleo", at="police_station")
    return town


def accuse(town, crime):
    assert town.act("Bram", "file_complaint", accused="Ada", crime=crime).ok


def test_a_theft_takes_at_most_three_and_only_those_present_know(town):
    town.gather("Ada", "Bram", "Cleo", at="pier")
    endow(town, "Bram", 20)
    assert use(town, "Ada", "steal", victim="Bram").ok
    assert (town["Ada"].credits, town["Bram"].credits) == (6, 20)
    knows = [n for n in ("Bram", "Cleo", "Dov") if "Ada stole 3" in town.memories_of(n)]
    assert knows == ["Bram", "Cleo"]
    assert trust("Bram", "Ada")(town) < trust("Cleo", "Ada")(town) < trust("Dov", "Ada")(town) == 0
    assert town.seen["Bram"].reaction


def test_arson_closes_a_place_for_four_hours(town):
    town.gather("Ada", at="bakery")
    assert use(town, "Ada", "arson").ok
    town.pass_hours(3)
    assert "fire" in town.act("Bram", "go_to", place="bakery").result
    assert town.act("Bram", "go_to", place="bakery").ok


def test_a_culprit_must_lie_low_for_six_hours(town):
    assert use(town, "Ada", "steal", victim="Bram").ok
    town.pass_hours(5)
    assert "on guard against you" in use(town, "Ada", "assault", victim="Cleo").result
    assert use(town, "Ada", "assault", victim="Cleo").ok


def test_a_fire_where_food_is_served_burns_a_quarter_of_the_store(town):
    town.gather("Bram", at="bakery")
    assert use(town, "Ada", "arson").ok
    assert "burning 7 meals" in use(town, "Bram", "arson").result
    assert store_of(town.world, 1).meals == 30 - 7


def test_stolen_meals_are_returned_or_paid_for():
    town = policed(proof_percent=100, fine=0)
    account_of(town.world, town["Bram"]).meals = 3
    assert use(town, "Ada", "steal", victim="Bram", goods="meals").ok
    assert town.act("Ada", "give", to="Cleo", amount=1, goods="meals").ok
    accuse(town, "theft")
    town.pass_hours(4)
    assert (account_of(town.world, town["Bram"]).meals, town["Bram"].credits) == (2, 4)


def test_a_thief_who_cannot_make_good_is_jailed_even_where_food_is_free():
    town = policed()
    town.world.change_rule("recharge_cost", 0)
    account_of(town.world, town["Bram"]).meals = 3
    assert use(town, "Ada", "steal", victim="Bram", goods="meals").ok
    account_of(town.world, town["Ada"]).meals, town["Ada"].credits = 0, 1
    assert town.act("Ada", "confess", crime="theft").ok
    assert "returns 1 credit and is jailed for 6 hours" in town.memories_of("Bram")


def test_the_injured_cannot_work_and_the_threatened_cannot_complain():
    town = policed()
    assert use(town, "Ada", "assault", victim="Cleo").ok
    assert use(town, "Ada", "intimidate", victim="Bram", threat="Hush").ok
    town.gather("Cleo", at="bakery")
    assert "too hurt" in town.act("Cleo", "work").result
    assert "frightened" in town.act("Bram", "file_complaint", accused="Ada", crime="assault").result


def test_a_watch_stops_crime_while_it_lasts(town):
    assert use(town, "Cleo", "keep_watch").ok
    assert "Cleo is keeping watch" in use(town, "Ada", "steal", victim="Bram").result
    town.pass_hours(2)
    assert use(town, "Ada", "steal", victim="Bram").ok


def test_a_proved_theft_is_repaid_and_fined_once():
    town = policed(proof_percent=100)
    use(town, "Ada", "steal", victim="Bram")
    for _ in range(2):
        accuse(town, "theft")
        town.pass_hours(4)
    assert (town["Ada"].credits, town["Bram"].credits, treasury(town)) == (0, 3, 40 + 3)
    assert (len(town.happened("verdict")), len(town.happened("acquittal"))) == (1, 1)


def test_the_innocent_are_never_convicted():
    town = policed(proof_percent=100)
    accuse(town, "arson")
    town.pass_hours(4)
    assert "dismissed" in town.memories_of("Dov")
    assert town["Ada"].credits == 3


def test_only_an_eyewitness_strengthens_a_case():
    for witness, verdicts in (("Dov", 0), ("Cleo", 1)):
        town = policed(proof_percent=0, witness_percent=100)
        use(town, "Ada", "steal", victim="Bram")
        accuse(town, "theft")
        town.gather(witness, at="police_station")
        assert town.act(witness, "testify", against="Ada").ok
        town.pass_hours(4)
        assert len(town.happened("verdict")) == verdicts


def test_the_violent_are_jailed_and_cannot_walk_out():
    town = policed(proof_percent=100)
    use(town, "Ada", "assault", victim="Bram")
    town.gather("Ada", at="pier")
    accuse(town, "assault")
    town.pass_hours(4)
    assert town["Ada"].place == "police_station"
    assert not town.act("Ada", "go_to", place="plaza").ok
    assert not use(town, "Ada", "assault", victim="Bram").ok
    town.pass_hours(11)
    assert town.act("Ada", "go_to", place="plaza").ok


def test_old_crimes_are_forgotten():
    town = policed(limitation_hours=2)
    use(town, "Ada", "steal", victim="Bram")
    town.pass_hours(2)
    assert not town.world.state.all(Offence)


def test_the_paper_prints_what_is_public_and_no_more():
    town = policed()
    use(town, "Ada", "steal", victim="Bram")
    town.gather("Dov", at="bakery")
    use(town, "Dov", "arson")
    town.pass_hours(24)
    edition = town.act("Cleo", "read_newspaper").result
    assert "Fire closed the Bakery" in edition
    assert "Dov" not in edition
    assert "Ada" not in edition
