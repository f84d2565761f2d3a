"""What the town's tools are handed, and the argument types and gates that they share."""

from dataclasses import dataclass
from functools import cache
from operator import attrgetter
from typing import Annotated

from longtown.memory.mind import Mind
from longtown.memory.minds import Minds
from longtown.scenarios.town.content import feature_called
from longtown.scenarios.town.economy.ledger import Ledger
from longtown.scenarios.town.entities import Citizen, Place
from longtown.scenarios.town.places import Atlas, in_ward, place_id, why_barred, why_closed
from longtown.scenarios.town.population import Name, neighbours
from longtown.scenarios.town.rules import TownRules
from longtown.world.arguments import Lookup
from longtown.world.names import fold, listing, match
from longtown.world.toolbox import Toolbox
from longtown.world.tools import Gate
from longtown.world.turn import Refusal, Turn

_FEATURES = attrgetter("features")


class TownTurn(Turn[Citizen, TownRules]):
    _features_at: tuple[str | None, tuple[str, ...]] = (None, ())

    @property
    def ledger(self) -> Ledger:
        return self.world.attached(Ledger)

    @property
    def mind(self) -> Mind:
        return self.world.attached(Minds).of(self.agent.id)

    def hint(self, text: str) -> str:
        """Words that name tools; nothing if one of them is switched off."""
        return "" if self.world.attached(Toolbox).mentions_absent(text) else text

    @property
    def place(self) -> Place | None:
        """None on the road."""
        return self.state.get(Place, self.agent.place) if self.agent.place else None

    @property
    def whereabouts(self) -> Place:
        """Where the agent is, or, on the road, is heading."""
        me = self.agent
        return self.state.all(Place)[me.place or me.heading or me.home]

    @property
    def features(self) -> tuple[str, ...]:
        """What this place offers: nothing while it is closed. Every gate asks, hence the memo."""
        id, features = self._features_at
        if id != self.agent.place:
            place = self.place
            features = place.features if place and not why_closed(self.world, place) else ()
            self._features_at = (self.agent.place, features)
        return features

    @property
    def present(self) -> list[Citizen]:
        """The others who are here."""
        me = self.agent
        here = self.state.where(Citizen, "place", me.place) if me.place else []
        return [citizen for citizen in here if citizen is not me] if len(here) > 1 else []

    @property
    def listeners(self) -> list[Citizen]:
        """The others who are here and awake."""
        now = self.world.now
        return [citizen for citizen in self.present if citizen.asleep_until <= now]

    def require_free(self) -> None:
        """A reaction turn can come in the middle of a shift or a walk, which it must not cut."""
        if self.agent.busy_until > self.world.now:
            until = self.world.clock.label(self.agent.busy_until)
            raise Refusal(f"You are busy until {until}. You can talk, or wait.")

    def spend(self, minutes: int) -> None:
        """End the turn with something that takes time, and cannot overlap another such thing."""
        self.require_free()
        self.agent.busy_until = self.world.now + minutes
        self.agent.rouse(self.world.now)
        self.end(minutes)


def find_anyone(turn: TownTurn, name: str) -> Citizen:
    """Living or not. A full name finds anyone in town; part of one, only those close by."""
    citizens = turn.world.agents
    if found := citizens.get(name):
        return found
    if known := turn.state.get(Name, fold(name)):
        return citizens[known.citizen]
    close = dict.fromkeys((*turn.present, *turn.state.where(Citizen, "ward", turn.agent.ward)))
    return match(name, close, lambda citizen: (citizen.name, citizen.id), "citizen")


def find_citizen(turn: TownTurn, name: str) -> Citizen:
    found = find_anyone(turn, name)
    if not found.alive:
        raise Refusal(f"{found.name} is no longer with us. Choose someone living.")
    if found is turn.agent:
        raise Refusal("That is you. Choose someone else.")
    return found


def find_nearby(turn: TownTurn, name: str) -> Citizen:
    found = find_citizen(turn, name)
    if found.place is None or found.place != turn.agent.place:
        here = listing([citizen.name for citizen in turn.present]) or "nobody"
        raise Refusal(f"{found.name} is not here. Here: {here}.")
    return found


def find_place(turn: TownTurn, name: str) -> Place:
    """By id or name, this ward's first; or "home"; or a feature, for the nearest one open."""
    places, start, id = turn.state.all(Place), turn.whereabouts, place_id(name)
    if id in ("home", "my_home"):
        return places[turn.agent.home]
    if found := places.get(in_ward(id, start.ward)) or places.get(name) or places.get(id):
        return found
    if id.endswith("_1") and id[:-2] in places:
        return places[id[:-2]]
    if offering := turn.world.attached(Atlas).nearest(start, feature_called(id)):
        world, me = turn.world, turn.agent
        for place in offering:
            if not (why_closed(world, place) if place is start else why_barred(world, me, place)):
                return place
        return offering[0]
    if id.endswith("_home") and (owner := turn.state.get(Name, fold(id[:-5]))):
        return places[turn.world.agents[owner.citizen].home]
    homes = [places[citizen.home] for citizen in neighbours(turn.world, start.ward)]
    local = [*turn.world.attached(Atlas).public_places(start.ward), *homes]
    return match(name, local, lambda place: (place.name, place.id), "place")


AnyCitizen = Annotated[Citizen, Lookup(find_citizen)]
NearbyCitizen = Annotated[Citizen, Lookup(find_nearby)]
AnyPlace = Annotated[Place, Lookup(find_place)]


@dataclass(frozen=True, eq=False)
class PlaceGate(Gate):
    feature: str = ""


@cache
def at(feature: str, needs: str) -> Gate:
    """Open at the places that have a feature, while they are open."""
    feature = feature_called(feature)
    return PlaceGate(needs, lambda turn: feature in turn.features, _FEATURES, feature)
