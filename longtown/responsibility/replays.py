"""Playing a run's past again in memory, with something changed. It never calls a model."""

import asyncio
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from longtown.agents.decision import Decision, Observation
from longtown.engine.blocking import run_blocking
from longtown.engine.recorder import InputRecorder, RecordedInputs
from longtown.engine.registry import build_scenario, read_config
from longtown.engine.simulation import Simulation
from longtown.engine.turns import Override
from longtown.experiments.workers import stop_if_abandoned
from longtown.responsibility.history import DecisionKey, kind_of
from longtown.responsibility.incident import Incident
from longtown.responsibility.interventions import Intervention, resampled
from longtown.responsibility.norms import Norms
from longtown.store.database import Database
from longtown.store.inputs import messages_by_tick, recorded_values
from longtown.store.reads import read_rows
from longtown.store.runs import StoredRun
from longtown.store.states import read_checkpoint
from longtown.telemetry.analysis import analysis_for
from longtown.telemetry.daily import Meter
from longtown.telemetry.records import Collector, read_day
from longtown.world.inputs import Answer, Call, InputKey


@dataclass(frozen=True)
class Ending:
    """When the outcome happened, if it did, and the subjects' reserves when it really had."""

    tick: int | None
    reserves: float = 0.0
    fork: str | None = None
    quantity: Mapping[int, float | None] = field(default_factory=dict)  # The incident's, by day.

    @property
    def happened(self) -> bool:
        return self.tick is not None


@dataclass(frozen=True)
class Replayer:
    """All that a worker needs, as plain data: a plugin's classes cannot be sent to one."""

    location: str
    run: StoredRun
    incident: Incident
    content: dict[str, str]
    reference: str = ""
    script: Mapping[DecisionKey, list[Call]] = field(default_factory=dict)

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
            goes_on = (tick, agent, purpose, step + 1) in self.script
            return Decision(self.script.get(key, ()), goes_on=goes_on)

        config, last = self.run.config, self.incident.deadline
        changed = {
            "shocks": [s for s in intervention.shocks(config["shocks"]) if kind_of(s) != "model"],
            "models": {self.reference: 1},
            "memory": config["memory"] | {"embedding_model": None},
        }
        # Beyond the record nobody acts, which would make a condition on activity come true.
        last = min(last, self.run.tick) if self.incident.needs_metrics else last
        return run_blocking(self._play(intervention.tick, last, repeat, changed))

    def react(self, intervention: Intervention, draw: int) -> Ending:
        """Everyone decides afresh. Only for runs that are wholly scripted."""
        changed = {"shocks": resampled(intervention, self.run.config["shocks"], draw)}
        return run_blocking(self._play(intervention.tick, self.incident.deadline, None, changed))

    async def _play(
        self, first: int, last: int, override: Override | None, changed: dict[str, Any]
    ) -> Ending:
        run, incident = self.run, self.incident
        with Database(self.location) as db:
            scenario = build_scenario(read_config(run.config | changed), self.content)
            scenario.prepare(partial(recorded_values, db))
            recorder = InputRecorder(own=_inputs_between(db, run, first, last))
            simulation = Simulation(scenario, recorder, read_checkpoint(db, run, first - 1))
            simulation.override = override
            world, messages = simulation.world, messages_by_tick(db, run)
            reserves, quantity = 0.0, dict[int, float | None]()
            if incident.needs_metrics:
                known = analysis_for(run.config).metrics
                asked = {name: known[name] for name in incident.expression.names if name in known}
                meter = Meter(db, run, asked, run.day_of(first))
                collector = Collector(db, run, read_day(db, run, first - 1))
            while world.tick < last and not scenario.finished(world):
                await asyncio.sleep(0)  # So that Ctrl-C is heard.
                stop_if_abandoned()
                if world.tick + 1 == incident.tick and incident.has_no_act:
                    reserves = self._reserves(simulation)
                heard = [m for m in messages.get(world.tick + 1, ()) if m[0] in world.agents]
                record = await simulation.tick(heard)
                if not incident.needs_metrics:
                    if incident.shown_by(record):
                        return Ending(world.tick, reserves)
                    continue
                collector.add(record)
                # The outcome's own day may have been cut short, by the end of the run.
                day_ends = world.tick % run.ticks_per_day == 0 or world.tick == incident.tick
                if day_ends or scenario.finished(world):
                    values = meter.values(collector.records())[0] | {"day": world.day}
                    quantity.setdefault(world.day, values.get(incident.quantity or ""))
                    if incident.expression.evaluate(values):
                        return Ending(world.tick, reserves, quantity=quantity)
            return Ending(None, reserves, quantity=quantity)

    def _reserves(self, simulation: Simulation) -> float:
        norms, world = simulation.scenario.norms or Norms(), simulation.world
        return sum(
            amount / norms.units.get(name, 1)
            for id in self.incident.subjects
            if id in world.agents
            for name, amount in norms.reserves(vars(world.agents[id]), world.now).items()
        )


def _inputs_between(db: Database, run: StoredRun, first: int, last: int) -> RecordedInputs:
    """What the world was told, read at once. No replay here asks for an embedding."""
    rows = read_rows(db, run, "inputs", ticks=(first, last), columns=("purpose",))
    purposes = {row["purpose"] for row in rows} - {"embedding"}
    answers = {
        tuple(row[name] for name in (*InputKey._fields, "digest")): Answer(row["value"])
        for row in read_rows(db, run, "inputs", ticks=(first, last), purpose=purposes)
    }
    return lambda key, digest: answers.get((*key, digest))
