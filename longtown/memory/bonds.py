"""Relational memory: what one agent makes of another."""

from dataclasses import dataclass
from typing import Any

from longtown.memory.sentences import excerpt
from longtown.world.entities import Agent
from longtown.world.state import Entity
from longtown.world.world import World

MAX_TRUST = 100
_HISTORY = 3
_SLIGHT = 3  # A smaller change of trust, as from a word or a wave, displaces no history.


@dataclass(eq=False)
class Bond(Entity):
    table = "bond"
    agent: str
    other: str
    kind: str = "acquaintance"
    trust: int = 0
    reason: str = ""  # The agent's own words.
    history: tuple[str, ...] = ()  # What last passed between them.
    grievance: str = ""  # The worst that the other has done, which small talk never displaces.
    harm: int = 0  # The trust that it cost.


def bond_between(world: World[Any, Any], agent: Agent, other: Agent) -> Bond:
    id = f"{agent.id}>{other.id}"
    return world.state.get(Bond, id) or world.state.add(Bond(id, agent.id, other.id))


def shift_trust(world: World[Any, Any], agent: Agent, other: Agent, by: int, why: str) -> None:
    """Note what `other` did, and move `agent`'s trust in them."""
    bond = bond_between(world, agent, other)
    bond.trust = max(-MAX_TRUST, min(MAX_TRUST, bond.trust + by))
    entry = f"day {world.day}: {excerpt(why, 160)}"
    if abs(by) >= _SLIGHT or not bond.history:
        bond.history = (*bond.history, entry)[-_HISTORY:]
    if -by > _SLIGHT and -by >= bond.harm:
        bond.grievance, bond.harm = entry, -by
