"""A user's own code, written as docs/extending.md says."""

import re
from pathlib import Path

import pytest

import longtown
from longtown import extend
from longtown.engine.plugins import load_plugins
from longtown.engine.registry import installed_scenarios, read_config
from longtown.errors import BadInput
from tests.support.civics import enact, propose, unaccounted_credits
from tests.support.town import StagedTown

ROOT = Path(__file__).parents[2]
MANUAL = (ROOT / "docs" / "extending.md").read_text("utf-8")
CODE = "\n".join(re.findall(r"(?s)```python\n(.*?)```", MANUAL))


@pytest.fixture
def plugin(tmp_path):
    def write(source):
        path = tmp_path / "mine.py"
        path.write_text(f"from longtown import extend as lt\n{source}\n", "utf-8")
        return [str(path)]

    return write


@pytest.fixture
def manual(plugin):
    return plugin(CODE)


def documented():
    """Each row of the table of public attributes."""
    table = MANUAL.partition("## Public attributes")[2]
    rows = re.findall(r"(?m)^\| ([^|]+) \| (`.+) \|$", table)
    return {what: re.findall(r"`(\w+)", cell) for what, cell in rows}


def test_the_example_plugin_adds_a_place_a_tool_a_metric_and_a_policy(db):
    example = ROOT / "examples" / "extending"
    assert sum(len(file.read_text().splitlines()) for file in example.glob("*.*")) < 60
    poor = {"money": {"starting_credits": 0}}
    world = example / "world.toml"
    run = longtown.run(world, model="scripted/idler", agents=2, days=2, rules=poor, db=db)
    served = run.table("actions").filter(tool="take_soup", ok=True)
    assert set(served["place"]) == {"soup_kitchen"}
    assert run.table("metrics")["bowls_of_soup"].sum() == len(served)


def test_the_manuals_tool_and_law_work(manual):
    town = StagedTown(plugins=manual)
    town.gather("Ada", "Bram", at="market")
    assert town.act("Ada", "tip", to="Bram", amount=2).ok
    town["Cleo"].energy_until = 0
    enact(town, "feast")
    assert town["Cleo"].energy_until > town.world.now
    assert [event.data["amount"] for event in town.happened("payment")][-1] == 10
    assert unaccounted_credits(town.world) == 0


def test_the_manuals_scenario_runs(manual, db):
    run = longtown.run({"scenario": "Well", "plugins": manual, "depth": 5}, agents=2, db=db)
    assert run.outcome == "dry"
    assert run.table("actions").filter(ok=True).height == 5


def test_the_manual_names_every_public_name():
    assert [name for name in extend.__all__ if not re.search(rf"[`.@=]{name}\b", MANUAL)] == []


def test_every_attribute_that_the_manual_calls_public_exists(town):
    propose(town, "tax", value="5")
    town.act("Ada", "say", text="Hello")
    turn, seen = extend.TownTurn(town.world, town["Ada"]), town.seen["Bram"]
    examples = {
        "`Turn`": extend.Turn(town.world, town["Ada"]),
        "`TownTurn`, also": turn,
        "`World`": town.world,
        "state": turn.state,
        "a `Luck`": seen.luck,
        "`Ledger`": turn.ledger,
        "`Agent`": extend.Agent("a", "A", 0),
        "a citizen, also": town["Ada"],
        "a place": turn.place,
        "`Observation`": seen,
        "a mind": seen.mind,
        "a memory": seen.mind.recall("Hello", 1)[0],
        "a result": town.seen["Ada"].results[0],
        "`Call`": extend.Call("say"),
        "`Decision`": extend.Decision(),
        "`Motion`": extend.Motion("feast"),
        "the town's view": seen.view,
        "its `affairs`": seen.view.affairs,
        "their `food`": seen.view.affairs.food,
        "a bill": seen.view.affairs.docket[0],
    }
    rows = documented()
    assert rows.keys() == examples.keys()
    for row, example in examples.items():
        assert set(rows[row]) <= set(dir(example)), row


def test_a_gate_knows_a_feature_by_any_name_that_a_place_does(plugin):
    source = """
STALL = lt.NewPlace(id="stall", name="Stall", features=("Hot Soup", "food"))
@lt.tool(category="x", gate=lt.at("Hot Soup", "by the pot"))
def sip(turn): "Sip."; return "Hot."
@lt.tool(category="x", gate=lt.at("food", "at table"))
def chew(turn): "Chew."; return "Tough."
"""
    town = StagedTown(plugins=plugin(source))
    town.gather("Ada", at="stall")
    assert town.act("Ada", "sip").ok
    assert town.act("Ada", "chew").ok


def test_an_edit_is_picked_up_at_once(plugin, monkeypatch):
    monkeypatch.setattr("sys.dont_write_bytecode", False)
    assert [load_plugins(plugin(f"X = {n}"))[0].X for n in (1, 2, 3)] == [1, 2, 3]


@pytest.mark.parametrize(
    ("source", "advice"),
    [
        ("\nx = 1 / 0", "mine.py.*line 3 raised ZeroDivisionError"),
        ("raise SystemExit", "line 2 raised SystemExit"),
        ("def x(:", "SyntaxError.*line 2"),
        ("class A(lt.Scenario): name = 'a'\nclass B(A): ...", "B is named 'a', and so is A"),
    ],
)
def test_a_faulty_plugin_is_refused_with_the_place_of_the_fault(plugin, source, advice):
    with pytest.raises(BadInput, match=advice):
        StagedTown(plugins=plugin(source))


def test_a_plugins_scenario_and_policy_win_over_standard_ones(plugin, db):
    source = """
from longtown.scenarios.town.scenario import Town
class Mine(Town):
    def outcome(self, world): return "mine"
@lt.policy
def civic(seen): return lt.Decision(reason="my own")
"""
    run = longtown.run(plugins=plugin(source), model="scripted/civic", agents=1, days=0.1, db=db)
    assert (run.outcome, set(run.table("decisions")["reason"])) == ("mine", {"my own"})


def test_a_plugins_tool_and_effect_win_over_standard_ones(plugin):
    source = """
@lt.tool(category="x")
def work(turn): "Work."; return "My own."
@lt.effect()
def tax(world, motion): "no terms"; raise lt.Refusal("My tax.")
"""
    town = StagedTown(plugins=plugin(source))
    assert town.act("Ada", "work").result == "My own."
    assert town.simulation.scenario.toolbox.effects["tax"].plan.__doc__ == "no terms"


def test_an_installed_package_supplies_a_scenario(tmp_path, monkeypatch, request, db):
    (tmp_path / "wells.py").write_text(CODE)
    (info := tmp_path / "wells-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: wells\nVersion: 1\n")
    entries = "[longtown.scenarios]\nwell = wells:Well\nlost = wells:Lost\n"
    (info / "entry_points.txt").write_text(entries)
    monkeypatch.syspath_prepend(tmp_path)
    installed_scenarios.cache_clear()
    request.addfinalizer(installed_scenarios.cache_clear)
    assert longtown.run(scenario="well", depth=5, agents=2, db=db).outcome == "dry"
    with pytest.raises(BadInput, match="Cannot load the scenario 'lost'"):
        longtown.run(scenario="lost", db=db)


def test_a_plugin_may_import_a_built_in_scenario(plugin):
    StagedTown(plugins=plugin("from longtown.scenarios.town.scenario import Town")).tick()


def test_a_policy_that_returns_no_decision_is_named(plugin):
    town = StagedTown(
        plugins=plugin("@lt.policy\ndef mute(seen): ..."), models={"scripted/mute": 1}
    )
    town.simulation.override = None
    with pytest.raises(BadInput, match="'mute' returned NoneType"):
        town.tick()


def test_an_unfinished_scenario_is_told_what_it_lacks(plugin):
    plugins = plugin("class Mine(lt.Scenario): name = 'Mine'")
    with pytest.raises(BadInput, match="must define briefing, populate, view, default_cast"):
        read_config({"scenario": "mine", "plugins": plugins})


def test_a_tool_that_returns_no_text_is_named(plugin):
    town = StagedTown(plugins=plugin('@lt.tool(category="x")\ndef hum(turn):\n    "Hum."'))
    with pytest.raises(BadInput, match="the tool 'hum' returned NoneType"):
        town.act("Ada", "hum")


def test_an_argument_with_no_type_is_named(plugin):
    with pytest.raises(BadInput, match="argument 'tune' needs a type"):
        load_plugins(plugin('@lt.tool(category="x")\ndef hum(turn, tune):\n    "Hum."'))
