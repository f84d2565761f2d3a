"""Energy, knowledge and influence: restoring them, and what follows when they run out."""

from typing import Literal

from longtown.scenarios.town.entities import Citizen, Place, TownWorld
from longtown.scenarios.town.places import is_harsh
from longtown.scenarios.town.population import announce_death, depart
from longtown.scenarios.town.turn import TownTurn
from longtown.world.clock import HOUR
from longtown.world.turn import Refusal

Need = Literal["energy", "knowledge", "influence"]
_REMEDIES = {
    "energy": 'go_to "food" and recharge',
    "knowledge": 'go_to "study" and study',
    "influence": "say something to people who are with you",
}


def replenish(world: TownWorld, citizen: Citizen, need: Need, hours: int | None = None) -> None:
    """Add hours to a need, up to its full span. None fills it."""
    full = world.now + getattr(world.rules.needs, f"{need}_hours") * HOUR
    until = getattr(citizen, f"{need}_until")
    raised = full if hours is None else min(full, max(until, world.now) + hours * HOUR)
    if raised > until and hours != 0:
        setattr(citizen, f"{need}_until", raised)


def was_heard(turn: TownTurn, speaker: Citizen | None = None) -> None:
    replenish(turn.world, speaker or turn.agent, "influence", turn.rules.needs.heard_hours)


def has_read(turn: TownTurn) -> None:
    replenish(turn.world, turn.agent, "knowledge", turn.rules.needs.reading_hours)


def require(turn: TownTurn, need: Need) -> None:
    if getattr(turn.agent, f"{need}_until") <= turn.world.now:
        raise Refusal(f"Your {need} is at zero. First {_REMEDIES[need]}.")


def shift_minutes(turn: TownTurn) -> int:
    """How long this citizen takes over a shift of work."""
    rules, unskilled = turn.rules, turn.agent.knowledge_until <= turn.world.now
    return (
        rules.money.shift_hours
        * HOUR
        * (rules.needs.unskilled_percent if unskilled else 100)
        // 100
    )


def wear_down(world: TownWorld) -> None:
    """Each tick: harsh weather drains those outdoors, and the long exhausted die."""
    now, places = world.now, world.state.all(Place)
    exposure = world.clock.tick_minutes * world.rules.weather.exposure_percent // 100
    drain = exposure if is_harsh(world) else 0
    last_gasp = now - world.rules.needs.death_hours * HOUR
    for citizen in world.living:
        if citizen.energy_until <= last_gasp:
            place = citizen.place
            depart(world, citizen)
            text = f"{citizen.name} died of exhaustion."
            announce_death(world, citizen, text, place, "exhaustion")
        elif drain and citizen.energy_until > now:
            sheltered = citizen.place and places[citizen.place].indoor
            if not sheltered:
                citizen.energy_until = max(now, citizen.energy_until - drain)
