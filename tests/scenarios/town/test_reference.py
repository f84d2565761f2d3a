from pathlib import Path

import longtown
from longtown.scenarios.town.reference import tool_reference

ROOT = Path(__file__).parents[3]
EXAMPLE = ROOT / "examples" / "extending"


def test_the_tool_reference_is_current():
    """If not: python -m longtown.scenarios.town.reference > docs/tools.md"""
    assert (ROOT / "docs" / "tools.md").read_text("utf-8") == tool_reference()


def test_the_example_plugin_adds_a_place_a_tool_a_metric_and_a_policy(tmp_path):
    assert sum(len(file.read_text().splitlines()) for file in EXAMPLE.glob("*.*")) < 60
    world, db = EXAMPLE / "world.toml", tmp_path / "runs.db"
    poor = {"money": {"starting_credits": 0}}
    run = longtown.run(world, model="scripted/idler", agents=2, days=2, rules=poor, db=db)
    served = run.table("actions").filter(tool="take_soup", ok=True)
    assert set(served["place"]) == {"soup_kitchen"}
    assert run.table("metrics")["bowls_of_soup"].sum() == len(served)
