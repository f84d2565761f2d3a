"""What a tick leaves behind. These are the rows that are stored."""

from dataclasses import dataclass, field
from typing import Any

from longtown.memory.records import Memory
from longtown.world.events import Event
from longtown.world.inputs import Answer, InputKey
from longtown.world.state import Change

# The purpose of a reply that was billed but thrown away. It enters only the record of spending.
DISCARDED = "discarded"


@dataclass(slots=True)
class ActionRecord:
    id: int
    agent: str
    decision: int
    tool: str
    category: str  # Empty for a tool that does not exist.
    args: dict[str, Any]
    place: str | None  # Where the agent stood when it tried.
    parent: int | None  # The action, such as a routine, that made this call.
    ok: bool = False
    result: str = ""


@dataclass(slots=True)
class DecisionRecord:
    id: int
    agent: str
    purpose: str  # "turn", "reaction", "extra" or "reflection".
    step: int
    model: str
    reason: str
    troubles: tuple[str, ...]
    view: Any  # The scenario's `View`; None for a reflection.
    tools: tuple[Any, ...]  # The `Tool`s on offer.
    news_from: int  # Its news were its memories from this id,
    news_to: int  # up to but not including this one.
    # Of a prompt: the memories that it listed, and the news for which it had no room.
    shown: list[int] | None = None
    left_out: list[int] | None = None


@dataclass(slots=True)
class InputRecord:
    key: InputKey
    digest: str
    answer: Answer
    reused: bool = False  # Taken from a fork's parent, so it cost nothing here.


@dataclass(slots=True)
class TickRecord:
    tick: int
    day: int
    state_hash: str = ""
    alive: int = 0
    outcome: str | None = None  # The scenario's own, at a day's end and at the run's.
    actions: list[ActionRecord] = field(default_factory=list)
    decisions: list[DecisionRecord] = field(default_factory=list)
    events: list[Event] = field(default_factory=list)
    memories: list[Memory] = field(default_factory=list)
    changes: list[Change] = field(default_factory=list)
    seats: list[tuple[str, str]] = field(default_factory=list)  # (agent, model) from now on.


@dataclass(slots=True)
class Checkpoint:
    """All that is needed to go on from the end of a tick."""

    tick: int
    entities: list[Change]
    memories: list[Memory]
