"""Every tool has an effect, and every gate refuses."""

import pytest

from longtown.engine.registry import build_scenario, read_config
from longtown.world.tools import Tier
from tests.support.tool_table import all_rows, use
from tests.support.town import StagedTown

TOOLS = build_scenario(read_config({"tools": {"on": ["ask_operator"]}})).toolbox.tools
ROWS = all_rows()


def rows(keep=lambda tool: True):
    kept = [row for row in ROWS if keep(TOOLS[row.tool])]
    return pytest.mark.parametrize("row", kept, ids=[row.tool for row in kept])


def test_the_table_covers_at_least_120_tools_and_leaves_none_out():
    assert sorted({row.tool for row in ROWS}) == sorted(TOOLS)
    assert len(TOOLS) >= 120


@rows()
def test_a_tool_has_its_effect(row):
    assert row.tells or row.watch, "the row claims nothing"
    town = row.stage()
    before = row.watch(town) if row.watch else None
    action = use(town, "Ada", row.tool, **row.args)
    assert action.ok, action.result
    assert row.tells in action.result
    if row.watch:
        assert before != row.becomes
        assert row.watch(town) == row.becomes


@rows(lambda tool: tool.gate)
def test_a_shut_gate_hides_its_tool_and_says_what_opens_it(row):
    town = StagedTown(agents=3)
    town["Ada"].place = None
    action = use(town, "Ada", row.tool, **row.args)
    assert not action.ok
    assert TOOLS[row.tool].gate.needs in action.result
    assert TOOLS[row.tool] not in town.seen["Ada"].tools


@rows(lambda tool: tool.tier is Tier.SKILL)
def test_a_skill_must_be_loaded(row):
    town = row.stage()
    town["Ada"].skills = ()
    action = town.act("Ada", row.tool, **row.args)
    assert not action.ok
    assert "load_skill" in action.result
    assert TOOLS[row.tool] not in town.seen["Ada"].tools
