import pytest

from longtown.files.settings import Settings
from longtown.memory.minds import Minds
from longtown.memory.settings import MemorySettings
from longtown.world.clock import Clock
from longtown.world.entities import Agent, Origin
from longtown.world.state import State
from longtown.world.world import World


class Ada:
    """One mind in an empty world."""

    def __init__(self, **settings):
        state = State()
        state.add(Origin("origin", 0, ""))
        self.agent = state.add(Agent("Ada", "Ada", 0))
        self.world = World(state, Clock(), Settings(), Agent)
        self.minds = Minds(self.world, MemorySettings(**settings))
        self.mind = self.minds.of("Ada")
        self.made = []

    def lives(self, *texts, importance=4, kind="episode"):
        """One tick for each text."""
        for text in texts:
            self.world.move_to(self.world.tick + 1)
            self.minds.remember("Ada", kind, text, importance, topic="speech", about="Bram")
            self.made += self.minds.close_tick()

    def recalls(self, query, count=1):
        return [memory.text for memory in self.mind.recall(query, count)]


@pytest.fixture
def ada():
    return Ada
