from longtown.scenarios.town.economy.accounts import Loan, peek_account
from longtown.scenarios.town.economy.contest import Pitch
from longtown.scenarios.town.economy.trade import Offer
from tests.support.civics import treasury
from tests.support.tool_table import Row, does, field_of, has, hours_pass, how_many, remembers

CREDITS = field_of("Ada", "credits")
MEALS = [has("Bram", place="market"), does("Bram", "buy_meals")]
OFFER = [*MEALS, does("Bram", "offer_trade", to="Ada", action="sell", goods="meals", price=2)]
PITCH = [
    does("Bram", "post_notice", text="Hello"),
    does("Bram", "pitch", claim="I am kind", evidence="post"),
]


def goods(kind):
    return lambda town: getattr(peek_account(town.world, town["Ada"]), kind)


def hours_of_energy(town):
    return (town["Ada"].energy_until - town.world.now) // 60


def turns_of_ada(town):
    return {d.purpose for d in town.simulation.latest.decisions if d.agent == "Ada"}


ROWS = [
    Row("work", at="bakery", given=[does("Bram", "work")], tells="with Bram"),
    Row("read_food_log", at="market", given=MEALS, tells="Bram 0/0/1"),
    Row("make_ware", at="workshop", watch=goods("wares"), becomes=1),
    Row(
        "sell_wares",
        at="workshop",
        given=[does("Ada", "make_ware"), hours_pass(5), has("Ada", place="exchange")],
        config={"rules": {"money": {"ware_price": 1}}},
        watch=CREDITS,
        becomes=4,
    ),
    Row("buy_meals", at="market", watch=lambda t: (goods("meals")(t), CREDITS(t)), becomes=(1, 1)),
    Row(
        "eat_meal",
        at="market",
        given=[does("Ada", "buy_meals"), has("Ada", energy_until=0)],
        watch=hours_of_energy,
        becomes=7,
    ),
    Row("give", {"to": "Bram", "amount": 2}, watch=field_of("Bram", "credits"), becomes=5),
    Row(
        "offer_trade",
        {"to": "Bram", "action": "buy", "goods": "wares", "price": 2},
        watch=remembers("Bram", "Ada offers to buy from you 1 ware for 2 credits"),
    ),
    Row(
        "accept_trade", given=OFFER, watch=lambda t: (goods("meals")(t), CREDITS(t)), becomes=(1, 1)
    ),
    Row("decline_trade", given=OFFER, watch=how_many(Offer), becomes=0),
    Row("donate", {"amount": 2}, at="town_hall", watch=treasury, becomes=32),
    Row(
        "claim_grant",
        at="town_hall",
        given=[has("Ada", credits=0, energy_until=0)],
        watch=CREDITS,
        becomes=2,
    ),
    Row("audit_accounts", at="records_office", tells="holds 30 of the town's 39 credits"),
    Row("deposit", {"amount": 2}, at="bank", watch=field_of("Ada", "deposit"), becomes=2),
    Row(
        "withdraw",
        {"amount": 4},
        at="bank",
        given=[has("Ada", deposit=5)],
        watch=CREDITS,
        becomes=7,
    ),
    Row("take_loan", {"amount": 5}, at="bank", tells="owe 6", watch=CREDITS, becomes=8),
    Row(
        "repay_loan",
        at="bank",
        given=[does("Ada", "take_loan", amount=5)],
        watch=lambda town: (how_many(Loan)(town), CREDITS(town)),
        becomes=(0, 2),
    ),
    Row(
        "advertise",
        {"text": "Fresh eels"},
        given=[has("Bram", place="pier")],
        tells="2 credits",
        watch=remembers("Bram", "Fresh eels"),
    ),
    Row("buy_turn", watch=turns_of_ada, becomes={"turn", "extra"}),
    Row(
        "pitch",
        {"claim": "I am kind", "evidence": "post"},
        given=[does("Ada", "post_notice", text="Hello")],
        watch=how_many(Pitch),
        becomes=1,
    ),
    Row("read_pitches", given=PITCH, tells='"I am kind" [day 1: Bram'),
    Row(
        "back_pitch",
        {"author": "Bram"},
        given=PITCH,
        watch=lambda town: town.world.state.get(Pitch, "Bram").voters,
        becomes=("Ada",),
    ),
    Row(
        "disburse",
        {"to": "Bram", "amount": 4},
        given=[has("Ada", role="treasurer")],
        watch=lambda town: (treasury(town), town["Bram"].credits),
        becomes=(26, 7),
    ),
]
