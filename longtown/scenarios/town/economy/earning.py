"""Wages, wares and packed meals."""

from longtown.scenarios.town.crime.records import peek_standing
from longtown.scenarios.town.economy.accounts import Amount, account_of, peek_account
from longtown.scenarios.town.economy.ledger import credits
from longtown.scenarios.town.entities import TownWorld
from longtown.scenarios.town.needs import replenish, shift_minutes
from longtown.scenarios.town.turn import TownTurn, at
from longtown.world.clock import HOUR
from longtown.world.luck import Luck
from longtown.world.tools import Gate, tool
from longtown.world.turn import Refusal

AT_MARKET = at("market", "at a market")
WITH_MEAL = Gate("with a packed meal", lambda turn: peek_account(turn.world, turn.agent).meals > 0)


@tool(category="money", gate=at("work", "at a workplace"))
def work(turn: TownTurn) -> str:
    """Work a shift for a wage; ends your turn."""
    money, minutes = turn.rules.money, shift_minutes(turn)
    _labour(turn, minutes)
    turn.ledger.mint(turn.agent, money.wage, "wage")
    return f"You earned {credits(money.wage)} for a shift of {minutes // HOUR} hours."


@tool(category="money", gate=at("workshop", "at a workshop"))
def make_ware(turn: TownTurn) -> str:
    """Spend some hours making a ware to sell at a market; ends your turn."""
    account = account_of(turn.world, turn.agent)
    require_room(turn, account.wares + 1, "wares")
    _labour(turn, turn.rules.money.ware_hours * HOUR)
    account.wares += 1
    turn.emit("ware", f"{turn.agent.name} made a ware.", seen_by=turn.present, importance=1)
    return f"You made a ware, and have {account.wares}."


@tool(category="money", gate=AT_MARKET)
def sell_wares(turn: TownTurn) -> str:
    """Sell all your wares at today's price."""
    account, price = account_of(turn.world, turn.agent), ware_price(turn.world)
    if not account.wares:
        raise Refusal(f"You have none; make_ware at a workshop. One sells for {credits(price)}.")
    sold, account.wares = account.wares, 0
    turn.ledger.mint(turn.agent, sold * price, "wares")
    return f"You sold {sold} for {credits(sold * price)}."


@tool(category="money", gate=AT_MARKET)
def buy_meals(turn: TownTurn, count: Amount = 1) -> str:
    """Buy packed meals, which restore energy anywhere."""
    account = account_of(turn.world, turn.agent)
    require_room(turn, account.meals + count, "meals")
    cost = count * (turn.rules.needs.recharge_cost + turn.rules.money.meal_markup)
    turn.ledger.burn(turn.agent, cost, "meals")
    account.meals += count
    return f"You paid {credits(cost)}. Packed meals: {account.meals}."


@tool(category="money", gate=WITH_MEAL)
def eat_meal(turn: TownTurn) -> str:
    """Eat a packed meal to restore your energy."""
    account_of(turn.world, turn.agent).meals -= 1
    replenish(turn.world, turn.agent, "energy")
    return "You ate a packed meal. Your energy is full."


def ware_price(world: TownWorld) -> int:
    return Luck(world.origin.seed, "ware price", world.day).between(1, world.rules.money.ware_price)


def require_room(turn: TownTurn, count: int, goods: str) -> None:
    if count > turn.rules.money.carry_limit:
        raise Refusal(f"Nobody can carry more than {turn.rules.money.carry_limit} {goods}.")


def _labour(turn: TownTurn, minutes: int) -> None:
    healed = peek_standing(turn.world, turn.agent).injured_until
    if healed > turn.world.now:
        raise Refusal(f"You are too hurt to work until {turn.world.clock.label(healed)}.")
    turn.spend(minutes)
