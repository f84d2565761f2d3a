"""Playing one short run, in memory or in the database, and reading back what it left."""

from dataclasses import dataclass, fields
from typing import Any, Protocol

import orjson

from longtown.engine.blocking import run_blocking
from longtown.engine.door import BudgetSpent, RecordingDoor
from longtown.engine.scenario import Scenario
from longtown.engine.simulation import Simulation
from longtown.errors import Paused
from longtown.files.settings import merge
from longtown.lab.runs.advancing import Limits, advance, create
from longtown.lab.runs.configs import scenario_of
from longtown.lab.runs.forking import branch
from longtown.lab.shared_slots import SharedSlots
from longtown.scenarios.registry import build_scenario, read_config, scenario_type
from longtown.store.database import Database
from longtown.store.reads import read_rows
from longtown.store.runs import StoredRun, find_run, get_run
from longtown.store.spending import spent_under
from longtown.store.states import read_state
from longtown.world.events import Event
from longtown.world.text import digest

# How a model is reached. Changing these goes on with the same runs; changing others starts anew.
_PLUMBING = {"api_base", "api_key_env", "concurrency", "requests_per_minute", "price", "retries"}


@dataclass(frozen=True)
class Usage:
    runs: int = 0
    model_calls: int = 0
    cost_usd: float | None = 0.0  # None if any call had no known price.

    def __add__(self, other: "Usage") -> "Usage":
        cost = (
            None
            if None in (self.cost_usd, other.cost_usd)
            else (self.cost_usd or 0) + (other.cost_usd or 0)
        )
        return Usage(self.runs + other.runs, self.model_calls + other.model_calls, cost)


@dataclass(frozen=True)
class Played:
    run: str | None  # None if it was not stored.
    config: dict[str, Any]
    events: list[Event]
    agents: list[dict[str, Any]]  # As they ended, by seat.
    completion_tokens: int

    def data(self, kind: str) -> list[dict[str, Any]]:
        return [event.data for event in self.events if event.kind == kind]


class Bench(Protocol):
    usage: Usage

    def play(self, config: dict[str, Any]) -> Played: ...

    def fork(self, parent: Played, shock: dict[str, Any]) -> Played:
        """The same run up to the shock's tick, and what follows from the shock."""


@dataclass
class MemoryBench:
    """For agents that their seed fixes, so that a fork can simply be played from the start."""

    shared: dict[str, Any]
    usage: Usage = Usage()

    def play(self, config: dict[str, Any]) -> Played:
        return run_blocking(self._play(config))

    def fork(self, parent: Played, shock: dict[str, Any]) -> Played:
        return self.play({**parent.config, "shocks": [shock]})

    async def _play(self, config: dict[str, Any]) -> Played:
        door = RecordingDoor()
        simulation = Simulation(build_scenario(read_config(self.shared | config)), door)
        events, tokens = list(simulation.latest.events), []
        while not simulation.finished:
            events += (await simulation.tick()).events
            calls = (record.answer.call for record in door.take_pending())
            tokens += [call.completion_tokens for call in calls if call]
        self.usage += Usage(1, len(tokens), door.spent)
        agents = orjson.loads(orjson.dumps(list(simulation.world.agents.values())))
        return Played(None, config, events, agents, sum(tokens))


@dataclass
class StoredBench:
    """A run is named after all that shapes it, so asking again resumes it or just reads it."""

    db: Database
    stem: str
    shared: dict[str, Any]
    settled: dict[str, Any]  # What probing the models found.
    limits: Limits
    usage: Usage = Usage()

    def play(self, config: dict[str, Any]) -> Played:
        name = run_name(self.stem, self.shared | config)
        run = find_run(self.db, name) or create(
            self.db, read_config(merge(self.shared, self.settled) | config), name, probe=False
        )
        return self._finish(run, config)

    def fork(self, parent: Played, shock: dict[str, Any]) -> Played:
        config = {**parent.config, "shocks": [shock]}
        name = run_name(f"{self.stem}-{shock['kind']}", self.shared | config)
        run = find_run(self.db, name) or branch(
            self.db,
            get_run(self.db, str(parent.run)),
            shock["tick"] - 1,
            name,
            [shock],
            probe=False,
        )
        return self._finish(run, config)

    def _finish(self, run: StoredRun, config: dict[str, Any]) -> Played:
        db = self.db
        if run.status != "finished":
            run = finish(db, run, scenario_of(run, **self.shared), self.limits)
        self.usage += Usage(1, run.model_calls or 0, run.cost_usd)
        rows = read_rows(db, run, "events", columns=[field.name for field in fields(Event)])
        calls = read_rows(db, run, "model_calls", columns=["completion_tokens"])
        return Played(
            run.name,
            config,
            [Event(**row) for row in rows],
            sorted(read_state(db, run, run.tick)["agent"].values(), key=lambda a: a["seat"]),
            sum(call["completion_tokens"] for call in calls),
        )


def finish(db: Database, run: StoredRun, scenario: Scenario[Any, Any], limits: Limits) -> StoredRun:
    """A pause names the whole command as the way to go on, not this one run."""
    try:
        return advance(db, run, scenario, limits=limits)
    except Paused as pause:
        more = " with a higher --budget" if isinstance(pause, BudgetSpent) else ""
        why = str(pause).partition(" To go on:")[0]
        raise Paused(f"{why} Nothing is lost: repeat this command{more}.") from None


def limits_under(db: Database, prefix: str, budget: float | None, paid: bool) -> Limits:
    """One budget for the runs whose names start with `prefix`; endpoint limits for all workers."""

    def check_budget() -> None:
        if budget is not None and (spent := spent_under(db, None, prefix)) >= budget:
            raise BudgetSpent(f"The budget of ${budget:g} is spent (${spent:.4f} so far).")

    return Limits(None, check_budget, SharedSlots(db) if paid else None)


def run_name(stem: str, config: dict[str, Any]) -> str:
    def without_plumbing(table: dict[str, Any]) -> dict[str, Any]:
        return {key: value for key, value in table.items() if key not in _PLUMBING and value != {}}

    tables = {label: without_plumbing(table) for label, table in config["endpoints"].items()}
    shaping = without_plumbing(config | {"endpoints": without_plumbing(tables)})
    version = scenario_type(config, "config").rules_version
    return f"{stem}-{digest([version, shaping, list(config['models'])])[:10]}"
