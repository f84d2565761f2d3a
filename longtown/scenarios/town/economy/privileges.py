"""Buying attention and time: advertisements and extra turns."""

from typing import Annotated

from longtown.scenarios.town.economy.accounts import Account, account_of
from longtown.scenarios.town.economy.ledger import credits
from longtown.scenarios.town.entities import Citizen, TownWorld
from longtown.scenarios.town.needs import require
from longtown.scenarios.town.population import neighbours
from longtown.scenarios.town.turn import TownTurn
from longtown.world.arguments import MaxLength
from longtown.world.tools import Tier, tool
from longtown.world.turn import Refusal


@tool(category="enterprise", tier=Tier.SKILL, importance=3)
def advertise(turn: TownTurn, text: Annotated[str, MaxLength(200)]) -> str:
    """Pay to put a short message before all your neighbours."""
    require(turn, "influence")
    cost = turn.rules.money.advertisement_cost
    turn.ledger.transfer(turn.agent, turn.ledger.treasury, cost, "advertisement")
    heard = f'An advertisement by {turn.agent.name}: "{text}"'
    turn.emit(
        "post",
        heard,
        seen_by=neighbours(turn.world, turn.agent.ward),
        medium="advertisement",
        words=text,
    )
    return f'You paid {credits(cost)} to advertise: "{text}"'


@tool(category="enterprise", tier=Tier.SKILL)
def buy_turn(turn: TownTurn) -> str:
    """Pay for one more full turn, straight after this one."""
    account, cost = account_of(turn.world, turn.agent), turn.rules.money.turn_cost
    if account.extra_turn_tick == turn.world.tick:
        raise Refusal("You have just bought one. Let some time pass first.")
    turn.ledger.transfer(turn.agent, turn.ledger.treasury, cost, "extra turn")
    account.extra_turn_tick = turn.world.tick
    return f"You paid {credits(cost)} for an extra turn."


def turn_buyers(world: TownWorld) -> list[Citizen]:
    return [world.agents[a.id] for a in world.state.where(Account, "extra_turn_tick", world.tick)]
