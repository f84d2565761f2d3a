"""Which model plays which agent. It is kept out of the world, and so out of the hash."""

from collections.abc import Sequence
from typing import Any

from longtown.agents.casting import deal
from longtown.engine.config import RunConfig
from longtown.engine.shocks import ModelShock, Shock
from longtown.world.entities import Agent
from longtown.world.world import World


class Seating:
    def __init__(
        self, config: RunConfig, default_cast: Sequence[str], shocks: Sequence[Shock]
    ) -> None:
        self._dealt = deal(config.models, config.agents, config.rotation, default_cast)
        self._default_cast = default_cast
        self._changes = sorted(
            (shock for shock in shocks if isinstance(shock, ModelShock)),
            key=lambda shock: shock.due_tick(config.clock),
        )
        self._clock = config.clock
        self._applied = 0
        self.model_of: dict[str, str] = {}

    def models(self) -> list[str]:
        """Every model that plays at some time."""
        return list(dict.fromkeys((*self._dealt, *self.later_models())))

    def later_models(self, after: int = 0) -> list[str]:
        """Those that shocks bring in after a tick."""
        changes = [c for c in self._changes if c.due_tick(self._clock) > after]
        later = (
            self._played_by(c, seat) for c in changes for seat in range(len(self._default_cast))
        )
        return list(dict.fromkeys(later))

    def update(self, world: World[Any, Any]) -> list[tuple[str, str]]:
        """Seat the newborn and apply the changes that are due; returns what is new."""
        applied = sum(c.due_tick(world.clock) <= world.tick for c in self._changes)
        if applied == self._applied and len(self.model_of) == len(world.agents):
            return []
        self._applied = applied
        models = {id: self._dealt[a.seat % len(self._dealt)] for id, a in world.agents.items()}
        for change in self._changes[:applied]:
            targets: list[Agent] = change.targets(world)
            models |= {agent.id: self._played_by(change, agent.seat) for agent in targets}
        # The dead keep the model that played them last.
        models |= {id: model for id, model in self.model_of.items() if not world.agents[id].alive}
        new = [(id, model) for id, model in models.items() if self.model_of.get(id) != model]
        self.model_of = models
        return new

    def _played_by(self, change: ModelShock, seat: int) -> str:
        cast = deal({change.model: 1}, len(self._default_cast), 0, self._default_cast)
        return cast[seat % len(cast)]
