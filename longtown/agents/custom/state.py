"""An agent's own state. It is an entity, so whatever restores a world restores it too."""

from bisect import bisect_left
from dataclasses import dataclass
from typing import Any

import orjson

from longtown.world.state import Entity

MAX_STATE_BYTES = 10_000_000
# orjson would write these as something that comes back as another type.
_ONLY_JSON = (
    orjson.OPT_PASSTHROUGH_DATACLASS
    | orjson.OPT_PASSTHROUGH_DATETIME
    | orjson.OPT_PASSTHROUGH_SUBCLASS
)

# How many characters stay at the start and at the end, and what goes between them.
Edit = tuple[int, int, str]


@dataclass(eq=False)
class AgentState(Entity):
    """`id` is the agent's."""

    table = "agent_state"
    owner: str  # The class that saved it. Another that takes over the seat starts afresh.
    json: str


class Unsaveable(Exception):
    """The message says what to change in the class."""


def save(instance: Any) -> str:
    """By the class's `save`, or else as its attributes."""
    own = hasattr(instance, "save")
    state = instance.save() if own else vars(instance)
    try:
        saved = orjson.dumps(state, option=_ONLY_JSON)
    except TypeError as error:
        fix = (
            "Have save() return only dicts with text keys, lists, text, numbers and None."
            if own
            else "Give the class save() and restore(state), or keep only JSON in its attributes."
        )
        raise Unsaveable(f"has a state that is not JSON ({error}). {fix}") from None
    if len(saved) > MAX_STATE_BYTES:
        raise Unsaveable(f"has a state of more than {MAX_STATE_BYTES:,} bytes. Keep less.")
    return saved.decode()


def restore(instance: Any, saved: str) -> None:
    if hasattr(instance, "restore"):
        instance.restore(orjson.loads(saved))
    else:
        instance.__dict__ = orjson.loads(saved)


def edit_between(old: str, new: str) -> Edit:
    """Every decision is recorded with its state, which mostly grows in one place."""
    start = _shared_start(old, new)
    end = _shared_start(old[start:][::-1], new[start:][::-1])
    return start, end, new[start : len(new) - end]


def _shared_start(one: str, other: str) -> int:
    return bisect_left(range(len(one)), True, key=lambda n: not other.startswith(one[: n + 1]))


def edited(old: str, edit: Edit) -> str:
    start, end, middle = edit
    return old[:start] + middle + old[len(old) - end :]
