"""What the town's tools are handed, and the argument types and gates that they share."""

from functools import cache
from typing import Annotated

from longtown.scenarios.town.entities import Citizen, Place
from longtown.scenarios.town.ledger import Ledger
from longtown.scenarios.town.rules import TownRules
from longtown.world.arguments import Lookup
from longtown.world.names import listing, match
from longtown.world.tools import Gate
from longtown.world.turn import Refusal, Turn


class TownTurn(Turn[Citizen, TownRules]):
    @property
    def ledger(self) -> Ledger:
        return self.world.attached(Ledger)

    @property
    def place(self) -> Place | None:
        """None on the road."""
        return self.state.get(Place, self.agent.place) if self.agent.place else None

    @property
    def present(self) -> list[Citizen]:
        """The others who are here."""
        here = self.state.where(Citizen, "place", self.agent.place) if self.agent.place else []
        return [citizen for citizen in here if citizen is not self.agent]


def find_citizen(turn: TownTurn, name: str) -> Citizen:
    citizens = turn.world.agents
    found = citizens.get(name) or match(
        name, citizens.values(), lambda c: (c.name, c.id), "citizen"
    )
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
    places = turn.state.all(Place)
    return places.get(name) or match(name, places.values(), lambda p: (p.name, p.id), "place")


AnyCitizen = Annotated[Citizen, Lookup(find_citizen)]
NearbyCitizen = Annotated[Citizen, Lookup(find_nearby)]
AnyPlace = Annotated[Place, Lookup(find_place)]


@cache
def at(feature: str, needs: str) -> Gate:
    """Open at the places that have a feature."""
    return Gate(needs, lambda turn: (place := turn.place) is not None and feature in place.features)
