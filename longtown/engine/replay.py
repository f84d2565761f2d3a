"""Re-executing a run from its records, and finding where it first differs."""

import asyncio
import logging
from collections import defaultdict
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any

from longtown.agents.decision import Decision, Observation, Reflection, ReflectionInput
from longtown.engine.comparison import Comparison, Difference
from longtown.engine.plugins import load_stored, own_plugins, plugin_sources
from longtown.engine.recorder import InputRecorder
from longtown.engine.registry import read_config, stored_config
from longtown.engine.scenario import Scenario
from longtown.engine.simulation import Simulation
from longtown.engine.sources import edited_plugins, scenario_as_in
from longtown.errors import BadInput
from longtown.memory.records import REFLECTION
from longtown.store.database import Database
from longtown.store.inputs import StoredInputs, messages_by_tick
from longtown.store.reads import Row, read_rows
from longtown.store.records import Checkpoint, TickRecord
from longtown.store.runs import StoredRun
from longtown.store.setups import Setup, stored_setups
from longtown.store.states import read_checkpoint
from longtown.version import __version__
from longtown.world.inputs import Answer, Call, InputKey

log = logging.getLogger("longtown")
_TRUST = "If you trust the run's author, pass --trust-plugins to run the plugins it was made with."


@dataclass
class Verdict:
    state_hash: str = ""  # The last that the replay reached.
    difference: Difference | None = None  # The first tick and field that differ from the record.
    rules_differ: bool = False  # The run was made under another version of the rules.
    replays_with: str | None = None  # The release that made the ticks which this one cannot replay.
    checked_from: int = 0  # Earlier ticks need a plugin's stored source.
    decisions_from: int | None = None  # From this tick on, the recorded decisions were applied,
    reworded: list[str] = field(default_factory=list)  # and these fields had other words.

    @property
    def matches(self) -> bool:
        return self.difference is None


@dataclass
class _Stretch:
    """Ticks that one version of the rules and the plugins played."""

    setup: Setup
    ticks: range
    scenario: Scenario[Any, Any]
    left_out: list[str]  # Plugins that were not loaded.
    edited: list[str]  # Plugins that were loaded as they are now.


async def replay(
    db: Database, run: StoredRun, trust_plugins: bool, on_tick: Callable[[TickRecord], object]
) -> Verdict:
    """It asks nothing of the outside, and runs stored source only with `trust_plugins`."""
    replayer = _Replayer(db, run, on_tick)
    verdict = replayer.verdict
    stretches = _stretches(db, run, trust_plugins)
    verdict.rules_differ = any(s.setup.rules_version != s.scenario.rules_version for s in stretches)
    for stretch in stretches:
        try:
            verdict.difference = await replayer.play(stretch)
        except BadInput as error:
            raise _needs(run, stretch.left_out, str(error)) if stretch.left_out else error from None
        if verdict.difference and stretch.left_out:
            raise _needs(run, stretch.left_out, f"Tick {verdict.difference.tick} differs.")
        if verdict.difference and stretch.edited and not stretches[-1].edited:
            # A fork that went on with an edited plugin: check what it has played itself.
            verdict.difference, verdict.checked_from = None, stretch.ticks.stop
            replayer.skip_to(stretch.ticks[-1])
            continue
        for name in stretch.left_out:
            log.warning("The plugin %s was not loaded, and the replay did not need it.", name)
        for name in stretch.edited:
            log.warning("%s has been edited, and was replayed as it is now. %s", name, _TRUST)
        if verdict.difference:
            version = stretch.setup.version
            verdict.replays_with = version if version != __version__ else None
            break
    return verdict


def _stretches(db: Database, run: StoredRun, trust_plugins: bool) -> list[_Stretch]:
    same = groupby(stored_setups(db, run), key=lambda setup: (setup.rules_version, setup.sources))
    setups = [next(group) for _, group in same]
    stretches = []
    for setup, end in zip(setups, [*(s.tick for s in setups[1:]), run.tick + 1], strict=True):
        if setup.tick >= end:
            continue
        loaded = {name: _load(name, setup, trust_plugins) for name in run.config["plugins"]}
        plugins = [name for name in loaded.values() if name]
        left_out = [name for name, found in loaded.items() if not found]
        try:
            scenario = scenario_as_in(
                setup, read_config(stored_config(run.config | {"plugins": plugins}))
            )
        except BadInput as error:
            raise _needs(run, left_out, str(error)) if left_out else error from None
        edited = edited_plugins(setup, plugin_sources(plugins))
        stretches.append(_Stretch(setup, range(setup.tick, end), scenario, left_out, edited))
    return stretches


def _load(name: str, setup: Setup, trust: bool) -> str | None:
    """The name under which a plugin is now loaded, or None if it may not or cannot be."""
    kept = setup.sources.get("plugin", {}).get(name)
    if own_plugins([name]) or (trust and not kept):
        with suppress(BadInput):
            if plugin_sources([name])[name] == kept or not (trust and kept):
                return name
    try:
        return load_stored(name, kept) if trust and kept else None
    except BadInput as error:
        log.warning("%s", error)
        return None


def _needs(run: StoredRun, plugins: list[str], symptom: str) -> BadInput:
    return BadInput(
        f"'{run.name}' cannot be replayed without the plugin {' or '.join(plugins)}, which does "
        f"not load, or which you have not run on this machine. ({symptom}) {_TRUST}"
    )


class _Replayer:
    """It compares hashes until wording differs. Then it applies decisions and compares events."""

    def __init__(
        self, db: Database, run: StoredRun, on_tick: Callable[[TickRecord], object]
    ) -> None:
        self._db, self._run, self._on_tick = db, run, on_tick
        self._messages = messages_by_tick(db, run)
        self._hashes = {row["tick"]: row["state_hash"] for row in read_rows(db, run, "ticks")}
        (origin,) = read_rows(db, run, "entities", ticks=(0, 0), kind="origin")
        self._conditions: str = origin["data"]["conditions"]
        self._reached: Checkpoint | None = None
        self._comparison: Comparison | None = None
        self.verdict = Verdict()

    def skip_to(self, tick: int) -> None:
        self._reached, self._comparison = read_checkpoint(self._db, self._run, tick), None
        self.verdict.decisions_from, self.verdict.reworded = None, []

    async def play(self, stretch: _Stretch) -> Difference | None:
        scenario, ticks = stretch.scenario, stretch.ticks
        if not self._comparison:
            difference = await self._by_hash(scenario, ticks)
            if not self._comparison:
                return difference
            if stretch.setup.rules_version != scenario.rules_version:
                return difference
            assert difference
            self.verdict.decisions_from = difference.tick
            ticks = range(difference.tick, ticks.stop)
        return await self._by_decisions(scenario, ticks, self._comparison)

    async def _by_hash(self, scenario: Scenario[Any, Any], ticks: range) -> Difference | None:
        """If only words differ, it leaves a comparison ready at the tick before."""
        db, run = self._db, self._run
        recorder = _ExactInputs(own=StoredInputs(db, run))
        simulation = Simulation(scenario, recorder, self._reached, conditions=self._conditions)
        for tick in ticks:
            if missing := await self._step(simulation, tick):
                asked: dict[str, Any] = {"columns": ["seq"], **missing._asdict()}
                if any(list(read_rows(db, run, t, **asked)) for t in ("model_calls", "inputs")):
                    self._rewind_before(tick)
                return _unrecorded(missing)
            if simulation.latest.state_hash != self._hashes[tick]:
                trial = self._rewind_before(tick)
                difference = trial.first_difference(simulation.latest)
                self._comparison = None
                if trial.reworded and not difference:
                    self._rewind_before(tick)
                hashes = self._hashes[tick], simulation.latest.state_hash
                return difference or Difference(tick, "state_hash", *hashes)
            self._on_tick(simulation.latest)
        self._reached = simulation.checkpoint()
        return None

    async def _by_decisions(
        self, scenario: Scenario[Any, Any], ticks: range, comparison: Comparison
    ) -> Difference | None:
        recorded = _RecordedDecisions(self._db, self._run)
        # Embeddings only choose which memories a prompt shows.
        memory = scenario.config.memory.model_copy(update={"embedding_model": None})
        scenario.config = scenario.config.model_copy(update={"memory": memory})
        simulation = Simulation(scenario, recorded, self._reached, conditions=self._conditions)
        simulation.decider = recorded
        for tick in ticks:
            recorded.load(tick)
            if missing := await self._step(simulation, tick):
                return _unrecorded(missing)
            difference = comparison.first_difference(simulation.latest)
            self.verdict.reworded = list(comparison.reworded)
            if difference:
                return difference
            self._on_tick(simulation.latest)
        self._reached = simulation.checkpoint()
        return None

    def _rewind_before(self, tick: int) -> Comparison:
        self._reached = read_checkpoint(self._db, self._run, tick - 1) if tick else None
        shared = self._reached.entities if self._reached else ()
        self._comparison = Comparison(self._db, self._run, shared)
        return self._comparison

    async def _step(self, simulation: Simulation, tick: int) -> InputKey | None:
        """Returns the key of a request that is not on record."""
        try:
            await asyncio.sleep(0)
            if tick:
                await simulation.tick(self._messages.get(tick, ()))
        except _Unrecorded as missing:
            return missing.key
        finally:
            self.verdict.state_hash = simulation.latest.state_hash
        return None


class _Unrecorded(Exception):
    def __init__(self, key: InputKey) -> None:
        self.key = key


def _unrecorded(key: InputKey) -> Difference:
    what = f"the {key.purpose} request of {key.agent or 'the world'}, step {key.step}"
    return Difference(key.tick, what, "another request, or none", "a new one")


class _ExactInputs(InputRecorder):
    async def ask(self, key: InputKey, digest: str, fetch: Callable[[], Awaitable[Answer]]) -> Any:
        found = self.own(key, digest)
        if found is None:
            raise _Unrecorded(key)
        return found.value


class _RecordedDecisions(InputRecorder):
    """Decides for every agent as it decided then, and gives inputs however they are asked for."""

    instant = True

    def __init__(self, db: Database, run: StoredRun) -> None:
        super().__init__()
        self._db, self._run = db, run

    def load(self, tick: int) -> None:
        def rows(table: str, **equal: Any) -> list[Row]:
            return list(read_rows(self._db, self._run, table, ticks=(tick, tick), **equal))

        self._inputs = {_key_of(row): row["value"] for row in rows("inputs")}
        self._decisions = {_key_of(row): row for row in rows("decisions")}
        self._cited = {row["agent"]: row["sources"] for row in rows("memories", kind=REFLECTION)}
        self._actions: dict[int, list[Row]] = defaultdict(list)
        for action in rows("actions", parent=None):
            self._actions[action["decision"]].append(action)

    async def ask(self, key: InputKey, digest: str, fetch: Callable[[], Awaitable[Answer]]) -> Any:
        return _find(self._inputs, key)

    async def decide(self, observation: Observation) -> Decision:
        key = observation.key
        row = _find(self._decisions, key)
        # A call that could not be read was refused before it reached any tool.
        calls = [
            Call(
                a["tool"],
                a["args"],
                "" if a["ok"] or a["args"] or not row["troubles"] else a["result"],
            )
            for a in self._actions[row["id"]]
        ]
        goes_on = key._replace(step=key.step + 1) in self._decisions
        return Decision(calls, row["reason"], goes_on=goes_on)

    async def reflect(self, day: ReflectionInput) -> Reflection:
        row = _find(self._decisions, day.key)
        return Reflection(row["reason"], tuple(self._cited.get(row["agent"]) or ()))


def _key_of(row: Row) -> InputKey:
    return InputKey(row["tick"], row["agent"], row["purpose"], row["step"])


def _find(recorded: dict[InputKey, Any], key: InputKey) -> Any:
    if key not in recorded:
        raise _Unrecorded(key)
    return recorded[key]
