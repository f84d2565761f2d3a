"""The tools on offer as a model is shown them. Equal offers share one rendering."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import IntEnum
from functools import lru_cache
from itertools import groupby
from operator import attrgetter
from typing import Any, NamedTuple

from longtown.agents.chat import Form, Mode
from longtown.agents.prompts.tokens import tokens_in
from longtown.agents.use_tool import use_tool
from longtown.world.text import canonical, digest
from longtown.world.tools import Tier, Tool

# A model held to a schema can loop inside a list or a string until its tokens run out.
_MOST_CALLS = 6
_LONGEST_REASON = 240
_LONGEST_NAME = 60
_LONGEST_BOUND = 1000  # llama.cpp unrolls a bound into its grammar, and refuses long ones.


class Detail(IntEnum):
    FULL = 0
    FIRST_SENTENCE = 1
    NAMES = 2


@dataclass(frozen=True)
class Offer:
    by_name: dict[str, Tool]
    form: Form
    # The listings for modes without native tools. Core tools stay in the stable start of a prompt.
    core: str = ""
    further: str = ""


class _Group(NamedTuple):
    by_name: dict[str, Tool]
    functions: list[dict[str, Any]]
    listing: str
    digest: str
    tokens: int


@lru_cache(maxsize=1024)
def offer_of(
    tools: tuple[Tool, ...],
    mode: Mode,
    detail: Detail,
    opening: bool,
    standing: tuple[Tool, ...] = (),
    one_call: bool = False,
) -> Offer:
    """`opening` is for a turn's first step, where a schema asks for at least one call.
    With `one_call`, it allows no more.

    With `standing` tools, those are the native ones in every request, and any other is listed in
    the turn's own text, to be called through `use_tool`.

    What changes least comes first, in one order, so that more requests begin alike and hit a
    provider's cache: core tools, then skills, then those that a place or a role opens.
    """
    if standing and mode == "native":
        native = _group((*standing, use_tool), detail)
        found = {tool.name: tool for tool in tools if tool.name not in native.by_name}
        form = Form(native.functions, digest=native.digest, tokens=native.tokens)
        listing = "\n".join([_line(tool, detail) for tool in found.values()])
        return Offer(native.by_name | found, form, further=listing)
    by_tier: dict[Tier, list[Tool]] = {Tier.CORE: [], Tier.SKILL: [], Tier.GATED: []}
    for tier, adjacent in groupby(tools, attrgetter("tier")):
        by_tier[tier] += adjacent
    by_tier[Tier.SKILL].sort(key=attrgetter("category"))
    core, skills, gated = (_group(tuple(group), detail) for group in by_tier.values())
    by_name = core.by_name | skills.by_name | gated.by_name
    if mode == "native":
        form = Form(
            core.functions + skills.functions + gated.functions,
            digest=core.digest + skills.digest + gated.digest,
            tokens=core.tokens + skills.tokens + gated.tokens,
        )
        return Offer(by_name, form)
    held = mode == "json" and tools
    most = 1 if one_call else _MOST_CALLS
    form = schema_form("turn", _turn_schema(by_name.values(), opening, most)) if held else Form()
    return Offer(by_name, form, core.listing, f"{skills.listing}\n{gated.listing}".strip())


@lru_cache(maxsize=1024)
def _group(tools: tuple[Tool, ...], detail: Detail) -> _Group:
    functions = [_function(tool, detail) for tool in tools]
    written = canonical(functions)
    return _Group(
        {tool.name: tool for tool in tools},
        functions,
        "\n".join([_line(tool, detail) for tool in tools]),
        digest(written),
        tokens_in(written),
    )


def schema_form(name: str, schema: dict[str, Any]) -> Form:
    wanted = {"type": "json_schema", "json_schema": {"name": name, "schema": schema}}
    return Form(params={"response_format": wanted}, digest=digest(wanted))


def object_of(**properties: dict[str, Any]) -> dict[str, Any]:
    return {
        "type": "object",
        "properties": properties,
        "required": list(properties),
        "additionalProperties": False,
    }


@lru_cache(maxsize=2048)
def _function(tool: Tool, detail: Detail) -> dict[str, Any]:
    schema = tool.schema if detail is Detail.FULL else _bare_schema(tool)
    function = {
        "name": tool.name,
        "description": _description(tool, detail),
        "parameters": {key: value for key, value in schema.items() if value != []},
    }
    return {"type": "function", "function": function}


@lru_cache(maxsize=2048)
def _line(tool: Tool, detail: Detail) -> str:
    notes = [
        f"{name}: {parameter.schema['description']}"
        for name, parameter in tool.parameters.items()
        if detail is Detail.FULL and "description" in parameter.schema
    ]
    about = f" ({'; '.join(notes)})" if notes else ""
    return f"- {tool.signature} {_description(tool, detail)}{about}".rstrip()


def _description(tool: Tool, detail: Detail) -> str:
    return (tool.description, tool.description.partition(". ")[0], "")[detail]


def _bare_schema(tool: Tool) -> dict[str, Any]:
    properties = {
        name: {key: value for key, value in parameter.schema.items() if key != "description"}
        for name, parameter in tool.parameters.items()
    }
    return tool.schema | {"properties": properties}


@lru_cache(maxsize=2048)
def _call_schema(tool: Tool) -> dict[str, Any]:
    args: dict[str, Any] = _bare_schema(tool) | {"additionalProperties": False}
    for schema in args["properties"].values():
        if schema == {"type": "string"}:
            schema["maxLength"] = _LONGEST_NAME
        elif schema.get("maxLength", 0) > _LONGEST_BOUND:
            del schema["maxLength"]  # The listing still states it.
    return object_of(tool={"type": "string", "enum": [tool.name]}, args=args)


def _turn_schema(tools: Iterable[Tool], opening: bool, most: int) -> dict[str, Any]:
    return object_of(
        reason={"type": "string", "maxLength": _LONGEST_REASON},
        calls={
            "type": "array",
            "items": {"anyOf": [_call_schema(tool) for tool in tools]},
            "minItems": int(opening),
            "maxItems": most,
        },
    )
