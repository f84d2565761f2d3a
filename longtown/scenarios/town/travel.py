"""Walking: how long it takes, and arriving."""

from dataclasses import dataclass

from longtown.memory.minds import Minds
from longtown.scenarios.town.entities import Citizen, Place, TownWorld
from longtown.scenarios.town.places import (
    is_harsh,
    is_night,
    metres_between,
    put_outside,
    weather_in,
    why_barred,
)
from longtown.world.clock import HOUR
from longtown.world.entities import ANYTHING
from longtown.world.state import Entity

_TALK_LASTS = 2 * HOUR


@dataclass(eq=False)
class Visits(Entity):
    """The public places that a citizen has been to, apart from `Citizen` as they seldom change."""

    table = "visits"
    places: tuple[str, ...] = ()


def minutes_between(world: TownWorld, walker: Citizen, start: Place, end: Place) -> int:
    rules, percent = world.rules, 100
    if is_harsh(world):
        percent = rules.weather.harsh_percent
    elif weather_in(world).sky in ("rain", "fog"):
        percent = rules.weather.wet_percent
    if is_night(world):
        percent = percent * rules.travel.night_percent // 100
    if walker.energy_until <= world.now:
        percent = percent * rules.travel.exhausted_percent // 100
    return -(-metres_between(start, end) * percent // (100 * rules.travel.metres_per_minute))


def _take_leave(world: TownWorld, walker: Citizen) -> None:
    """Tell those who were lately in talk with the walker. Others see who is here when they look."""
    here = world.state.where(Citizen, "place", walker.place) if walker.place else []
    if len(here) < 2:
        return
    minds, since = world.attached(Minds), world.tick - _TALK_LASTS // world.clock.tick_minutes
    heard = {memory.about for memory in minds.of(walker.id).speech_since(since)}
    told = [
        other
        for other in here
        if other is not walker and other.asleep_until <= world.now
        if other.id in heard
        or any(memory.about == walker.id for memory in minds.of(other.id).speech_since(since))
    ]
    if told:
        text = f"{walker.name} left."
        world.emit("leaving", text, seen_by=told, actor=walker, place=walker.place, importance=1)


def set_out(world: TownWorld, walker: Citizen, end: Place, minutes: int) -> None:
    _take_leave(world, walker)
    walker.place, walker.heading = None, end.id
    walker.busy_until = walker.wake_at = world.now + minutes
    walker.wake_on, walker.asleep_until = "", 0


def arrive(world: TownWorld, walker: Citizen, place: Place) -> None:
    state = world.state
    _take_leave(world, walker)
    here = state.where(Citizen, "place", place.id)
    walker.place = place.id
    walker.rouse(world.now)
    visits = state.get(Visits, walker.id) or state.add(Visits(walker.id))
    if not place.owner and place.id not in visits.places:
        visits.places += (place.id,)
        walker.visited += 1
    # Everyone else sees who is here when they next look.
    if watching := [citizen for citizen in here if citizen.wake_on in ("arrival", ANYTHING)]:
        text = f"{walker.name} arrived."
        world.emit("arrival", text, seen_by=watching, actor=walker, place=place.id, importance=1)


def finish_journeys(world: TownWorld) -> None:
    places = world.state.all(Place)
    for walker in world.state.where(Citizen, "place", None):
        if walker.heading and walker.busy_until <= world.now:
            place, walker.heading = places[walker.heading], ""
            if barred := why_barred(world, walker, place):
                put_outside(world, walker, place)
                text = f"You reached {place.name}, but it was {barred}."
                world.emit("turned_away", text, seen_by=[walker], target=walker, importance=2)
            else:
                arrive(world, walker, place)
