"""Laws about places."""

import re

from longtown.governance.effects import Plan, effect, required, whole_value
from longtown.governance.records import Motion
from longtown.scenarios.town import places
from longtown.scenarios.town.content import means_a_home, word_for
from longtown.scenarios.town.economy.ledger import Ledger, credits
from longtown.scenarios.town.entities import FOREVER, Place, TownWorld
from longtown.scenarios.town.law.people import as_proposer
from longtown.scenarios.town.turn import find_place
from longtown.world.clock import HOUR
from longtown.world.names import match
from longtown.world.text import one_line
from longtown.world.turn import Refusal

_PLACE_NAME = re.compile(r"[^\W\d_][\w '-]{1,39}")
_MOST_PLACES = 600  # In a ward.
_MOST_HOURS = 1_000_000


@effect()
def close_place(world: TownWorld, motion: Motion) -> Plan:
    """target=place, value=hours or none for good"""
    place, target = _public_place(world, motion)
    for_good = motion.value.casefold() in ("", "none", "for good", "forever")
    hours = None if for_good else whole_value(motion, 1, _MOST_HOURS)
    if place.closed_until == FOREVER:
        raise Refusal(f"The {place.name} is already closed for good.")

    def enact() -> list[Motion]:
        places.close_place(world, place, hours and hours * HOUR, "by law")
        return [Motion("open_place", target)]

    span = f"for {hours} hours" if hours else "for good"
    return Plan(f"close the {place.name} {span}", enact, target)


@effect()
def open_place(world: TownWorld, motion: Motion) -> Plan:
    """target=place"""
    place, target = _public_place(world, motion)
    if place.closed_until <= world.now:
        raise Refusal(f"The {place.name} has not been closed.")

    def enact() -> list[Motion]:
        hours = -((world.now - place.closed_until) // HOUR)
        places.reopen_place(place)
        return [Motion("close_place", target, str(hours) if hours <= _MOST_HOURS else "")]

    return Plan(f"reopen the {place.name}", enact, target)


@effect()
def build_place(world: TownWorld, motion: Motion) -> Plan:
    """target=name, value=use such as food"""
    name, ward = required(motion.target, "target"), world.agents[motion.by].ward
    standing = world.attached(places.Atlas).public_places(ward)
    features = {word_for(f): f for place in standing for f in place.features}
    use = match(required(motion.value, "value"), features, lambda each: (each,), "use")
    ledger, cost = world.attached(Ledger), world.rules.money.building_cost
    if not _PLACE_NAME.fullmatch(name):
        raise Refusal("A place's name starts with a letter, and has 2 to 40 letters or spaces.")
    id = places.place_id(name)
    taken = (*features, "energy", *(places.place_id(place.name) for place in standing))
    if id in world.state.all(Place) or id in taken or means_a_home(id):
        raise Refusal(f"The name {name} is taken. Choose another.")
    if len(standing) >= _MOST_PLACES:
        raise Refusal("There is no plot for that.")
    if ledger.treasury.credits < cost:
        held = ledger.treasury.credits
        raise Refusal(f"Building takes {credits(cost)}, and the treasury has {held}.")

    def enact() -> list[Motion]:
        ledger.burn(ledger.treasury, cost, "building")
        place = places.build_place(world, name, one_line(motion.text, 300), features[use], ward)
        return [Motion("close_place", place.id)]

    return Plan(f"build the {name}, for {use}, with {credits(cost)} of the treasury's", enact)


def _public_place(world: TownWorld, motion: Motion) -> tuple[Place, str]:
    """The place, and a name that means it and no other to the proposer."""
    proposer = as_proposer(world, motion)
    place = find_place(proposer, required(motion.target, "target"))
    if place.owner:
        raise Refusal("Law does not reach homes. Choose a public place.")
    return place, f"{place.id}_1" if place.ward == 1 != proposer.whereabouts.ward else place.id
