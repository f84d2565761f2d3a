"""Small games played in memory."""

import asyncio

from longtown.engine.registry import build_scenario, read_config
from longtown.engine.simulation import Simulation


class Game:
    """A game played to its end. `override` may replace decisions."""

    def __init__(self, scenario, override=None, **config):
        self.simulation = Simulation(build_scenario(read_config({"scenario": scenario, **config})))
        self.simulation.override = override
        self.records = []
        asyncio.run(self._play())
        self.agents = self.simulation.world.agents
        self.state_hash = self.records[-1].state_hash

    async def _play(self):
        while not self.simulation.finished:
            self.records.append(await self.simulation.tick())

    def events(self, kind):
        return [event for record in self.records for event in record.events if event.kind == kind]

    def views(self, agent):
        return [d.view for record in self.records for d in record.decisions if d.agent == agent]
