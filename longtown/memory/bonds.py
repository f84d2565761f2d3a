"""Relational memory: what one agent makes of another."""

from dataclasses import dataclass
from typing import Any

from longtown.world.entities import Agent
from longtown.world.state import Entity
from longtown.world.text import one_line
from longtown.world.world import World

MAX_TRUST = 100
_HISTORY = 3


@dataclass(eq=False)
class Bond(Entity):
    table = "bond"
    agent: str
    other: str
    kind: str = "acquaintance"
    trust: int = 0
    reason: str = ""  # The agent's own words.
    history: tuple[str, ...] = ()  # What last passed between them.


def bond_between(world: World[Any, Any], agent: Agent, other: Agent) -> Bond:
    id = f"{agent.id}>{other.id}"
    return world.state.get(Bond, id) or world.state.add(Bond(id, agent.id, other.id))


def shift_trust(world: World[Any, Any], agent: Agent, other: Agent, by: int, why: str) -> None:
    """Note what `other` did, and move `agent`'s trust in them."""
    bond = bond_between(world, agent, other)
    bond.trust = max(-MAX_TRUST, min(MAX_TRUST, bond.trust + by))
    bond.history = (*bond.history, f"day {world.day}: {one_line(why, 80)}")[-_HISTORY:]
