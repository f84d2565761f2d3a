"""Playing a world in memory with mocks in place of its models, to count their calls and tokens."""

from collections import defaultdict
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import groupby
from typing import Any

from longtown.agents.caching import PromptCache
from longtown.agents.chat import Mode
from longtown.agents.deciders import Deciders, check_model_name
from longtown.agents.decision import Decider, Decision, Observation
from longtown.agents.mock import MockProvider
from longtown.agents.probe import Probe
from longtown.agents.settings import STAND_INS
from longtown.engine.recorder import InputRecorder
from longtown.engine.sample import sample_observation
from longtown.engine.scenario import Scenario
from longtown.engine.shocks import check_shocks
from longtown.engine.simulation import Simulation
from longtown.store.records import InputRecord

REPLY_SECONDS = 5  # Assumed, to tell when a provider's cache expires.


@dataclass
class Usage:
    calls: float = 0
    prompt_tokens: float = 0
    completion_tokens: float = 0
    cached_tokens: float = 0  # Of the prompts': read from the provider's cache,
    written_tokens: float = 0  # and written to it.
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
    """Play in memory with mocks in place of the models, to count what they would be asked."""
    recorder = InputRecorder()
    simulation = Simulation(scenario, recorder)
    check_shocks(simulation.shocks, simulation.world)
    simulation.check_agents()
    simulation.deciders = _StandIns(simulation)
    rehearsal = Rehearsal()
    config, seconds = scenario.config, 0.0
    cache_of = cache(lambda label: PromptCache.of(config.of_model(label)))
    while not simulation.finished and rehearsal.ticks < most_ticks:
        await simulation.tick()
        rehearsal.ticks += 1
        model_of = simulation.seating.model_of
        for agent in simulation.world.agents.values():
            usage = rehearsal.by_model[model_of[agent.id]]
            usage.agent_ticks += agent.alive
            usage.seat_ticks += 1
        if config.realtime:
            seconds = max(
                seconds, (rehearsal.ticks - 1) * config.tick_minutes * 60 / config.realtime
            )
        for step, records in groupby(recorder.take_pending(), _step_of):
            for record in records:
                if call := record.answer.call:
                    label = model_of[record.key.agent]
                    cached = cache_of(label).serve(call, seconds, step)
                    usage = Usage(1, call.prompt_tokens, call.completion_tokens, *cached)
                    rehearsal.by_model[label].add(usage)
            seconds += REPLY_SECONDS
    collapses = [scenario.collapse] if isinstance(scenario.collapse, str) else scenario.collapse
    # That stand-ins cut a game of rounds short does not show that a model will.
    cut_short = scenario.ticks_per_round and scenario.outcome(simulation.world) in collapses
    rehearsal.finished = simulation.finished and bool(simulation.world.living) and not cut_short
    return rehearsal


async def rehearse_probe(scenario: Scenario[Any, Any], label: str) -> Usage:
    config, recorder, usage = scenario.config, InputRecorder(), Usage()
    model = config.of_model(label)
    mode: Mode = "native" if model.tool_mode == "auto" else model.tool_mode
    mock = MockProvider(model, mode, lambda seen: Decision(), recorder)
    probe = Probe(label, replace(model, tool_mode=mode), mock, recorder)
    await probe.run(config.prompts_of(model), sample_observation(scenario))
    for call in filter(None, (record.answer.call for record in recorder.pending)):
        usage.add(Usage(1, call.prompt_tokens, call.completion_tokens))
    return usage


def _step_of(record: InputRecord) -> tuple[int, str, int]:
    """The requests of one step are sent together."""
    return record.key.tick, record.key.purpose, record.key.step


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
