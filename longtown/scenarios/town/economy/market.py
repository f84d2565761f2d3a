"""Eating from the store or one's pack, and making wares for it."""

from longtown.memory.bonds import shift_trust
from longtown.scenarios.town.economy.accounts import (
    Amount,
    account_of,
    peek_account,
    require_room,
    tally_of,
)
from longtown.scenarios.town.economy.food import appetite, commons_of, eat, meals, store_of
from longtown.scenarios.town.economy.labour import labour
from longtown.scenarios.town.economy.ledger import credits
from longtown.scenarios.town.entities import Citizen, TownWorld
from longtown.scenarios.town.turn import AnyCitizen, TownTurn, at
from longtown.world.clock import HOUR
from longtown.world.luck import Luck
from longtown.world.tools import Gate, tool
from longtown.world.turn import Refusal

AT_MARKET = at("market", "at a market")
WITH_MEAL = Gate("with a packed meal", lambda turn: peek_account(turn.world, turn.agent).meals > 0)


@tool(category="needs", gate=at("energy", 'where food is served (go_to "food")'))
def recharge(turn: TownTurn) -> str:
    """Buy meals from the store and eat them, until you are full or can buy no more."""
    price = turn.rules.needs.recharge_cost
    count = _buy(turn, turn.agent, _appetite(turn), price, "recharge")
    fed = eat(turn.world, turn.agent, count)
    return f"You ate {meals(count)} for {credits(count * price)}. {fed}"


@tool(category="needs", gate=at("clinic", "at the Clinic or the Bathhouse"), importance=5)
def send_care(turn: TownTurn, to: AnyCitizen) -> str:
    """Pay a nurse to feed a starving citizen from the store, wherever they are."""
    world, me, needs = turn.world, turn.agent, turn.rules.needs
    if to.energy_until > world.now:
        raise Refusal(f"{to.name} is not starving. The nurse visits only those at zero energy.")
    turn.ledger.transfer(me, turn.ledger.treasury, needs.care_cost, "care")
    count = _buy(turn, to, appetite(world, to), needs.recharge_cost, "care")
    fed = eat(world, to, count)
    shift_trust(world, to, me, 30, "paid for my care")
    text = f"{me.name} paid for a nurse, who fed you {meals(count)}."
    turn.emit("care", text, seen_by=[to], target=to, importance=8)
    cost = credits(needs.care_cost + count * needs.recharge_cost)
    return f"For {cost}, the nurse fed {to.name} {meals(count)}. {fed}"


@tool(category="money", gate=AT_MARKET)
def buy_meals(turn: TownTurn, count: Amount = 1) -> str:
    """Buy packed meals from the store. They keep, and can be eaten anywhere."""
    account = account_of(turn.world, turn.agent)
    require_room(turn.world, account.meals + count, "meals")
    price = turn.rules.needs.recharge_cost + turn.rules.money.meal_markup
    count = _buy(turn, turn.agent, count, price, "meals")
    account.meals += count
    return f"You paid {credits(count * price)} for {meals(count)}. Packed meals: {account.meals}."


@tool(category="money", gate=WITH_MEAL)
def eat_meal(turn: TownTurn) -> str:
    """Eat your packed meals, until you are full."""
    account = account_of(turn.world, turn.agent)
    count = min(_appetite(turn), account.meals)
    account.meals -= count
    return f"You ate {meals(count)}, and have {account.meals}. {eat(turn.world, turn.agent, count)}"


@tool(category="money", gate=at("workshop", "at a workshop"))
def make_ware(turn: TownTurn) -> str:
    """Spend some hours making gear that adds to one shift's haul; ends your turn."""
    account = account_of(turn.world, turn.agent)
    require_room(turn.world, account.wares + 1, "wares")
    labour(turn, turn.rules.money.ware_hours * HOUR)
    account.wares += 1
    turn.emit("ware", f"{turn.agent.name} made a ware.", seen_by=turn.present, importance=1)
    return f"You made a ware, and have {account.wares}."


@tool(category="money", gate=AT_MARKET)
def sell_wares(turn: TownTurn) -> str:
    """Sell your wares at today's price to the town, which hands them out for shifts."""
    world, ward, treasury = turn.world, turn.whereabouts.ward, turn.ledger.treasury
    account, store, price = account_of(world, turn.agent), store_of(world, ward), ware_price(world)
    if not account.wares:
        raise Refusal(f"You have none. One sells for {credits(price)}. make_ware at a workshop.")
    wanted = commons_of(world, ward).founders - store.wares
    if wanted <= 0:
        raise Refusal("The town has all the wares that it can use. Try when shifts have used some.")
    sold = max(min(account.wares, wanted, treasury.credits // price), 1)
    turn.ledger.transfer(treasury, turn.agent, sold * price, "wares")
    account.wares -= sold
    store.wares += sold
    return f"You sold {sold} for {credits(sold * price)}."


def ware_price(world: TownWorld) -> int:
    return Luck(world.origin.seed, "ware price", world.day).between(1, world.rules.money.ware_price)


def _appetite(turn: TownTurn) -> int:
    if count := appetite(turn.world, turn.agent):
        return count
    raise Refusal(f"You are too full for a meal, which is {turn.rules.land.meal_hours}h of energy.")


def _buy(turn: TownTurn, eater: Citizen, wanted: int, price: int, reason: str) -> int:
    """Take as many of the meals wanted as the store, the eater's ration and one's purse allow."""
    world, me, ration = turn.world, turn.agent, turn.rules.money.ration
    store, tally = store_of(world, turn.whereabouts.ward), tally_of(world, eater)
    other_ways = 'For food of your own, go_to "fishing" and fish.'
    if not store.meals:
        raise Refusal(f"The store is empty. It fills when citizens work. {other_ways}")
    if tally.bought >= ration:
        raise Refusal(f"The law's ration is {meals(ration)} a day from the store. {other_ways}")
    if me.credits < price:
        raise Refusal(
            f"A meal costs {price} and you have {me.credits}. "
            f'To earn credits, go_to "work" and work. {other_ways} '
            "The hungry can claim_grant at the Town Hall."
        )
    count = min(
        wanted, store.meals, ration - tally.bought, me.credits // price if price else wanted
    )
    turn.ledger.transfer(me, turn.ledger.treasury, count * price, reason)
    store.meals -= count
    tally.bought += count
    account_of(world, eater).bought += count
    return count
