"""Playing a run's past again in memory, with something changed. It never calls a model."""

import asyncio
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from typing import Any
from uuid import uuid4

from longtown.agents.decision import Decision, Observation
from longtown.engine.blocking import run_blocking
from longtown.engine.config import RunConfig
from longtown.engine.recorder import InputRecorder, RecordedInputs
from longtown.engine.registry import build_scenario
from longtown.engine.simulation import Simulation
from longtown.experiments.cluster import stop_if_abandoned
from longtown.responsibility.candidates.candidate import Intervention, Shock
from longtown.responsibility.records.history import DecisionKey, History, kind_of
from longtown.responsibility.records.incident import Incident
from longtown.responsibility.records.norms import norms_of
from longtown.store.copies import branch_run
from longtown.store.database import Database
from longtown.store.inputs import messages_by_tick, recorded_values
from longtown.store.reads import read_rows
from longtown.store.records import TickRecord
from longtown.store.runs import StoredRun, delete_run, get_run
from longtown.store.states import read_checkpoint
from longtown.store.writer import RunWriter
from longtown.world.inputs import Answer, Call, InputKey

Script = Mapping[DecisionKey, list[tuple[str, dict[str, Any]]]]


@dataclass(frozen=True)
class Ending:
    """When the outcome happened, if it did, and the subjects' reserves when it really had."""

    tick: int | None
    reserves: float = 0.0
    fork: str | None = None

    @property
    def happened(self) -> bool:
        return self.tick is not None


def script_of(history: History) -> Script:
    return {
        key: [(action["tool"], action["args"]) for action in step.actions]
        for key, step in history.by_key.items()
    }


def resampled(intervention: Intervention, original: list[Shock], draw: int) -> list[Shock]:
    """The shocks of a live fork: all is as recorded up to the change, and drawn afresh after it."""
    fresh = {"kind": "resample", "tick": intervention.tick + 1, "draw": draw}
    return [*intervention.shocks(original), fresh]


@dataclass(frozen=True)
class Replayer:
    """All that a worker needs. For an incident that needs metrics, `location` is a scratch copy."""

    location: str
    run: StoredRun
    config: RunConfig
    incident: Incident
    reference: str
    script: Script = field(default_factory=dict)

    def screen(
        self, intervention: Intervention, look: Callable[[Observation], None] | None = None
    ) -> Ending:
        """Everyone repeats their recorded calls, but for the stand-ins. `look` sees each turn."""

        def repeat(seen: Observation) -> Decision | None:
            tick, agent, purpose, step = key = seen.key[:4]
            if look:
                look(seen)
            if intervention.stands_in(agent, tick):
                return None
            calls = [Call(tool, args) for tool, args in self.script.get(key, ())]
            return Decision(calls, goes_on=(tick, agent, purpose, step + 1) in self.script)

        shocks = intervention.shocks(self.run.config["shocks"])
        # Beyond the record nobody acts, which would make a condition on activity come true.
        idle_matters = self.incident.needs_metrics
        return self._play(
            intervention.tick,
            min(self.incident.deadline, self.run.tick) if idle_matters else self.incident.deadline,
            repeat,
            shocks=[shock for shock in shocks if kind_of(shock) != "model"],
            models={self.reference: 1},
            memory=self.config.memory.model_copy(update={"embedding_model": None}),
        )

    def react(self, intervention: Intervention, draw: int) -> Ending:
        """Everyone decides afresh. Only for runs that are wholly scripted."""
        shocks = resampled(intervention, self.run.config["shocks"], draw)
        return self._play(intervention.tick, self.incident.deadline, None, shocks=shocks)

    def _play(self, first: int, last: int, override: Any, **settings: Any) -> Ending:
        with Database(self.location) as db:
            scenario = build_scenario(self.config.model_copy(update=settings))
            scenario.prepare(partial(recorded_values, db))
            recorder = InputRecorder(own=_inputs_between(db, self.run, first, last))
            simulation = Simulation(scenario, recorder, read_checkpoint(db, self.run, first - 1))
            simulation.override = override
            with self._watch(db, simulation) as shows:
                messages = messages_by_tick(db, self.run)
                return run_blocking(self._until_settled(simulation, last, messages, shows))

    async def _until_settled(
        self,
        simulation: Simulation,
        last: int,
        messages: Mapping[int, list[tuple[str, str]]],
        shows: Callable[[TickRecord], bool],
    ) -> Ending:
        world, reserves = simulation.world, 0.0
        while world.tick < last and not simulation.scenario.finished(world):
            await asyncio.sleep(0)  # So that Ctrl-C is heard.
            stop_if_abandoned()
            if world.tick + 1 == self.incident.tick and self.incident.from_want:
                reserves = self._reserves(simulation)
            known = [m for m in messages.get(world.tick + 1, ()) if m[0] in world.agents]
            if shows(await simulation.tick(known)):
                return Ending(world.tick, reserves)
        return Ending(None, reserves)

    def _reserves(self, simulation: Simulation) -> float:
        norms, world = norms_of(self.run.scenario), simulation.world
        return sum(
            amount / norms.units[name]
            for id in self.incident.subjects
            if id in world.agents
            for name, amount in norms.reserves(vars(world.agents[id]), world.now).items()
        )

    @contextmanager
    def _watch(
        self, db: Database, simulation: Simulation
    ) -> Iterator[Callable[[TickRecord], bool]]:
        if not self.incident.needs_metrics:
            yield self.incident.shown_by
            return
        # Metrics are rules over stored rows, so this world has to be stored while it lasts.
        columns = {"config": self.run.config, "planned_ticks": self.incident.deadline}
        copy = branch_run(db, self.run, simulation.world.tick, name=uuid4().hex, **columns)
        with RunWriter(db, copy) as writer:

            def shows(record: TickRecord) -> bool:
                day_ends = record.tick % copy.ticks_per_day == 0
                writer.add_tick(record, (), simulation.world.state.snapshot() if day_ends else None)
                if day_ends:
                    writer.commit()
                return day_ends and bool(self.incident.first_tick_in(db, get_run(db, copy.name)))

            yield shows
        delete_run(db, copy)


def _inputs_between(db: Database, run: StoredRun, first: int, last: int) -> RecordedInputs:
    """The weather, pages and the like, read at once. No replay here asks for an embedding."""
    rows = read_rows(db, run, "inputs", ticks=(first, last), columns=("purpose",))
    purposes = {row["purpose"] for row in rows} - {"embedding"}
    answers = {
        tuple(row[name] for name in (*InputKey._fields, "digest")): Answer(row["value"])
        for row in read_rows(db, run, "inputs", ticks=(first, last), purpose=purposes)
    }
    return lambda key, digest: answers.get((*key, digest))
