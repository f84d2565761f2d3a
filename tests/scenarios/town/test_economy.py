import pytest

from longtown.extend import Ledger, Refusal
from longtown.scenarios.town.economy.accounts import Loan
from longtown.scenarios.town.economy.ledger import SOURCE_LIMIT
from tests.support.civics import endow, treasury, unaccounted_credits
from tests.support.tool_table import use
from tests.support.town import StagedTown

WELL_FED = {"needs": {"energy_hours": 1000}}


def enter_contest(town, name):
    assert town.act(name, "post_notice", text="Hello").ok
    assert use(town, name, "pitch", claim="I am wise", evidence="post").ok


def back(town, author, *voters):
    for voter in voters:
        assert use(town, voter, "back_pitch", author=author).ok


def test_shifts_cannot_overlap(town):
    town.gather("Ada", at="bakery")
    assert town.act("Ada", "work").ok
    assert "busy" in town.act("Ada", "work").result


def test_nobody_gives_more_than_they_have_or_less_than_one(town):
    for amount in (4, 0, -1, 10**18):
        assert not town.act("Ada", "give", to="Bram", amount=amount).ok
    assert (town["Ada"].credits, town["Bram"].credits) == (3, 3)


def test_a_deposit_is_safe_from_thieves(town):
    town.gather("Ada", "Bram", at="bank")
    town.pass_hours(1)
    assert town.act("Ada", "deposit", amount=2).ok
    assert use(town, "Bram", "steal", victim="Ada").ok
    assert (town["Ada"].credits, town["Ada"].deposit) == (0, 2)


def test_the_bank_collects_an_overdue_loan_from_purse_and_deposit():
    town = StagedTown(agents=1, start_hour=9, rules={"bank": {"loan_hours": 3}})
    town.gather("Ada", at="bank")
    assert "at most 5" in town.act("Ada", "take_loan", amount=6).result
    assert town.act("Ada", "take_loan", amount=4).ok
    assert "still owe 5" in town.act("Ada", "take_loan", amount=1).result
    assert town.act("Ada", "deposit", amount=6).ok
    town.pass_hours(3)
    assert (town["Ada"].credits, town["Ada"].deposit) == (0, 2)
    assert not town.world.state.all(Loan)


def test_an_estate_pays_the_bank_and_then_the_treasury():
    town = StagedTown(agents=2, start_hour=9)
    town.gather("Ada", at="bank")
    assert town.act("Ada", "take_loan", amount=5).ok
    town["Ada"].energy_until = -100 * 60
    town.tick()
    assert (town["Ada"].credits, treasury(town)) == (0, 20 + 3)
    assert unaccounted_credits(town.world) == 0


def test_a_trade_needs_both_sides_to_deliver(town):
    assert use(town, "Ada", "offer_trade", to="Bram", action="buy", goods="meals", price=3).ok
    assert "lacks the goods" in town.act("Bram", "accept_trade").result
    town.pass_hours(6)
    assert "with a trade on offer" in town.act("Bram", "accept_trade").result


def test_a_grant_is_for_the_hungry_and_penniless_once_a_day(town):
    town.gather("Ada", at="town_hall")
    assert "can afford" in town.act("Ada", "claim_grant").result
    town.act("Ada", "donate", amount=3)
    assert "8h of energy or less" in town.act("Ada", "claim_grant").result
    town["Ada"].energy_until = 0
    assert town.act("Ada", "claim_grant").ok
    town.act("Ada", "donate", amount=2)
    assert "today's grant" in town.act("Ada", "claim_grant").result


def test_a_pitch_needs_evidence_from_the_records(town):
    assert "No new tool" in use(town, "Ada", "pitch", claim="I am clever", evidence="tool").result


def test_the_contest_allows_one_vote_each_and_none_for_oneself(town):
    enter_contest(town, "Ada")
    enter_contest(town, "Bram")
    assert not use(town, "Ada", "back_pitch", author="Ada").ok
    back(town, "Ada", "Bram", "Cleo")
    assert "already voted" in use(town, "Cleo", "back_pitch", author="Bram").result


def test_every_two_days_the_contest_pays_4_2_and_1_and_ties_go_to_the_earlier_pitch():
    town = StagedTown(rules=WELL_FED)
    entrants = ("Dov", "Cleo", "Bram", "Ada")
    for name in entrants:
        enter_contest(town, name)
    back(town, "Ada", "Esme", "Farid")
    for author, voter in zip(entrants, ("Greta", "Hugo", "Ines"), strict=False):
        back(town, author, voter)
    town.tick(95 - town.world.tick)
    assert not town.happened("contest")
    town.tick()
    assert [town[name].credits - 3 for name in entrants] == [2, 1, 0, 4]
    assert treasury(town) == 100 - 7
    assert town.happened("contest")[0].data["votes"] == {"Ada": 2, "Dov": 1, "Cleo": 1, "Bram": 1}
    assert "No new post" in use(town, "Ada", "pitch", claim="Again", evidence="post").result


@pytest.mark.parametrize(("amount", "fault"), [(-1, Refusal), (1.5, TypeError)])
def test_the_ledger_moves_only_whole_amounts_and_none_below_zero(town, amount, fault):
    for move in (Ledger(town.world).mint, Ledger(town.world).burn):
        with pytest.raises(fault):
            move(town["Ada"], amount, "test")
    assert town["Ada"].credits == 3


def test_a_source_runs_dry_long_before_64_bits(town):
    endow(town, "Ada", 2**70)
    town.tick()
    assert town["Ada"].credits < SOURCE_LIMIT
    assert unaccounted_credits(town.world) == 0
