"""Whether a result rests on models or on scripted agents, in the words that every result uses."""

from collections.abc import Iterable, Mapping
from typing import Any

from longtown.agents.settings import STAND_INS

SCRIPTED = "scripted agents"


def route_of(config: Mapping[str, Any], label: str) -> str:
    """From a stored config, where a name of the user's own may stand for a policy too."""
    model: str = config.get("endpoints", {}).get(label, {}).get("model") or label
    return model.partition("/")[0]


def played_by(routes: Iterable[str]) -> str | None:
    """Mocks count as scripted agents. With no routes it is unknown."""
    kinds = {SCRIPTED if route in STAND_INS else "models" for route in routes}
    return " and ".join(sorted(kinds)) or None
