"""Playing one short run, in memory or in the database, and reading back what it left."""

from dataclasses import dataclass, field, fields
from typing import Any, Protocol

import orjson

from longtown.engine.blocking import run_blocking
from longtown.engine.recorder import InputRecorder
from longtown.engine.registry import build_scenario, read_config
from longtown.engine.simulation import Simulation
from longtown.experiments.batch import SharedBudget, advance_in_batch, with_endpoint_settings
from longtown.experiments.cluster import stop_if_abandoned
from longtown.experiments.pauses import pausing_the_command
from longtown.experiments.runs.execution import create
from longtown.experiments.runs.forks import branch
from longtown.experiments.short_runs.results import Usage
from longtown.experiments.short_runs.settings import ShortRunSettings
from longtown.files.settings import merge
from longtown.store.database import Database
from longtown.store.reads import read_rows
from longtown.store.runs import StoredRun, find_run, get_run
from longtown.store.states import read_state
from longtown.world.events import Event


@dataclass(frozen=True)
class Played:
    run: str | None  # None if it was not stored.
    config: dict[str, Any]
    events: list[Event]
    agents: list[dict[str, Any]]  # As they ended, by seat.
    completion_tokens: int

    def data(self, kind: str) -> list[dict[str, Any]]:
        return [event.data for event in self.events if event.kind == kind]


class Runner(Protocol):
    usage: Usage

    def play(self, config: dict[str, Any]) -> Played: ...

    def fork(self, parent: Played, shock: dict[str, Any]) -> Played:
        """The same run up to the shock's tick, and what follows from the shock."""


@dataclass
class MemoryRunner:
    """For agents that their seed fixes, so that a fork can simply be played from the start."""

    shared: dict[str, Any]
    usage: Usage = field(default_factory=Usage)

    def play(self, config: dict[str, Any]) -> Played:
        return run_blocking(self._play(config))

    def fork(self, parent: Played, shock: dict[str, Any]) -> Played:
        return self.play({**parent.config, "shocks": [shock]})

    async def _play(self, config: dict[str, Any]) -> Played:
        recorder = InputRecorder()
        simulation = Simulation(build_scenario(read_config(self.shared | config)), recorder)
        events, tokens = list(simulation.latest.events), 0
        self.usage += Usage(runs=1)
        while not simulation.finished:
            stop_if_abandoned()
            events += (await simulation.tick()).events
            for call in filter(None, (record.answer.call for record in recorder.take_pending())):
                tokens += call.completion_tokens
                self.usage += Usage(0, 1, call.cost_usd)
        agents = orjson.loads(orjson.dumps(list(simulation.world.agents.values())))
        return Played(None, config, events, agents, tokens)


@dataclass
class StoredRunner:
    """Asked for the same run again, it resumes it or just reads it."""

    db: Database
    label: str
    settings: ShortRunSettings
    probed: dict[str, Any]  # For each real model, the settings that its probe settled.
    usage: Usage = field(default_factory=Usage)

    def play(self, config: dict[str, Any]) -> Played:
        name = self.settings.run_name(self.label, config)
        run = find_run(self.db, name) or create(
            self.db,
            read_config(self._shared() | config),
            name,
            probe=False,
            account=f"runs {self.settings.name}",
        )
        return self._finish(run, config)

    def fork(self, parent: Played, shock: dict[str, Any]) -> Played:
        db, config = self.db, {**parent.config, "shocks": [shock]}
        name = self.settings.run_name(f"{self.label}, {shock['kind']}", config)
        source = self._as_now(get_run(db, str(parent.run)))
        run = find_run(db, name) or branch(
            db,
            source,
            shock["tick"] - 1,
            name,
            [shock],
            probe=False,
            account=f"runs {self.settings.name}",
        )
        return self._finish(run, config)

    def _shared(self) -> dict[str, Any]:
        return merge(self.settings.for_each_run(), {"endpoints": self.probed})

    def _as_now(self, run: StoredRun) -> StoredRun:
        return with_endpoint_settings(run, self._shared(), plugins=self.settings.plugins)

    def _finish(self, run: StoredRun, config: dict[str, Any]) -> Played:
        db = self.db
        if run.status != "finished":
            budget = budget_under(self.settings.name, self.settings.budget)
            with pausing_the_command():
                run = advance_in_batch(db, self._as_now(run), budget)
        self.usage += Usage.of(run)
        rows = read_rows(db, run, "events", columns=[each.name for each in fields(Event)])
        calls = read_rows(db, run, "model_calls", columns=["completion_tokens"])
        return Played(
            run.name,
            config,
            [Event(**row) for row in rows],
            sorted(read_state(db, run, run.tick)["agent"].values(), key=lambda a: a["seat"]),
            sum(call["completion_tokens"] for call in calls),
        )


def budget_under(name: str, usd: float | None) -> SharedBudget:
    """One budget for all the runs called NAME/..."""
    return SharedBudget(usd, f"runs {name}")
