"""Letting time pass, and meeting one's needs."""

from typing import Annotated, Literal

from longtown.memory.bonds import shift_trust
from longtown.scenarios.town.needs import replenish
from longtown.scenarios.town.turn import AnyCitizen, TownTurn, at
from longtown.world.arguments import Between
from longtown.world.clock import DAY, HOUR
from longtown.world.tools import tool
from longtown.world.turn import Refusal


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
    """End your turn and pass the night here, undisturbed. It restores no energy."""
    turn.require_free()
    minutes = turn.world.clock.until_hour(turn.world.now, until_hour % 24)
    turn.agent.asleep_until = turn.world.now + minutes
    turn.end(minutes)
    return f"You sleep until {until_hour:02}:00."


@tool(category="needs", gate=at("energy", 'where food is served (go_to "food")'))
def recharge(turn: TownTurn) -> str:
    """Pay for a meal that fills your energy."""
    me, needs = turn.agent, turn.rules.needs
    if me.energy_until > turn.world.now + (needs.energy_hours - 1) * HOUR:
        raise Refusal("Your energy is already full.")
    if me.credits < needs.recharge_cost:
        raise Refusal(
            f"A meal costs {needs.recharge_cost} and you have {me.credits}. "
            'To earn credits, go_to "work" and work.'
        )
    turn.ledger.burn(me, needs.recharge_cost, "recharge")
    replenish(turn.world, me, "energy")
    return f"You ate. Your energy is full, for {needs.energy_hours} hours."


@tool(category="needs", gate=at("study", 'at a place of learning (go_to "study")'))
def study(turn: TownTurn) -> str:
    """Study to fill your knowledge. It ends your turn."""
    turn.spend(turn.rules.needs.study_minutes)
    replenish(turn.world, turn.agent, "knowledge")
    return f"You studied. Your knowledge is full, for {turn.rules.needs.knowledge_hours} hours."


@tool(category="needs", gate=at("clinic", "at the Clinic or the Bathhouse"), importance=5)
def send_care(turn: TownTurn, to: AnyCitizen) -> str:
    """Pay for a nurse to restore an exhausted citizen's energy, wherever they are."""
    me = turn.agent
    if to.energy_until > turn.world.now:
        raise Refusal(f"{to.name} is not exhausted. The nurse visits only those at zero energy.")
    turn.ledger.burn(me, turn.rules.needs.care_cost, "care")
    replenish(turn.world, to, "energy")
    shift_trust(turn.world, to, me, 30, "paid for my care")
    text = f"{me.name} paid for a nurse, who restored your energy."
    turn.emit("care", text, seen_by=[to], target=to, importance=8)
    return f"The nurse restored {to.name}'s energy."
