"""Which model plays which agent. It is kept out of the world, and so out of the hash."""

from collections.abc import Sequence
from typing import Any

from longtown.agents.casting import deal
from longtown.engine.config import RunConfig
from longtown.engine.shocks import ModelShock, Shock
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
        self._untold: dict[str, str] = {}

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
        """Seat the newborn and apply the changes that are due; returns what is new.

        The dead keep their seats, since an appeal can bring one back. What is new for them waits
        until then, so that the record names the model that played them last.
        """
        if not self._changes and len(self.model_of) == len(world.agents) and not self._untold:
            return []
        applied = sum(c.due_tick(world.clock) <= world.tick for c in self._changes)
        if applied != self._applied or len(self.model_of) != len(world.agents):
            self._applied = applied
            models = {id: self._dealt[a.seat % len(self._dealt)] for id, a in world.agents.items()}
            for change in self._changes[:applied]:
                models |= {a.id: self._played_by(change, a.seat) for a in change.named(world)}
            self._untold |= {id: m for id, m in models.items() if self.model_of.get(id) != m}
            self.model_of = models
        living = [id for id in self._untold if world.agents[id].alive]
        return [(id, self._untold.pop(id)) for id in living]

    def _played_by(self, change: ModelShock, seat: int) -> str:
        cast = deal({change.model: 1}, len(self._default_cast), 0, self._default_cast)
        return cast[seat % len(cast)]
