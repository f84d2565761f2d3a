"""The state of a Flag Game."""

from dataclasses import dataclass

from longtown.scenarios.flags.config import FlagRules
from longtown.world.entities import Agent
from longtown.world.state import Entity
from longtown.world.world import World

Message = tuple[str, str, str]
"""Who spoke, the country named and the reason given."""

# What the agents who are due in a tick are asked for.
POLL, SPEAK, REPORT, DECIDE, OVER = "poll", "speak", "report", "decide", "over"


@dataclass(eq=False)
class Guesser(Agent):
    crop: int | None = None  # A manager has none.
    remembered: tuple[Message, ...] = ()


@dataclass(eq=False)
class Answer(Entity):
    """An agent's latest answer, apart from the agent so that a poll stores little."""

    table = "answer"
    country: str = ""
    reason: str = ""


@dataclass(eq=False)
class Progress(Entity):
    table = "flag_game"
    country: str
    phase: str = POLL
    round: int = 0  # Round 0 is the guess made alone.
    batch: int = 0
    unanimous_polls: int = 0
    reports: tuple[Message, ...] = ()
    outcome: str | None = None


FlagWorld = World[Guesser, FlagRules]


def progress_of(world: FlagWorld) -> Progress:
    return world.state.all(Progress)["game"]
