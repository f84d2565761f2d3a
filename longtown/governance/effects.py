"""What a law can do. An effect is one decorated function."""

import inspect
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from longtown.governance.records import Motion
from longtown.world.turn import Refusal

_WHOLE = re.compile(r"\+?(\d{1,12})(\.0*)?\s*(%|[A-Za-z]+)?")


@dataclass(frozen=True)
class Plan:
    """A motion that is possible right now."""

    summary: str  # Such as "fine Ada 5 credits".
    # Carries it out, and returns the motions that would undo it on appeal.
    enact: Callable[[], Sequence[Motion]]
    # The id of what the target names, so that a change of name cannot redirect the law.
    target: str | None = None


Planner = Callable[[Any, Motion], Plan]


@dataclass(frozen=True)
class Effect:
    name: str
    usage: str  # Which terms it takes.
    plan: Planner
    proposable: bool


def effect(*, proposable: bool = True) -> Callable[[Planner], Effect]:
    """Make an effect of a function that takes the world and a motion, and changes nothing.

    It raises `Refusal` or returns a `Plan`, once when proposed and again when passed. Its
    docstring tells proposers the terms. An effect that is not `proposable` only undoes others.
    """

    def make(function: Planner) -> Effect:
        if not function.__doc__:
            raise TypeError(f"the effect {function.__name__} needs a docstring")
        usage = " ".join(inspect.cleandoc(function.__doc__).split())
        return Effect(function.__name__, usage, function, proposable)

    return make


def required(term: str, name: str) -> str:
    if not term:
        raise Refusal(f"{name} is missing.")
    return term


def whole_value(motion: Motion, low: int, high: int) -> int:
    """The motion's value as a whole number. A unit after it, as in "5 credits", is ignored."""
    digits = _WHOLE.fullmatch(motion.value)
    if not digits or not low <= int(digits[1]) <= high:
        raise Refusal(f"value must be a whole number from {low} to {high}.")
    return int(digits[1])
