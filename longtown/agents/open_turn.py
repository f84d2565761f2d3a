"""A decision that the world awaits from an outside player, and the player's move: plain data.

Every `longtown join` imports this, so it imports nothing slow.
"""

import re
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import orjson

from longtown.errors import BadInput, did_you_mean
from longtown.world.inputs import Call
from longtown.world.signatures import signature
from longtown.world.text import clean_json, clean_text, one_line

OUTSIDE = "outside"
REFLECT = "reflect"
MAX_CALLS = 32
MAX_CHARACTERS = 100_000
_WRITTEN = re.compile(r"\s*([\w-]{1,64})\s*(\{.*)?", re.ASCII | re.DOTALL)
_EXAMPLE = """say {"text": "Hello"}"""

# `say {"text": "Hello"}`, `{"tool": "say", "args": {"text": "Hello"}}`, or a `Call`.
WrittenCall = str | Mapping[str, Any] | Call


@dataclass
class Move:
    """No calls means that the turn is over."""

    calls: list[Call]
    reason: str = ""


@dataclass
class OpenTurn:
    id: str  # The same again if the run is resumed.
    agent: str
    name: str
    tick: int
    time: str
    purpose: str  # As in `InputKey`.
    step: int
    messages: list[dict[str, Any]]  # In OpenAI's chat format, as are the tools.
    tools: list[dict[str, Any]]
    calls_left: int = 1
    view: dict[str, Any] = field(default_factory=dict)
    news: list[str] = field(default_factory=list)

    def check(
        self, calls: Iterable[WrittenCall], reason: str, catalogue: Collection[str] = ()
    ) -> Move:
        """The move, if every call can be read. Whether a call is allowed is for the world to say.

        `catalogue` names the tools that are not on offer, as one call may open the next one's gate.
        """
        if self.purpose == "reflection":
            return Move(_read_reflection(calls, self.tools[0]["function"]))
        read = [read_call(call) for call in calls]
        if len(read) > MAX_CALLS:
            raise BadInput(f"A move has at most {MAX_CALLS} calls.")
        if len(reason) + sum(len(orjson.dumps(call.args)) for call in read) > MAX_CHARACTERS:
            raise BadInput(f"A move has at most {MAX_CHARACTERS:,} characters.")
        offered = {tool["function"]["name"]: tool["function"] for tool in self.tools}
        for call in map(_meant, read):
            if call.tool in offered:
                _check_arguments(call, offered[call.tool])
            elif call.tool not in catalogue:
                hint = did_you_mean(call.tool, offered) or f" There are: {', '.join(offered)}."
                raise BadInput(f"There is no tool '{one_line(call.tool, 64)}'.{hint}")
        return Move(read, clean_text(reason))


def is_outside(config: Mapping[str, Any], label: str) -> bool:
    """From a config's data, where a name of the user's own may stand for `outside` too."""
    model: str = config.get("endpoints", {}).get(label, {}).get("model") or label
    return model.partition("/")[0] == OUTSIDE


def outside_later(config: Mapping[str, Any]) -> bool:
    """Whether a shock hands a seat to an outside player."""
    changes = (each for each in config.get("shocks", ()) if each.get("kind") == "model")
    return any(is_outside(config, str(each.get("model"))) for each in changes)


def has_outside_seats(config: Mapping[str, Any]) -> bool:
    return outside_later(config) or any(is_outside(config, label) for label in config["models"])


def read_call(written: WrittenCall) -> Call:
    tool: object
    args: object
    if isinstance(written, Call):
        tool, args = written.tool, written.args
    elif isinstance(written, Mapping) and written.keys() <= {"tool", "args"}:
        tool, args = written.get("tool"), written.get("args", {})
    elif isinstance(written, str) and (found := _WRITTEN.fullmatch(written)):
        tool = found[1]
        try:
            args = orjson.loads(clean_text(found[2] or "{}"))
        except orjson.JSONDecodeError as error:
            raise BadInput(
                f"The arguments of {tool} are not JSON ({error.msg}). A call is like '{_EXAMPLE}'."
            ) from None
    else:
        tool = args = None
    if not isinstance(tool, str) or not isinstance(args, Mapping):
        raise BadInput(
            f"The call {one_line(repr(written), 80)} cannot be read. Write the tool's name, then "
            f"its arguments as a JSON object, as in '{_EXAMPLE}'."
        )
    return Call(clean_text(tool), clean_json(dict(args)))


def reflect_tool(episodes: list[int]) -> dict[str, Any]:
    """A player answers the nightly reflection with a call too, so that there is one way to move."""
    cited = {"type": "array", "items": {"type": "integer", "enum": episodes}, "minItems": 1}
    properties = {"reflection": {"type": "string"}, "episodes": cited}
    function = {
        "name": REFLECT,
        "description": "Note your reflection, and the numbers of the episodes that it rests on.",
        "parameters": {"type": "object", "properties": properties, "required": [*properties]},
    }
    return {"type": "function", "function": function}


def _meant(call: Call) -> Call:
    """A player, like a model, may wrap a call in `use_tool`."""
    if call.tool != "use_tool":
        return call
    from longtown.agents.use_tool import unwrapped

    if (meant := unwrapped(call)).problem:
        raise BadInput(f"The call of use_tool cannot be read: {meant.problem}.")
    return meant


def _check_arguments(call: Call, function: Mapping[str, Any]) -> None:
    schema = function["parameters"]
    usage = signature(call.tool, schema, limits=False)
    for name in call.args:
        if name not in schema["properties"]:
            raise BadInput(f"There is no argument '{one_line(name, 40)}' in {usage}.")
    for name in schema.get("required", ()):
        if call.args.get(name) is None:
            raise BadInput(f"The argument '{name}' of {usage} is missing.")


def _read_reflection(written: Iterable[WrittenCall], function: Mapping[str, Any]) -> list[Call]:
    shown = function["parameters"]["properties"]["episodes"]["items"]["enum"]
    with suppress(BadInput):
        match [read_call(call) for call in written]:
            case []:
                return []
            case [Call("reflect", {"reflection": str(words), "episodes": [*cited]})]:
                sound = cited and all(type(id) is int and id in shown for id in cited)
                if sound and len(words) <= MAX_CHARACTERS:
                    return [Call(REFLECT, {"reflection": words, "episodes": cited})]
    example = orjson.dumps({"reflection": "Your words.", "episodes": shown[-2:]}).decode()
    raise BadInput(
        "This is the nightly reflection. Make no call, or one that cites episodes by the numbers "
        f"shown, as in '{REFLECT} {example}'."
    )
