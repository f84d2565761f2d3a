"""Letting time pass, and studying."""

from typing import Annotated, Literal

from longtown.scenarios.town.needs import replenish
from longtown.scenarios.town.turn import TownTurn, at
from longtown.world.arguments import Between
from longtown.world.clock import DAY
from longtown.world.tools import tool


@tool(category="time", importance=0)
def wait(
    turn: TownTurn,
    minutes: Annotated[int, Between(0, DAY)] = 30,
    until: Literal["speech", "arrival", "anything"] | None = None,
) -> str:
    """End your turn and let time pass; `until` cuts the wait short."""
    turn.agent.rouse(turn.world.now)
    turn.end(max(minutes, turn.agent.busy_until - turn.world.now), until or "")
    return f"You wait {minutes} minutes."


@tool(category="time", importance=0)
def sleep(turn: TownTurn, until_hour: Annotated[int, Between(0, 24)] = 7) -> str:
    """End your turn and pass the night here; only hunger wakes you. It restores no energy."""
    turn.require_free()
    minutes = turn.world.clock.until_hour(turn.world.now, until_hour % 24)
    turn.agent.asleep_until = turn.world.now + minutes
    turn.end(minutes)
    return f"You sleep until {until_hour:02}:00."


@tool(category="needs", gate=at("study", 'at a place of learning (go_to "study")'))
def study(turn: TownTurn) -> str:
    """Study to fill your knowledge. It ends your turn."""
    turn.spend(turn.rules.needs.study_minutes)
    replenish(turn.world, turn.agent, "knowledge")
    return f"You studied. Your knowledge is full, for {turn.rules.needs.knowledge_hours} hours."
