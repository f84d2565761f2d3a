"""A town whose citizens do only what a test tells them to."""

import asyncio

from longtown.agents.decision import Decision
from longtown.engine.registry import build_scenario, read_config
from longtown.engine.simulation import Simulation
from longtown.world.inputs import Call


class StagedTown:
    def __init__(self, **config):
        self.simulation = Simulation(build_scenario(read_config({"days": 1000, **config})))
        self.world = self.simulation.world
        self.simulation.override = self._decide
        self.events = list(self.simulation.latest.events)
        self.seen = {}
        self._plans = {}

    def __getitem__(self, name):
        return self.world.agents[name]

    def gather(self, *names, at):
        for name in names:
            self[name].place = at

    def act(self, agent, tool, /, **args):
        """Play one tick in which `agent` makes this call; returns its `ActionRecord`."""
        self[agent].wake_at = 0
        self._plans[agent] = [Call(tool, args)]
        return next(a for a in self.tick().actions if a.agent == agent)

    def tick(self, times=1):
        async def play():
            for _ in range(times):
                self.events += (await self.simulation.tick()).events

        asyncio.run(play())
        return self.simulation.latest

    def pass_hours(self, hours):
        self.tick(hours * 60 // self.world.clock.tick_minutes)

    def happened(self, kind):
        return [event for event in self.events if event.kind == kind]

    def memories_of(self, agent):
        return "\n".join(m.text for m in self.simulation.minds.of(agent).memories.values())

    def _decide(self, observation):
        self.seen[observation.key.agent] = observation
        return Decision(self._plans.pop(observation.key.agent, ()))
