"""Getting through the day."""

from typing import Annotated

from longtown.scenarios.town.turn import AnyPlace, TownTurn, at
from longtown.world.arguments import Between
from longtown.world.clock import HOUR
from longtown.world.tools import tool


@tool(category="time", importance=0)
def wait(turn: TownTurn, minutes: Annotated[int, Between(0, 1440)] = 30) -> str:
    """End your turn and let time pass."""
    turn.end(minutes)
    return f"You wait {minutes} minutes."


@tool(category="moving")
def go_to(turn: TownTurn, place: AnyPlace) -> str:
    """Walk to a place."""
    turn.agent.place = place.id
    return f"You are at the {place.name}."


@tool(category="speech")
def say(turn: TownTurn, text: str) -> str:
    """Speak to everyone here."""
    turn.emit("speech", f'{turn.agent.name} said: "{text}"', seen_by=turn.present, words=text)
    return f'You said: "{text}"'


@tool(category="needs", gate=at("energy", "where food is served"))
def recharge(turn: TownTurn) -> str:
    """Pay to restore your energy."""
    turn.ledger.burn(turn.agent, turn.rules.needs.recharge_cost, "recharge")
    turn.agent.energy_until = turn.world.now + turn.rules.needs.energy_hours * HOUR
    return "Your energy is full."
