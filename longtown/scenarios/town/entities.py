"""Citizens and places."""

from dataclasses import dataclass

from longtown.scenarios.town.rules import TownRules
from longtown.world.entities import Agent
from longtown.world.state import Entity
from longtown.world.world import World


@dataclass(eq=False)
class Citizen(Agent):
    credits: int = 0
    # A need is the minute at which it runs out, so that draining changes no state.
    energy_until: int = 0


@dataclass(eq=False)
class Place(Entity):
    table = "place"
    name: str
    kind: str
    x: int
    y: int
    features: tuple[str, ...]


TownWorld = World[Citizen, TownRules]
