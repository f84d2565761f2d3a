"""Every limit of an argument is stated, and what is stated is the real limit."""

import pytest

from longtown.engine.registry import STANDARD, build_scenario, read_config
from longtown.scenarios.town.tools.catalogue import TOOLS as CATALOGUE
from longtown.world.turn import Refusal
from tests.support.tool_table import all_rows, use

TOOLS = {name: build_scenario(read_config({"scenario": name})).toolbox.tools for name in STANDARD}
TOOLS["town"] |= {tool.name: tool for tool in CATALOGUE if tool.name not in TOOLS["town"]}
ARGUMENTS = [
    (tool, parameter)
    for tools in TOOLS.values()
    for tool in tools.values()
    for parameter in tool.parameters.values()
]


def past_the_limits(schema):
    if "maxLength" in schema:
        yield schema["maxLength"], "a" * schema["maxLength"], "a" * (schema["maxLength"] + 1)
    if "maximum" in schema:
        yield schema["minimum"], schema["minimum"], schema["minimum"] - 1
        yield schema["maximum"], schema["maximum"], schema["maximum"] + 1
    if "maxItems" in schema:
        yield schema["maxItems"], ["1"] * schema["maxItems"], ["1"] * (schema["maxItems"] + 1)
        for limit, last, beyond in past_the_limits(schema["items"]):
            yield limit, [last], [beyond]


def test_every_limit_is_in_the_schema_and_the_signature_and_is_kept():
    for tool, parameter in ARGUMENTS:
        limits = list(past_the_limits(parameter.schema))
        is_choice = "enum" in parameter.schema or parameter.schema["type"] == "boolean"
        is_name = "_lookup" in parameter.read.__qualname__
        assert limits or is_choice or is_name, (tool.name, parameter.name)
        for limit, last, beyond in limits:
            assert str(limit) in tool.signature
            parameter.read(None, last)
            if tool.name == "harvest" and limit:
                assert parameter.read(None, beyond) == limit
            elif tool.name not in ("say", "whisper", "message", "announce", "give_talk"):
                with pytest.raises(Refusal, match=str(limit)):
                    parameter.read(None, beyond)


def enlarged(value, schema, to_the_limit):
    if isinstance(value, list):
        count = schema["maxItems"] if to_the_limit else len(value) + 1
        return [value[0] + "_" * number for number in range(count)]  # Names must differ.
    return value.ljust(schema["maxLength"] if to_the_limit else len(value) + 1, "a")


def test_no_tool_has_a_lower_limit_of_its_own():
    """What works with one more character or item also works at the stated limit."""
    hidden, tried = [], 0
    for row in {row.tool: row for row in all_rows()}.values():
        for name, value in row.args.items():
            schema = TOOLS["town"][row.tool].parameters[name].schema
            if value and isinstance(value, str | list) and {"maxLength", "maxItems"} & set(schema):
                longest, longer = (
                    row.args | {name: enlarged(value, schema, full)} for full in (True, False)
                )
                tried += 1
                action = use(row.stage(), "Ada", row.tool, **longest)
                if not action.ok and use(row.stage(), "Ada", row.tool, **longer).ok:
                    hidden.append((row.tool, name, action.result))
    assert tried > 40 and not hidden
