"""Many short runs under one name and one budget: what cross-play and the Flag Game share.

A job there reads one run before it knows the next, and free runs need not be stored.
"""

import asyncio
import re
import unicodedata
from collections import Counter
from collections.abc import Awaitable, Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any, TypeVar

import orjson
from pydantic import Field, field_validator

from longtown.agents.consent import remember_named
from longtown.agents.deciders import check_model_name
from longtown.agents.prices import total_cost
from longtown.agents.settings import STAND_INS, AgentSettings
from longtown.engine.config import RunConfig
from longtown.engine.recorder import InputRecorder
from longtown.engine.registry import build_scenario, read_config, scenario_type
from longtown.engine.simulation import Simulation
from longtown.errors import BadInput, require_extra
from longtown.experiments.budget import SharedBudget
from longtown.experiments.estimate import Planned, RunsEstimate, estimate_runs
from longtown.experiments.played_by import played_by
from longtown.experiments.pools import Job, Result
from longtown.experiments.runner import (
    Batch,
    Demand,
    Fork,
    Runner,
    WantedRun,
    check_config,
    location_for_workers,
    settled_by,
)
from longtown.experiments.runs.configs import (
    ConfigSource,
    ModelChoice,
    count_models,
    overlay,
    read_source,
)
from longtown.experiments.workers import stop_if_abandoned
from longtown.files.settings import merge, validate
from longtown.files.text import read_text
from longtown.store.database import Database, Location
from longtown.store.reads import read_rows
from longtown.store.runs import StoredRun
from longtown.store.states import read_state
from longtown.telemetry.participation import cautions_for_turns, turns_in
from longtown.world.events import Event
from longtown.world.luck import Luck
from longtown.world.text import digest

Config = dict[str, Any]  # What is particular to one run.

_FOR_EACH_RUN = AgentSettings.model_fields.keys() - {"models", "rotation"} | {"plugins"}


class ShortRunSettings(AgentSettings):
    name: str
    seed: int = Field(0, ge=0, lt=2**63)
    budget: float | None = Field(None, ge=0)
    plugins: tuple[str, ...] = ()
    # Unset, runs are stored unless their seeds alone would make them again.
    record: bool | None = None

    @field_validator("name")
    @classmethod
    def _can_name_a_folder(cls, written: str) -> str:
        name = unicodedata.normalize("NFC", written)
        if not re.fullmatch(r"\w[\w .-]{0,59}", name) or ".." in name:
            raise ValueError("it names a folder, so use up to 60 letters, digits, spaces and . - _")
        return name

    @field_validator("rotation")
    @classmethod
    def _is_left_alone(cls, rotation: int) -> int:
        if rotation:
            raise ValueError("this command deals the seats itself, so remove it")
        return rotation

    def whole(self, *configs: Config) -> RunConfig:
        """The config of a run with these settings of its own."""
        data = self.model_dump(mode="json", include=_FOR_EACH_RUN, exclude_none=True)
        for config in configs:
            data = merge(data, config)
        return read_config(data)

    def run_name(self, label: str, config: dict[str, Any]) -> str:
        """Named after all that shapes the run and nothing else, so that it is paid for once."""
        shaping = [
            label,
            scenario_type({**config, "plugins": self.plugins}, "config").rules_version,
            config,
            [[model, self._requests_of(model)] for model in config["models"]],
            self.prompts.model_dump(exclude_defaults=True),
            self.retries.tries,
            [_source_of(plugin) for plugin in self.plugins],
        ]
        words = "-".join(re.findall(r"\w+", re.sub(r"\b(scripted|mock)/", "", label)))
        return f"{self.name}/{words[:90]}-{digest(shaping)[:12]}"

    def _requests_of(self, model: str) -> dict[str, Any]:
        """Unset values are left out, so that a setting added in a later version renames nothing."""
        return {key: value for key, value in self.of_model(model).shaping().items() if value}


def _source_of(plugin: str) -> str:
    return read_text(plugin) if plugin.endswith(".py") else plugin


S = TypeVar("S", bound=ShortRunSettings)


def load_settings(
    kind: type[S], config: ConfigSource, model: ModelChoice, overrides: Mapping[str, Any]
) -> S:
    """`overrides` replace the config's keys; None leaves a key as it is."""
    data, label = read_source(config)
    given = {key: value for key, value in overrides.items() if value is not None}
    data = overlay(kind, data, given, label) | ({"models": _counted(model)} if model else {})
    settings = validate(kind, data, label)
    remember_named(settings)
    return settings


def _counted(model: str | Sequence[str] | Mapping[str, int]) -> dict[str, int]:
    """Each NAME counts once, unless it is written NAME=COUNT."""
    if isinstance(model, Mapping):
        return dict(model)
    counts: Counter[str] = Counter()
    for entry in [model] if isinstance(model, str) else model:
        counts.update({name: count or 1 for name, count in count_models(entry, None).items()})
    return dict(counts)


def derived_seed(seed: int, *key: int | str) -> int:
    return Luck(seed, "trial", *key).below(2**48)


def seated(seats: Sequence[str]) -> dict[str, Any]:
    """The config that seats these models. Each one's seats adjoin, going round in a circle."""
    turn = next((at for at in range(len(seats)) if seats[at] != seats[at - 1]), 0)
    models = dict(Counter([*seats[turn:], *seats[:turn]]))
    return {"agents": len(seats), "models": models, "rotation": turn}


@dataclass(frozen=True)
class Usage:
    runs: int = 0
    model_calls: int = 0
    cost_usd: float | None = 0.0  # None if any call had no known price.
    turns: Counter[str] = field(default_factory=Counter)  # By model,
    without_call: Counter[str] = field(default_factory=Counter)  # and those with no tool call.

    @classmethod
    def of(cls, db: Database, run: StoredRun) -> "Usage":
        return cls(1, run.model_calls or 0, run.cost_usd, *turns_in(db, run))

    def totals(self) -> dict[str, Any]:
        counts = {name: getattr(self, name) for name in ("runs", "model_calls", "cost_usd")}
        return counts | {"cautions": cautions_for_turns(self.turns, self.without_call)}

    def __add__(self, other: "Usage") -> "Usage":
        cost = total_cost([self.cost_usd, other.cost_usd])
        turns = self.turns + other.turns, self.without_call + other.without_call
        return Usage(self.runs + other.runs, self.model_calls + other.model_calls, cost, *turns)


@dataclass(frozen=True, kw_only=True)
class ShortRunsResult:
    played_by: str | None
    runs: int
    model_calls: int
    cost_usd: float | None
    cautions: list[str] = field(default_factory=list)
    report: Path | None = None

    def summary(self) -> dict[str, Any]:
        """All of it as plain data: what the command prints with `--json`."""
        document: dict[str, Any] = orjson.loads(orjson.dumps(self, default=str))
        return document


@dataclass(frozen=True)
class Played:
    run: str | None  # None if it was not stored.
    config: Config
    events: list[Event]
    agents: list[dict[str, Any]]  # As they ended, by seat.
    completion_tokens: int

    def data(self, kind: str) -> list[dict[str, Any]]:
        return [event.data for event in self.events if event.kind == kind]


@dataclass
class ShortRuns:
    """One job's runs. They are named after its `label`; without one, they are not stored."""

    runner: Runner
    settings: ShortRunSettings
    settled: Config
    label: str | None
    usage: Usage = field(default_factory=Usage)

    async def play(self, config: Config) -> Played:
        if self.label is None:
            return await self._in_memory(config)
        return await self._stored(self.label, config, None)

    async def fork(self, parent: Played, shock: dict[str, Any]) -> Played:
        """The same run up to the shock's tick, and what follows from the shock."""
        config = {**parent.config, "shocks": [shock]}
        if parent.run is None:
            # Its seed fixes its agents, so it can simply be played from the start.
            return await self._in_memory(config)
        fork = Fork(parent.run, shock["tick"] - 1, [shock])
        return await self._stored(f"{self.label}, {shock['kind']}", config, fork)

    async def _stored(self, label: str, config: Config, fork: Fork | None) -> Played:
        whole = self.settings.whole(self.settled, config).model_dump(mode="json")
        run = await self.runner.play(WantedRun(self.settings.run_name(label, config), whole, fork))
        db = self.runner.db
        self.usage += Usage.of(db, run)
        rows = read_rows(db, run, "events", columns=[each.name for each in fields(Event)])
        calls = read_rows(db, run, "model_calls", columns=["completion_tokens"])
        return Played(
            run.name,
            config,
            [Event(**row) for row in rows],
            sorted(read_state(db, run, run.tick)["agent"].values(), key=lambda a: a["seat"]),
            sum(call["completion_tokens"] for call in calls),
        )

    async def _in_memory(self, config: Config) -> Played:
        recorder = InputRecorder()
        simulation = Simulation(build_scenario(self.settings.whole(config)), recorder)
        events, tokens = list(simulation.latest.events), 0
        self.usage += Usage(runs=1)
        while not simulation.finished:
            await asyncio.sleep(0)  # So that Ctrl-C is heard.
            stop_if_abandoned()
            events += (await simulation.tick()).events
            for call in filter(None, (record.answer.call for record in recorder.take_pending())):
                tokens += call.completion_tokens
                self.usage += Usage(0, 1, call.cost_usd)
        agents = orjson.loads(orjson.dumps(list(simulation.world.agents.values())))
        return Played(None, config, events, agents, tokens)


class Launcher:
    """Making one checks every model in `configs`, and probes each real one once."""

    def __init__(
        self,
        settings: ShortRunSettings,
        configs: Iterable[Config],
        db: Location,
        workers: int | None,
        scheduler: str | None,
    ) -> None:
        require_extra("lab", "scipy")
        self._settings, self._db = settings, db
        self._models = _checked_models(settings, configs)
        budget = SharedBudget(settings.budget, f"runs {settings.name}")
        demand = Demand.of(map(settings.whole, self._models.values()))
        self._batch = Batch("", budget, workers, scheduler, demand)
        self._usage = Usage()
        self._settled: Config = {}
        if probes := [self._probe(m) for m in self._models if settings.of_model(m).has_endpoint]:
            batch = self._with_database().for_probes()
            for run in batch.all("probes", Runner.find_or_create, probes):
                self._settled = merge(self._settled, settled_by(run))
                self._usage += Usage(0, run.model_calls or 0, run.cost_usd)

    def totals(self) -> dict[str, Any]:
        """The fields that every `ShortRunsResult` has."""
        routes = (self._settings.of_model(model).player for model in self._models)
        return {"played_by": played_by(routes), **self._usage.totals()}

    def run(
        self,
        stage: str,
        function: Callable[[ShortRuns, Job], Awaitable[Result]],
        jobs: Mapping[str, Job],
        samples: Collection[str] = (),
    ) -> list[Result]:
        """The results in the jobs' order. A job's label becomes part of its runs' names.

        Where scripted agents need no record, the jobs labelled `samples` are still stored, for
        reports to link to, unless recording is off.
        """
        settings, settled = self._settings, self._settled
        scripted = all(settings.of_model(model).player == "scripted" for model in self._models)
        stored: Collection[str] = () if settings.record is False else jobs
        if scripted and settings.record is None:
            stored = samples

        async def work(runner: Runner, job: tuple[str | None, Job]) -> tuple[Result, Usage]:
            runs = ShortRuns(runner, settings, settled, job[0])
            return await function(runs, job[1]), runs.usage

        labelled = [(label if label in stored else None, job) for label, job in jobs.items()]
        results = (self._with_database() if stored else self._batch).all(stage, work, labelled)
        self._usage = sum((usage for _, usage in results), self._usage)
        return [result for result, _ in results]

    def _probe(self, model: str) -> WantedRun:
        """It is kept as a run that never starts, so it is paid once and stays settled."""
        settings, config = self._settings, self._models[model]
        alone = {"scenario": config["scenario"], "models": {model: 1}}
        own = {"endpoints": {model: settings.table_of(model).model_dump(mode="json")}}
        whole = settings.whole(config | alone).model_dump(mode="json") | own
        return WantedRun(settings.run_name(f"probe {model}", alone), whole, probe=True)

    def _with_database(self) -> Batch:
        with Database(self._db, create=True) as db:
            return replace(self._batch, location=location_for_workers(db, self._batch.scheduler))


def estimate_short_runs(
    settings: ShortRunSettings,
    casts: Iterable[Config],
    plan: Iterable[Planned],
    workers: int | None,
) -> RunsEstimate:
    _checked_models(settings, casts)
    return estimate_runs(settings.name, plan, workers)


def _checked_models(settings: ShortRunSettings, configs: Iterable[Config]) -> dict[str, Config]:
    """Fail on a wrong name or a missing price, with no call. Returns a config for each model."""
    found: dict[str, Config] = {}
    for config in configs:
        for model in check_config(settings.whole(config), settings.budget):
            found.setdefault(model, config)
    for model in found:
        check_model_name(settings.model_copy(update={"models": dict.fromkeys(found, 1)}), model)
    free = STAND_INS if settings.budget is None else ("scripted",)
    if settings.record is False and any(settings.of_model(m).player not in free for m in found):
        raise BadInput(
            "Runs that cost money, or that their seed does not fix, are always recorded. "
            "Leave out --no-record."
        )
    return found
