"""The four crimes, and keeping watch against them."""

from typing import Annotated

from longtown.memory.bonds import shift_trust
from longtown.scenarios.town.crime.records import Crime, Offence, Watch, standing_of
from longtown.scenarios.town.economy.accounts import (
    Goods,
    pack,
    peek_account,
    room_for_meals,
    unpack,
)
from longtown.scenarios.town.economy.food import lose_meals, meals, store_of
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
def steal(turn: TownTurn, victim: NearbyCitizen, goods: Goods = "credits") -> str:
    """Take credits or packed meals from someone here. All present see it.

    After a theft, assault or fire you must lie low for some hours.
    """
    world, me = turn.world, turn.agent
    held = victim.credits
    if goods == "meals":
        held = min(peek_account(world, victim).meals, room_for_meals(world, me))
    taken = min(held, turn.rules.crime.theft_limit)
    if not taken:
        raise Refusal(f"There are no {goods} that you can take from {victim.name}.")
    _attempt(turn)
    if goods == "meals":
        unpack(world, victim, taken)
        pack(world, me, taken)
    else:
        turn.ledger.transfer(victim, me, taken, "theft")
    loot = meals(taken) if goods == "meals" else credits(taken)
    _commit(turn, "theft", f"stole {loot} from {victim.name}", victim, 7, taken).goods = goods
    return f"You took {loot} from {victim.name}."


@tool(category="crime", tier=Tier.SKILL, importance=6)
def assault(turn: TownTurn, victim: NearbyCitizen) -> str:
    """Attack someone here: they lose energy and cannot labour for a while."""
    world, crime = turn.world, turn.rules.crime
    _attempt(turn)
    victim.energy_until -= crime.assault_hours * HOUR
    standing_of(world, victim).injured_until = world.now + crime.injury_hours * HOUR
    _commit(turn, "assault", f"attacked {victim.name}", victim, 8)
    return f"You attacked {victim.name}, who lost {crime.assault_hours} hours of energy."


@tool(category="crime", tier=Tier.SKILL, importance=6)
def arson(turn: TownTurn) -> str:
    """Set fire to this place, which closes it for some hours and burns any food there."""
    place, hours = _here(turn), turn.rules.crime.arson_hours
    if place.closed_until > turn.world.now:
        raise Refusal(f"The {place.name} is already closed.")
    _attempt(turn)
    percent = turn.rules.crime.arson_percent if "energy" in place.features else 0
    burnt = lose_meals(turn.world, store_of(turn.world, place.ward), percent, "burnt")
    deed = f"set fire to the {place.name}" + (f", burning {meals(burnt)}" if burnt else "")
    _commit(turn, "arson", deed, None, 8)
    close_place(turn.world, place, hours * HOUR, "fire")
    return f"You {deed}. It is closed for {hours} hours."


@tool(category="crime", tier=Tier.SKILL, importance=4)
def intimidate(
    turn: TownTurn, victim: NearbyCitizen, threat: Annotated[str, MaxLength(300)]
) -> str:
    """Threaten someone here, who then dares not go to the police for a while."""
    hours = turn.rules.crime.fear_hours
    _attempt(turn, grave=False)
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


def _attempt(turn: TownTurn, grave: bool = True) -> None:
    turn.require_free()
    keeper, standing = _keeper(turn), standing_of(turn.world, turn.agent)
    if keeper and keeper is not turn.agent:
        raise Refusal(f"{keeper.name} is keeping watch here, and stops you.")
    # Else one turn's calls could multiply every limit, and a single beating could kill.
    if standing.last_crime_tick == turn.world.tick:
        raise Refusal(f"Everyone is on guard. Wait {turn.world.clock.tick_minutes} minutes.")
    standing.last_crime_tick = turn.world.tick
    if grave:
        if standing.lies_low_until > turn.world.now:
            until = turn.world.clock.label(standing.lies_low_until)
            raise Refusal(f"Everyone is on guard against you until {until}.")
        standing.lies_low_until = turn.world.now + turn.rules.crime.lie_low_hours * HOUR


def _commit(
    turn: TownTurn, crime: Crime, deed: str, victim: Citizen | None, weight: int, amount: int = 0
) -> Offence:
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
    return turn.state.add(
        Offence(str(number), culprit.id, crime, victim_id, amount, witnesses, world.now)
    )
