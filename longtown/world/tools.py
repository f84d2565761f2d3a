"""A tool is one typed, decorated function: its schema, gate and docs all come from it."""

import inspect
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from typing import Any

from longtown.world.arguments import Parameter, parameters_of
from longtown.world.inputs import Steps
from longtown.world.names import fold
from longtown.world.signatures import signature
from longtown.world.text import one_line
from longtown.world.turn import Refusal, Turn

ToolFunction = Callable[..., str | Steps[str]]


class Tier(StrEnum):
    CORE = "core"  # Always offered.
    SKILL = "skill"  # Offered once the agent has loaded its category.
    GATED = "gated"  # Offered while its gate is open.


@dataclass(frozen=True, eq=False)
class Gate:
    """When a tool may be used. Share one between tools: it is tested once per observation."""

    needs: str  # Completes "only ...", as in "at the town hall".
    is_open: Callable[[Any], bool]  # Takes the turn.
    # If this function of the turn is all that `is_open` reads, the answer is kept for each value.
    depends_on: Callable[[Any], Hashable] | None = None


@dataclass(frozen=True, eq=False)
class Tool:
    name: str
    description: str
    category: str
    tier: Tier
    gate: Gate | None
    parameters: dict[str, Parameter]
    function: ToolFunction
    importance: int = 1  # Of the user's memory of the result; 0 leaves none.

    @cached_property
    def schema(self) -> dict[str, Any]:
        """The JSON Schema of the arguments."""
        return {
            "type": "object",
            "properties": {name: p.schema for name, p in self.parameters.items()},
            "required": [name for name, p in self.parameters.items() if p.required],
        }

    @cached_property
    def signature(self) -> str:
        """With every limit, such as `vote(proposal: integer, choice: yes|no, why?: ≤80 chars)`."""
        return signature(self.name, self.schema, limits=True)

    @property
    def _plain_signature(self) -> str:
        return signature(self.name, self.schema, limits=False)

    def read_arguments(self, turn: Turn[Any, Any] | None, given: dict[str, Any]) -> dict[str, Any]:
        values = {}
        for name, value in given.items():
            parameter = self.parameters.get(name) or self._parameter_like(name)
            if value is not None and (parameter.required or value != ""):
                values[parameter.name] = parameter.read(turn, value)
        if len(values) < len(self.parameters):
            for name, parameter in self.parameters.items():
                if parameter.required and name not in values:
                    raise Refusal(f"{name} is missing. Use {self._plain_signature}.")
        return values

    def _parameter_like(self, written: str) -> Parameter:
        for name, parameter in self.parameters.items():
            if fold(name) == fold(written[:200]):
                return parameter
        raise Refusal(
            f"There is no argument '{one_line(written, 40)}'. Use {self._plain_signature}."
        )


def tool(
    *, category: str, tier: Tier | None = None, gate: Gate | None = None, importance: int = 1
) -> Callable[[ToolFunction], Tool]:
    """Make a tool of a function that takes the turn and returns what its user is told.

    The docstring is what a model reads. The tier defaults to gated with a gate, else to core.
    A tool that needs something from outside is a generator that yields a `Request`.
    """

    def make(function: ToolFunction) -> Tool:
        if not function.__doc__:
            raise TypeError(f"the tool {function.__name__} needs a docstring")
        return Tool(
            name=function.__name__,
            description=" ".join(inspect.cleandoc(function.__doc__).split()),
            category=category,
            tier=tier or (Tier.GATED if gate else Tier.CORE),
            gate=gate,
            parameters=parameters_of(function),
            function=function,
            importance=importance,
        )

    return make
