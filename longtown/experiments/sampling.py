"""A small world that stands for a large one, where founding that would take long."""

from dataclasses import dataclass
from typing import Any

from longtown.engine.config import RunConfig
from longtown.engine.registry import build_scenario
from longtown.engine.seating import Seating
from longtown.engine.shocks import ModelShock, Shock, check_shocks, read_shocks
from longtown.engine.simulation import Simulation
from longtown.errors import BadInput
from longtown.world.world import World

_LARGEST_WHOLE = 150


@dataclass(frozen=True)
class Sample:
    config: RunConfig
    models: list[str]  # All that play in the whole world.
    weights: dict[str, float]  # How many agents one stands for, by its model; "" is any other.

    def weight_of(self, label: str) -> float:
        # `mock` alone is dealt out as `mock/POLICY`.
        names = (label, label.partition("/")[0], "")
        return next(self.weights[name] for name in names if name in self.weights)


def sample_of(config: RunConfig) -> Sample:
    """A small world is its own. Each model keeps its share of the seats, and at least one."""
    scenario, size = build_scenario(config), config.sampled_agents
    shocks = read_shocks(config.shocks, scenario.shock_types)
    models = Seating(config, scenario.default_cast, shocks).models()
    if size is None or config.agents <= _LARGEST_WHOLE:
        return Sample(config, models, {"": 1})

    def seats_for(count: int) -> int:
        return max(1, round(count * size / config.agents))

    cast = config.models if len(config.models) > 1 else dict.fromkeys(config.models, config.agents)
    seats = {label: seats_for(count) for label, count in cast.items() if count}
    small = config.model_copy(update={"models": seats, "agents": sum(seats.values())})
    weights = {label: cast[label] / count for label, count in seats.items()}
    weights[""] = config.agents / small.agents
    world = Simulation(build_scenario(small)).world if shocks else None
    kept: list[dict[str, Any]] = []
    for written, shock in zip(config.shocks, shocks, strict=True):
        assert world
        if isinstance(shock, ModelShock) and shock.agents:
            ids = list(world.agents)[: seats_for(len(shock.agents))]
            weights.setdefault(shock.model, len(shock.agents) / len(ids))
            kept.append(shock.model_dump(exclude_none=True) | {"kind": shock.kind, "agents": ids})
        elif _applies(shock, world):
            kept.append(written)
    if world and not all(_applies(shock, world) for shock in shocks):
        # It is a mistake, or it names an agent or a place that only the whole world has.
        check_shocks(shocks, Simulation(scenario).world)
    return Sample(small.model_copy(update={"shocks": tuple(kept)}), models, weights)


def _applies(shock: Shock, world: World[Any, Any]) -> bool:
    try:
        check_shocks([shock], world)
    except BadInput:
        return False
    return True
