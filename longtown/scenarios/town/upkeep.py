"""Clearing away what has expired."""

from longtown.scenarios.town.entities import Expiring, Invitation, TownWorld
from longtown.scenarios.town.outside import Story
from longtown.scenarios.town.tools.gatherings import Gathering, Stub
from longtown.scenarios.town.tools.land import Crop
from longtown.scenarios.town.tools.publishing import Blog, Notice
from longtown.world.clock import HOUR

EXPIRING: tuple[type[Expiring], ...] = (Invitation, Story, Gathering, Stub, Blog, Notice, Crop)


def sweep(world: TownWorld) -> None:
    now, state = world.now, world.state
    if now % HOUR < world.clock.tick_minutes:
        for kind in EXPIRING:
            for entity in [each for each in state.all(kind).values() if each.expires <= now]:
                state.remove(entity)
