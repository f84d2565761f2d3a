"""Who is left in each ward, kept ready so that a view need not count."""

from dataclasses import dataclass

from longtown.scenarios.town.entities import Citizen, TownWorld
from longtown.scenarios.town.population import neighbours
from longtown.world.state import Entity

_REMEMBERED = 12


@dataclass(eq=False)
class Census(Entity):
    """`id` is the ward's number."""

    table = "census"
    living: int = 0
    departed: tuple[str, ...] = ()


def take_census(world: TownWorld, ward: int, changed: Citizen | None = None) -> None:
    """`changed` is one who has just come or gone."""
    census = world.state.get(Census, str(ward)) or world.state.add(Census(str(ward)))
    census.living = len(neighbours(world, ward))
    if changed:
        others = tuple(id for id in census.departed if id != changed.id)
        census.departed = others if changed.alive else (*others, changed.id)[-_REMEMBERED:]
