"""The native tool through which a model calls the tools that it has discovered.

Native tools lead a request, so adding one to the list would empty the provider's cache.
"""

from typing import Annotated

import orjson

from longtown.agents.replies.calls import read_arguments, tool_name
from longtown.agents.replies.loose_json import Unreadable
from longtown.world.arguments import MaxLength
from longtown.world.inputs import Call
from longtown.world.text import clean_json
from longtown.world.tools import tool


# The arguments are text, since some providers fill an object of no stated shape with nothing.
@tool(category="discovery")
def use_tool(_: object, tool: str, arguments: Annotated[str, MaxLength(50_000)] = "") -> str:
    """Call a tool that is not in this list, such as one that a place or a skill has opened to you.
    Give its name, and its arguments as a JSON object.
    """
    raise AssertionError("The engine carries out the call that it wraps.")


def wrapped(call: Call) -> Call:
    return Call(use_tool.name, {"tool": call.tool, "arguments": orjson.dumps(call.args).decode()})


def unwrapped(call: Call) -> Call:
    """The call that is meant. Any other call is returned as it is."""
    if call.tool != use_tool.name or call.problem:
        return call
    beside = dict(call.args)
    name, written = beside.pop("tool", None), beside.pop("arguments", None)
    if not isinstance(name, str) or not name.strip():
        return Call(call.tool, call.args, "use_tool was not given the name of a tool")
    try:
        args, *more = read_arguments(written, None)
    except Unreadable as why:
        return Call(tool_name(name), problem=str(why))
    problem = "its arguments were several JSON objects, where one was expected" if more else ""
    return Call(tool_name(name), beside | clean_json(args), problem)
