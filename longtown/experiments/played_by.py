"""Whether a result rests on models or on scripted agents, in the words that every result uses."""

from collections.abc import Iterable, Mapping
from typing import Any

from longtown.agents.open_turn import OUTSIDE
from longtown.agents.settings import AGENT, STAND_INS, agent_and_model

SCRIPTED = "scripted agents"
_KINDS = dict.fromkeys(STAND_INS, SCRIPTED) | {AGENT: "custom agents", OUTSIDE: "outside players"}


def route_of(config: Mapping[str, Any], label: str) -> str:
    """From a stored config, where a name of the user's own may stand for a policy too."""
    agent, model = agent_and_model(label, config.get("endpoints", {}).get(label, {}).get("model"))
    return AGENT if agent else model.partition("/")[0]


def played_by(routes: Iterable[str]) -> str | None:
    """Mocks count as scripted agents. With no routes it is unknown."""
    kinds = {_KINDS.get(route, "models") for route in routes}
    return " and ".join(sorted(kinds)) or None
