"""The map: where places are, whether they are open, and who may enter.

A town has one ward, a full copy of the map, for every `WARD_SIZE` citizens. Searches, news and
crowds stay within a ward, so an action's cost grows with the ward and not with the town.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from math import isqrt
from typing import Any

from longtown.scenarios.town.content import NewPlace
from longtown.scenarios.town.entities import FOREVER, Citizen, Invitation, Place, TownWorld, Weather
from longtown.world.clock import HOUR

WARD_SIZE = 50
WARD_WIDTH, WARD_HEIGHT = 1600, 1000
_WARDS_IN_A_ROW = 12
_OUTDOOR_TRADES = frozenset({"work", "market", "fishing", "garden"})


def in_ward(id: str, ward: int) -> str:
    """The id of a standard place's copy in a ward."""
    return id if ward == 1 else f"{id}_{ward}"


def ward_corner(ward: int) -> tuple[int, int]:
    row, column = divmod(ward - 1, _WARDS_IN_A_ROW)
    return column * WARD_WIDTH, row * WARD_HEIGHT


def lay_out_ward(
    world: TownWorld, plans: Iterable[NewPlace], ward: int, idle: frozenset[str]
) -> None:
    """`idle` are the features to leave out, since all their tools are switched off."""
    left, top = ward_corner(ward)
    for plan in plans:
        placed: dict[str, Any] = {
            "id": in_ward(plan.id, ward),
            "name": plan.name if ward == 1 else f"{plan.name} {ward}",
            "x": left + plan.x,
            "y": top + plan.y,
            "features": tuple(each for each in plan.features if each not in idle),
        }
        world.state.add(Place(**(vars(plan) | placed), ward=ward))


def metres_between(one: Place, other: Place) -> int:
    return isqrt((one.x - other.x) ** 2 + (one.y - other.y) ** 2)


def weather_in(world: TownWorld) -> Weather:
    return world.state.all(Weather)["now"]


def is_harsh(world: TownWorld) -> bool:
    weather, rules = weather_in(world), world.rules.weather
    mild = rules.harsh_below <= weather.temperature <= rules.harsh_above
    return not mild or weather.sky in ("storm", "snow")


def is_night(world: TownWorld) -> bool:
    travel = world.rules.travel
    return not travel.dawn <= world.hour < travel.dusk


def is_open_at(place: Place | NewPlace, hour: int) -> bool:
    """By its opening hours alone. Equal hours mean that it never closes."""
    span = (place.closes - place.opens) % 24
    return not span or (hour - place.opens) % 24 < span


def why_closed(world: TownWorld, place: Place) -> str:
    """Such as "closed until 08:00"; empty if it is open."""
    if place.closed_until > world.now:
        hours = -((world.now - place.closed_until) // HOUR)
        return f"closed ({place.closed_for})" + (f" for {hours}h more" if hours < 10_000 else "")
    if not is_open_at(place, world.hour):
        return f"closed until {place.opens:02}:00"
    stormbound = not place.indoor and weather_in(world).sky == "storm"
    if stormbound and not _OUTDOOR_TRADES.isdisjoint(place.features):
        return "closed for the storm"
    return ""


def why_barred(world: TownWorld, citizen: Citizen, place: Place) -> str:
    """What keeps a citizen from entering; empty if nothing does."""
    if closed := why_closed(world, place):
        return closed
    if place.owner == citizen.id:
        return ""
    if place.owner:
        invitation = world.state.get(Invitation, f"{citizen.id}:home:{place.id}")
        if not invitation or invitation.expires <= world.now:
            return "private, and you have no invitation"
    return "full" if len(world.state.where(Citizen, "place", place.id)) >= place.capacity else ""


@dataclass
class Atlas:
    """Orderings of the map, worked out once. Reach it as `world.attached(Atlas)`."""

    world: TownWorld
    _public: dict[int, list[Place]] = field(default_factory=dict)
    _nearest: dict[tuple[str, str], list[Place]] = field(default_factory=dict)

    def public_places(self, ward: int) -> Sequence[Place]:
        if ward not in self._public:
            places = self.world.state.where(Place, "ward", ward)
            self._public[ward] = [place for place in places if not place.owner]
        return self._public[ward]

    def nearest(self, start: Place, feature: str) -> list[Place]:
        """The ward's public places that have a feature, nearest first."""
        found = self._nearest.get((start.id, feature))
        if found is None:
            found = [place for place in self.public_places(start.ward) if feature in place.features]
            found.sort(key=lambda place: metres_between(start, place))
            if found:
                self._nearest[start.id, feature] = found
        return found

    def nearest_open(self, start: Place, feature: str) -> Place | None:
        for place in self.nearest(start, feature):
            if not why_closed(self.world, place):
                return place
        return None

    def redraw(self) -> None:
        """A place is being built."""
        for known in (self._public, self._nearest):
            known.clear()
            self.world.state.on_undo(known.clear)


def put_outside(world: TownWorld, citizen: Citizen, place: Place) -> None:
    """Send one who cannot be at a place to its ward's plaza, or else home."""
    plaza = world.state.get(Place, in_ward("plaza", place.ward))
    open_plaza = plaza and plaza is not place and not why_barred(world, citizen, plaza)
    citizen.place = plaza.id if plaza and open_plaza else citizen.home
    citizen.rouse(world.now)


def close_place(world: TownWorld, place: Place, minutes: int | None, why: str) -> None:
    """Close a place, for good if `minutes` is None, and turn everyone out."""
    until = FOREVER if minutes is None else world.now + minutes
    if until > place.closed_until:
        place.closed_until, place.closed_for = until, why
    for citizen in world.state.where(Citizen, "place", place.id):
        put_outside(world, citizen, place)


def reopen_place(place: Place) -> None:
    place.closed_until, place.closed_for = 0, ""


@lru_cache(maxsize=1024)
def place_id(name: str) -> str:
    return "_".join(name.casefold().removeprefix("the ").replace("'s", "").split())


def build_place(world: TownWorld, name: str, description: str, feature: str, ward: int) -> Place:
    """A new public place, on a plot drawn by lot."""
    id = place_id(name)
    luck, (left, top) = world.luck("plot", id), ward_corner(ward)
    x, y = left + luck.between(200, 1400), top + luck.between(150, 750)
    world.attached(Atlas).redraw()
    return world.state.add(Place(id, name, "built", x, y, (feature,), description, ward=ward))
