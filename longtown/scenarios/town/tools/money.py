"""Earning and giving."""

from longtown.scenarios.town.turn import TownTurn, at
from longtown.world.clock import HOUR
from longtown.world.tools import tool


@tool(category="money", gate=at("work", "at a workplace"))
def work(turn: TownTurn) -> str:
    """Work a shift for a wage. It ends your turn."""
    turn.ledger.mint(turn.agent, turn.rules.money.wage, "wage")
    turn.end(turn.rules.money.shift_hours * HOUR)
    return f"You earned {turn.rules.money.wage} credits."
