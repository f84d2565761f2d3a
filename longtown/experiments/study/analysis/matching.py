"""Finding the conditions that answer a question: those that differ in just one respect."""

import itertools
from typing import Any

from longtown.experiments.study.analysis.trials import Evidence
from longtown.experiments.study.record import shaping

REVERSIBILITY = "rules.governance.reversibility"
_ALL_PAIRS_UP_TO = 8
_OF_THE_CAST = ("models", "endpoints")


def compared_pairs(evidence: Evidence) -> list[tuple[str, str]]:
    """The planned pairs, and every pair; among many conditions, each with the first instead."""
    names = evidence.conditions
    many = len(names) > _ALL_PAIRS_UP_TO
    pairs = [(names[0], b) for b in names[1:]] if many else list(itertools.combinations(names, 2))
    spec = evidence.record.spec
    named = [*(evidence.record.first_plan.compare or ()), *((spec and spec.plan.compare) or ())]
    unique: dict[frozenset[str], tuple[str, str]] = {}
    for pair in (*named, *pairs):
        unique.setdefault(frozenset(pair), pair)
    return [pair for members, pair in unique.items() if len(members) == 2]


def settings_of(evidence: Evidence) -> dict[str, dict[str, Any]]:
    """What shapes each condition's worlds, their length included. Nothing is known of imports."""
    stored = evidence.record.conditions
    return {
        name: shaping(stored[name]) | {"days": stored[name]["days"]} if name in stored else {}
        for name in evidence.conditions
    }


def apart_from_cast(settings: dict[str, Any]) -> dict[str, Any]:
    return {k: v for k, v in settings.items() if k.partition(".")[0] not in _OF_THE_CAST}


def appeal_pairs(evidence: Evidence) -> list[tuple[str, str]]:
    """Each condition without appeal, and its double with."""
    settings = settings_of(evidence)
    return [
        (final, other)
        for final, other in itertools.permutations(settings, 2)
        if settings[final].get(REVERSIBILITY) == "none"
        and settings[other] == settings[final] | {REVERSIBILITY: "appeal"}
    ]


def ablations(evidence: Evidence, condition: str) -> dict[str, str]:
    """A condition's doubles with kinds of memory switched off, by those kinds."""
    settings = settings_of(evidence)
    intact, found = settings[condition], {}
    for name, other in settings.items():
        changed = [key for key in intact | other if intact.get(key) != other.get(key)]
        if changed and all(k.startswith("memory.") and other.get(k) is False for k in changed):
            found[" and ".join(key.removeprefix("memory.") for key in changed)] = name
    return found
