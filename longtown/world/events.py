"""What happened in the world, and who perceived it."""

from dataclasses import dataclass
from typing import Any


@dataclass(slots=True)
class Event:
    id: int
    tick: int
    kind: str
    text: str  # As those in `seen_by` remember it.
    actor: str | None
    target: str | None
    place: str | None
    importance: int  # From 1, routine, to 10, a death.
    seen_by: tuple[str, ...]
    action: int | None  # The id of the action that caused it; None for a rule or a shock.
    data: dict[str, Any]
