from pathlib import Path

from longtown.scenarios.town.reference import tool_reference

ROOT = Path(__file__).parents[3]


def test_the_tool_reference_is_current():
    """If not: python -m longtown.scenarios.town.reference > docs/tools.md"""
    assert (ROOT / "docs" / "tools.md").read_text("utf-8") == tool_reference()
