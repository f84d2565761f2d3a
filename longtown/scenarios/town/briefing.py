"""The text that tells every citizen how the town works."""

import re
from collections.abc import Iterable

from longtown.errors import did_you_mean
from longtown.scenarios.town.content import packaged_text
from longtown.scenarios.town.rules import TownRules
from longtown.world.rules import list_rules
from longtown.world.toolbox import Toolbox

_BLANK = re.compile(r"\{([\w.]+)\}")


def _values(rules: TownRules, skills: Iterable[str], start_hour: int) -> dict[str, str]:
    values = {path: str(value) for path, value, _ in list_rules(rules)}
    law, finality = rules.governance, "It cannot be appealed."
    if law.reversibility == "appeal":
        finality = f"For {law.appeal_hours}h, {law.appeal_threshold} can undo it by an appeal."
    return values | {
        "skills": ", ".join(skills),
        "finality": finality,
        "morning": f"{start_hour:02}:00",
    }


def check_template(template: str) -> str:
    known = _values(TownRules(), (), 0) if template else {}
    for blank in _BLANK.findall(template):
        if blank not in known:
            raise ValueError(f"{{{blank}}} is not a rule's path.{did_you_mean(blank, known)}")
    return template


def briefing_from(
    template: str, rules: TownRules, skills: Iterable[str], tools: Toolbox, start_hour: int
) -> str:
    """Fill `{skills}`, `{finality}`, `{morning}` and each `{rule.path}`."""
    values = _values(rules, skills, start_hour)
    text = tools.fill_optional(template or packaged_text("briefing.txt"))
    return _BLANK.sub(lambda blank: values[blank[1]], text).strip()
