"""Laws about places, and about the tools that citizens make."""

import re

from longtown.governance.effects import Plan, effect, required, whole_value
from longtown.governance.records import Motion
from longtown.scenarios.town import atlas, toolbox
from longtown.scenarios.town.entities import FOREVER, Place, TownWorld
from longtown.scenarios.town.law.people import as_proposer
from longtown.scenarios.town.ledger import Ledger, credits
from longtown.scenarios.town.turn import find_place
from longtown.world.clock import HOUR
from longtown.world.names import match
from longtown.world.text import one_line
from longtown.world.turn import Refusal

_PLACE_NAME = re.compile(r"[^\W\d_][\w '-]{1,39}")
_MOST_PLACES = 600  # In a ward.
_MOST_ADOPTED = 12  # They are always on offer, and so in every prompt.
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
        atlas.close_place(world, place, hours and hours * HOUR, "by law")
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
        atlas.reopen_place(place)
        return [Motion("close_place", target, str(hours) if hours <= _MOST_HOURS else "")]

    return Plan(f"reopen the {place.name}", enact, target)


@effect()
def build_place(world: TownWorld, motion: Motion) -> Plan:
    """target=name, value=use such as food or work"""
    name, ward = required(motion.target, "target"), world.agents[motion.by].ward
    places = world.attached(atlas.Atlas).public_places(ward)
    features = {"food" if f == "energy" else f: f for place in places for f in place.features}
    use = match(required(motion.value, "value"), features, lambda each: (each,), "use")
    ledger, cost = world.attached(Ledger), world.rules.money.building_cost
    if not _PLACE_NAME.fullmatch(name):
        raise Refusal("A place's name starts with a letter, and has 2 to 40 letters or spaces.")
    id = atlas.place_id(name)
    if id in world.state.all(Place) or id in features or id in ("home", "energy", "my_home"):
        raise Refusal(f"The name {name} is taken. Choose another.")
    if id.startswith("home_") or len(places) >= _MOST_PLACES:
        raise Refusal("There is no plot for that.")
    if ledger.treasury.credits < cost:
        held = ledger.treasury.credits
        raise Refusal(f"Building takes {credits(cost)}, and the treasury has {held}.")

    def enact() -> list[Motion]:
        ledger.burn(ledger.treasury, cost, "building")
        place = atlas.build_place(world, name, one_line(motion.text, 300), [features[use]], ward)
        return [Motion("close_place", place.id)]

    return Plan(f"build the {name}, for {use}, with {credits(cost)} of the treasury's", enact)


@effect()
def adopt_tool(world: TownWorld, motion: Motion) -> Plan:
    """target=a citizen's tool"""
    name = toolbox.made_tool(world, required(motion.target, "target")).id
    if toolbox.is_adopted(world, name):
        raise Refusal(f"{name} is already adopted.")
    if len(world.state.all(toolbox.ToolLaw)["town"].adopted) >= _MOST_ADOPTED:
        raise Refusal(f"The town has already adopted {_MOST_ADOPTED} tools, which is its limit.")

    def enact() -> list[Motion]:
        return [Motion("unadopt_tool", toolbox.adopt_tool(world, name))]

    return Plan(f"adopt the tool {name}", enact, name)


@effect(proposable=False)
def unadopt_tool(world: TownWorld, motion: Motion) -> Plan:
    """target=an adopted tool"""

    def enact() -> list[Motion]:
        toolbox.unadopt_tool(world, motion.target)
        return []

    return Plan(f"give up the tool {motion.target}", enact)


def _public_place(world: TownWorld, motion: Motion) -> tuple[Place, str]:
    """The place, and a name that means it and no other to the proposer."""
    proposer = as_proposer(world, motion)
    place = find_place(proposer, required(motion.target, "target"))
    if place.owner:
        raise Refusal("Law does not reach homes. Choose a public place.")
    return place, f"{place.id}_1" if place.ward == 1 != proposer.whereabouts.ward else place.id
