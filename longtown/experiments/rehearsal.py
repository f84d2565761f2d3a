"""Playing a config in memory with mocks in place of its models, to count what it would ask."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

from longtown.agents.deciders import Deciders, check_model_name
from longtown.agents.decision import Decider, Decision, Observation
from longtown.agents.prompts.tokens import tokens_in_messages
from longtown.agents.settings import STAND_INS
from longtown.engine.recorder import InputRecorder
from longtown.engine.scenario import Scenario
from longtown.engine.shocks import check_shocks
from longtown.engine.simulation import Simulation
from longtown.world.inputs import ModelCall


@dataclass
class Usage:
    calls: float = 0
    prompt_tokens: float = 0
    completion_tokens: float = 0
    repeated_tokens: float = 0  # Of tools and a system prompt that had been sent before.
    agent_ticks: float = 0  # Lived by this model's agents,
    seat_ticks: float = 0  # and what they would have lived had none died.

    def add(self, other: "Usage", times: float = 1) -> None:
        for name, value in vars(other).items():
            setattr(self, name, getattr(self, name) + times * value)


@dataclass
class Rehearsal:
    by_model: defaultdict[str, Usage] = field(default_factory=lambda: defaultdict(Usage))
    ticks: int = 0
    finished: bool = False  # At its length or by its scenario's rule, and not by dying out.


async def rehearse(scenario: Scenario[Any, Any], most_ticks: int) -> Rehearsal:
    recorder = InputRecorder()
    simulation = Simulation(scenario, recorder)
    check_shocks(simulation.shocks, simulation.world)
    simulation.deciders = _StandIns(simulation)
    rehearsal = Rehearsal()
    sent: set[int] = set()
    while not simulation.finished and rehearsal.ticks < most_ticks:
        await simulation.tick()
        rehearsal.ticks += 1
        model_of = simulation.seating.model_of
        for agent in simulation.world.agents.values():
            usage = rehearsal.by_model[model_of[agent.id]]
            usage.agent_ticks += agent.alive
            usage.seat_ticks += 1
        for record in recorder.take_pending():
            if call := record.answer.call:
                rehearsal.by_model[model_of[record.key.agent]].add(_usage_of(call, sent))
    rehearsal.finished = simulation.finished and bool(simulation.world.living)
    return rehearsal


def _usage_of(call: ModelCall, sent: set[int]) -> Usage:
    usage, first = Usage(1, call.prompt_tokens, call.completion_tokens), call.messages[0]
    if first["role"] == "system":
        prefix = hash((first["content"], *(tool["function"]["name"] for tool in call.tools)))
        if prefix in sent:
            usage.repeated_tokens = call.prompt_tokens - tokens_in_messages(call.messages[1:])
        sent.add(prefix)
    return usage


class _StandIns(Deciders):
    """Where anything else would play, the mock that the default cast has in that seat does."""

    def __init__(self, simulation: Simulation) -> None:
        scenario = simulation.scenario
        super().__init__(scenario.config, scenario.policies, simulation.recorder)
        self._simulation = simulation

    def make(self, label: str) -> Decider:
        check_model_name(self._settings, label)
        model = self._settings.of_model(label)
        if model.player in STAND_INS:
            return super().make(label)
        cast, world = self._simulation.scenario.default_cast, self._simulation.world
        policies = [self._policies[name] for name in cast]

        def by_seat(seen: Observation) -> Decision:
            seat: int = world.agents[seen.key.agent].seat
            return policies[seat % len(policies)](seen)

        return self.mock(model, by_seat)
