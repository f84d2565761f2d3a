"""A researcher chooses which tools exist, and what each character starts with."""

import asyncio
import re

import pytest

from longtown.errors import BadInput
from tests.support.tool_table import use
from tests.support.town import StagedTown

ALL = StagedTown(agents=1, tools={"on": ["ask_operator"]}).simulation.scenario.toolbox.tools


def tools_of(town):
    return town.simulation.scenario.toolbox.tools


def test_ask_operator_is_offered_only_when_asked_for(town):
    assert set(ALL) - set(tools_of(town)) == {"ask_operator"}
    assert "There is no tool" in town.act("Ada", "ask_operator", question="Hello?").result


@pytest.mark.parametrize(
    "off",
    ["work", "fish", "recharge", "claim_grant", "pitch", "propose", "crime", "study", "go_to"],
)
def test_nothing_tells_of_a_tool_that_is_off(off):
    town = StagedTown(agents=2, tools={"off": [off]})
    town.gather("Ada", at="bakery")
    town["Ada"].credits = town["Ada"].energy_until = town["Ada"].knowledge_until = 0
    asked = [("recharge", {}), ("run_code", {"source": "1"}), ("list_places", {})]
    asked += [("read_constitution", {}), ("find_tools", {"query": f"{off} food law theft"})]
    told = [use(town, "Ada", tool, **args).result for tool, args in asked if tool != off]
    town.gather("Ada", at="town_hall")
    if "list_rules" in tools_of(town):
        told.append(town.act("Ada", "list_rules").result)
    told += [town.seen["Ada"].identity.briefing, town.memories_of("Ada")]
    told += [f"{tool.signature} {tool.description}" for tool in tools_of(town).values()]
    gone = {off, *ALL} - set(tools_of(town)) - {"vote"}  # That is also a plain word.
    assert off in gone
    assert gone & set(re.findall(r"\w+", " ".join(told))) == set()


def test_no_routine_code_or_law_reaches_a_tool_that_is_off():
    town = StagedTown(agents=2, tools={"off": ["give"]})
    town.gather("Ada", "Bram", at="town_hall")
    attempts = [
        use(town, "Ada", "save_routine", name="pay", steps=['give {"to": "Bram", "amount": 1}']),
        use(town, "Ada", "run_code", source="use('give', to='Bram', amount=1)"),
        use(town, "Ada", "propose", title="x", effect="ban_tool", target="give"),
    ]
    assert all("There is no tool" in attempt.result for attempt in attempts)
    assert town["Bram"].credits == 3


def test_a_skill_can_be_off_but_for_one_tool_and_the_hash_knows():
    town = StagedTown(agents=1, tools={"off": ["crime"], "on": ["steal"]})
    assert {"steal", "assault", "arson"} & set(tools_of(town)) == {"steal"}
    assert town.simulation.latest.state_hash != StagedTown(agents=1).simulation.latest.state_hash


def test_an_unknown_name_is_refused_with_a_suggestion():
    with pytest.raises(BadInput, match=r"tools\.off.*'steel'.*steal"):
        StagedTown(tools={"off": ["steel"]})


@pytest.mark.parametrize("off", [["crime", "work", "say", "law"], ["load_skill", "wait", "go_to"]])
def test_scripted_citizens_do_not_try_what_is_off(off):
    town = StagedTown(agents=5, tools={"off": off})
    town.simulation.override = None

    async def play():
        return [action for _ in range(72) for action in (await town.simulation.tick()).actions]

    tried = {action.tool for action in asyncio.run(play())}
    assert tried
    assert tried <= set(tools_of(town))


def test_a_character_has_its_own_credits_and_a_goal_that_only_it_is_told():
    town = StagedTown(agents=2, cast=[{"name": "Zed", "goal": "Own the pier.", "credits": 40}])
    assert (town["Zed"].credits, town["Ada"].credits) == (40, 3)
    assert use(town, "Zed", "change_personality", text="Changed.").ok
    town.gather("Zed", "Ada", at="records_office")
    town.pass_hours(1)
    for tool in ("look_at", "look_up_citizen"):
        assert "pier" not in town.act("Ada", tool, citizen="Zed").result
    assert "Own the pier." in town.seen["Zed"].identity.personality
    assert "Own the pier." not in f"{town.seen['Ada'].identity} {town.events}"
