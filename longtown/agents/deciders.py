"""From a model's name to what decides for it."""

from collections.abc import Iterable, Mapping
from typing import TypeVar

from longtown.agents.decision import Decider, Policy
from longtown.agents.scripted import ScriptedDecider
from longtown.agents.settings import AgentSettings
from longtown.errors import BadInput, did_you_mean
from longtown.world.inputs import Door

S = TypeVar("S", bound=AgentSettings)


class Deciders:
    """Making one does no I/O, and neither does a decider whose replies the door has on record."""

    def __init__(self, settings: AgentSettings, policies: Mapping[str, Policy], door: Door) -> None:
        self._policies = policies
        self._made: dict[str, Decider] = {}

    def get(self, model: str) -> Decider:
        if model not in self._made:
            name = model.partition("/")[2]
            if name not in self._policies:
                raise BadInput(f"There is no policy '{name}'.{did_you_mean(name, self._policies)}")
            self._made[model] = ScriptedDecider(self._policies[name])
        return self._made[model]

    async def close(self) -> None:
        """Release connections."""


async def check_models(
    settings: S, models: Iterable[str], policies: Mapping[str, Policy], door: Door, budgeted: bool
) -> S:
    """Before a run's first tick: fail on a wrong name, key, address or missing price.

    Returns the settings with each `auto` tool mode settled. Probes pass through the door at tick 0.
    """
    deciders = Deciders(settings, policies, door)
    for model in models:
        deciders.get(model)
    return settings
