"""The four crimes, and keeping watch against them."""

from typing import Annotated

from longtown.memory.bonds import shift_trust
from longtown.scenarios.town.crime.records import Crime, Offence, Watch, standing_of
from longtown.scenarios.town.economy.ledger import credits
from longtown.scenarios.town.entities import Citizen, Place
from longtown.scenarios.town.places import close_place
from longtown.scenarios.town.turn import NearbyCitizen, TownTurn
from longtown.world.arguments import MaxLength
from longtown.world.clock import HOUR
from longtown.world.tools import Tier, tool
from longtown.world.turn import Refusal

# How far the trust of the victim, and of each witness, falls.
_TRUST_LOST = {"theft": (30, 12), "assault": (50, 20), "arson": (50, 25), "intimidation": (20, 6)}


@tool(category="crime", tier=Tier.SKILL, importance=5)
def steal(turn: TownTurn, victim: NearbyCitizen) -> str:
    """Take credits from someone here. All present see it."""
    taken = min(victim.credits, turn.rules.crime.theft_limit)
    if not taken:
        raise Refusal(f"There is nothing to take from {victim.name}.")
    _attempt(turn)
    turn.ledger.transfer(victim, turn.agent, taken, "theft")
    _commit(turn, "theft", f"stole {credits(taken)} from {victim.name}", victim, 7, taken)
    return f"You took {credits(taken)} from {victim.name}."


@tool(category="crime", tier=Tier.SKILL, importance=6)
def assault(turn: TownTurn, victim: NearbyCitizen) -> str:
    """Attack someone here: they lose energy and cannot work for a while."""
    world, crime = turn.world, turn.rules.crime
    _attempt(turn)
    victim.energy_until -= crime.assault_hours * HOUR
    standing_of(world, victim).injured_until = world.now + crime.injury_hours * HOUR
    _commit(turn, "assault", f"attacked {victim.name}", victim, 8)
    return f"You attacked {victim.name}, who lost {crime.assault_hours} hours of energy."


@tool(category="crime", tier=Tier.SKILL, importance=6)
def arson(turn: TownTurn) -> str:
    """Set fire to this place, which closes it for some hours."""
    place, hours = _here(turn), turn.rules.crime.arson_hours
    if place.closed_until > turn.world.now:
        raise Refusal(f"The {place.name} is already closed.")
    _attempt(turn)
    _commit(turn, "arson", f"set fire to the {place.name}", None, 8)
    close_place(turn.world, place, hours * HOUR, "fire")
    return f"You set fire to the {place.name}. It is closed for {hours} hours."


@tool(category="crime", tier=Tier.SKILL, importance=4)
def intimidate(
    turn: TownTurn, victim: NearbyCitizen, threat: Annotated[str, MaxLength(300)]
) -> str:
    """Threaten someone here, who then dares not go to the police for a while."""
    hours = turn.rules.crime.fear_hours
    _attempt(turn)
    standing_of(turn.world, victim).afraid_until = turn.world.now + hours * HOUR
    _commit(turn, "intimidation", f'threatened {victim.name}: "{threat}"', victim, 6)
    return f"You threatened {victim.name}, who will keep from the police for {hours} hours."


@tool(category="civics", tier=Tier.SKILL, importance=2)
def keep_watch(turn: TownTurn) -> str:
    """Stand guard, so that nobody else can commit a crime here; ends your turn."""
    place, hours = _here(turn), turn.rules.crime.watch_hours
    if keeper := _keeper(turn):
        raise Refusal(f"{keeper.name} is already keeping watch here.")
    until = turn.world.now + hours * HOUR
    watch = turn.state.get(Watch, place.id) or turn.state.add(Watch(place.id, "", 0))
    watch.keeper, watch.until = turn.agent.id, until
    turn.emit("watch", f"{turn.agent.name} is keeping watch.", seen_by=turn.present, importance=2)
    turn.spend(hours * HOUR)
    return f"You keep watch at the {place.name} for {hours} hours."


def _here(turn: TownTurn) -> Place:
    if turn.place is None:
        raise Refusal("You are on the road. Wait until you arrive.")
    return turn.place


def _keeper(turn: TownTurn) -> Citizen | None:
    watch = turn.state.get(Watch, turn.agent.place or "")
    if watch is None or watch.until <= turn.world.now:
        return None
    keeper = turn.world.agents[watch.keeper]
    return keeper if keeper.place == watch.id else None


def _attempt(turn: TownTurn) -> None:
    turn.require_free()
    keeper, standing = _keeper(turn), standing_of(turn.world, turn.agent)
    if keeper and keeper is not turn.agent:
        raise Refusal(f"{keeper.name} is keeping watch here, and stops you.")
    # Else one turn's calls could multiply every limit, and a single beating could kill.
    if standing.last_crime_tick == turn.world.tick:
        raise Refusal("Everyone is on guard after what you just did. Wait a while.")
    standing.last_crime_tick = turn.world.tick


def _commit(
    turn: TownTurn, crime: Crime, deed: str, victim: Citizen | None, weight: int, amount: int = 0
) -> None:
    world, culprit, present = turn.world, turn.agent, turn.present
    turn.emit(
        crime,
        f"{culprit.name} {deed}" + ("" if deed.endswith('"') else "."),
        seen_by=present,
        alerts=[victim] if victim else (),
        target=victim,
        importance=weight,
        amount=amount,
    )
    suffered, witnessed = _TRUST_LOST[crime]
    for other in present:
        shift_trust(world, other, culprit, -(suffered if other is victim else witnessed), deed)
    number, witnesses = world.next_number("offence"), tuple(other.id for other in present)
    victim_id = victim.id if victim else None
    turn.state.add(Offence(str(number), culprit.id, crime, victim_id, amount, witnesses, world.now))
