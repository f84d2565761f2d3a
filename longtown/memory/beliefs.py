"""Core beliefs: a few sentences that are in every prompt and are never summarised or forgotten."""

from dataclasses import dataclass

from longtown.world.state import Entity


@dataclass(eq=False)
class Beliefs(Entity):
    """`id` is the agent's."""

    table = "beliefs"
    held: tuple[str, ...] = ()
