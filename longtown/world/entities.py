"""The entities that every scenario has."""

from dataclasses import dataclass

from longtown.world.state import Entity

ANYTHING = "anything"


@dataclass(eq=False)
class Agent(Entity):
    """Someone who takes turns. `id` is the name at birth and never changes; `name` may."""

    table = "agent"
    name: str
    seat: int  # Order of birth, from 0. Models are dealt by seat.
    role: str = ""
    alive: bool = True
    place: str | None = None
    wake_at: int = 0  # The minute of the next turn.
    wake_on: str = ""  # A kind of event, or ANYTHING, that brings that turn forward.
    skills: tuple[str, ...] = ()  # Loaded tool categories, oldest first.
    read_upto: int = 0  # Memories from this id on are news.


@dataclass(eq=False)
class Persona(Entity):
    """An agent's character, apart from `Agent` so that it is not stored again with every turn."""

    table = "persona"
    personality: str
    goal: str = ""  # Known to the agent alone.


@dataclass(eq=False)
class RuleChange(Entity):
    """A rule whose value a law or a shock has changed. `id` is its dotted path."""

    table = "rule"
    value_json: str


@dataclass(eq=False)
class Counter(Entity):
    table = "counter"
    value: int = 0


@dataclass(eq=False)
class Origin(Entity):
    """What the world started from, so that equal hashes mean equal conditions."""

    table = "origin"
    seed: int
    conditions: str
