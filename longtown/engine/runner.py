"""Advancing a stored run: from its first tick, after a pause, or as a fork."""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

from longtown.agents.limits import RateLimiter
from longtown.engine.config import RunConfig
from longtown.engine.players import connect_players
from longtown.engine.recorder import InputRecorder, RecordedInputs, nothing_recorded
from longtown.engine.scenario import Scenario
from longtown.engine.shocks import ResampleShock, SeedShock, read_shocks
from longtown.engine.simulation import Simulation
from longtown.engine.sources import as_stored, sources_of
from longtown.engine.spool import spool, spooled
from longtown.engine.startup import check_prices
from longtown.errors import LongtownError, Paused
from longtown.store.database import Database
from longtown.store.inputs import StoredInputs, messages_by_tick, recorded_values
from longtown.store.records import InputRecord, TickRecord
from longtown.store.runs import StoredRun, get_run, parent_of
from longtown.store.setups import note_setup
from longtown.store.states import read_checkpoint
from longtown.store.writer import RunWriter
from longtown.world.inputs import Answer, InputKey
from longtown.world.text import clean_text

# After Ctrl-C, replies in flight are paid for, so they get this long to arrive.
GRACE_SECONDS = 3
# Ticks that follow a commit this closely wait for the next. They hold nothing that was paid for.
_COMMIT_EVERY_SECONDS = 0.1
# Fewer changes than this are read in a few milliseconds, so a day's snapshot can be left out.
_CHANGES_PER_SNAPSHOT = 2000


@dataclass
class Hooks:
    """What the caller adds to a run."""

    # After each tick; a day's last is committed by then. A sentence returned pauses the run.
    on_tick: Callable[[TickRecord], str | None] | None = None
    # Just before the run is marked finished, with the scenario's own outcome.
    on_finish: Callable[[str | None], object] | None = None
    on_wait: Callable[[str], None] | None = None
    check_budget: Callable[[], None] | None = None  # Before each paid call; may raise `Paused`.
    limiter: RateLimiter | None = None  # Limits on endpoints that are shared with other runs.
    passed: frozenset[str] = frozenset()  # The pauses that other runs have made for it.


async def advance(db: Database, run: StoredRun, scenario: Scenario[Any, Any], hooks: Hooks) -> None:
    """Play on to the config's length. However it ends, the run's status says so."""
    with RunWriter(db, run) as writer:
        runner = _Runner(db, run.name, as_stored(db, run, scenario), hooks, writer)
        try:
            await runner.play_until_stopped()
        except BaseException as error:
            # If the database is what failed, the lost claim marks the run as interrupted.
            with suppress(LongtownError):
                writer.stop(**_status_after(error))
            raise


def _outcome_of(simulation: Simulation) -> str | None:
    outcome = simulation.scenario.outcome(simulation.world)
    return None if outcome is None else clean_text(str(outcome))


def _status_after(error: BaseException) -> dict[str, str | None]:
    if isinstance(error, Paused):
        return {"status": "paused", "reason": str(error)}
    if isinstance(error, asyncio.CancelledError | KeyboardInterrupt):
        return {"status": "interrupted", "reason": None}
    return {"status": "failed", "reason": clean_text(f"{type(error).__name__}: {error}"[:2000])}


class _Runner:
    def __init__(
        self, db: Database, name: str, scenario: Scenario[Any, Any], hooks: Hooks, writer: RunWriter
    ) -> None:
        self._hooks, self._writer = hooks, writer
        self._stopping: BaseException | None = None
        self._resting = False
        self._waiting_for = ""
        config: RunConfig = scenario.config
        # Only what is read under the claim is sure to be current.
        run = get_run(db, name)
        stored = StoredInputs(db, run)
        for record in spooled(run.uid):
            if record.key.tick > run.tick and not stored(record.key, record.digest):
                writer.store_input(record)
        self._run = run = get_run(db, name)
        self._recorder = InputRecorder(
            own=StoredInputs(db, run),
            borrowed=_parents_inputs(db, run, scenario),
            store=self._store,
            budget=config.budget,
            spent=run.spent_usd or 0.0,
            check_budget=self._admit,
            passed=hooks.passed,
            on_wait=self._note_wait,
        )
        scenario.prepare(partial(recorded_values, db))
        checkpoint = read_checkpoint(db, run, run.tick)
        self._simulation = Simulation(scenario, self._recorder, checkpoint, hooks.limiter)
        self._simulation.deciders.traffic.run = name
        connect_players(db, name, self._simulation, self._note_wait, self._stop_if_asked)
        check_prices(self._simulation, budgeted=bool(hooks.limiter and hooks.limiter.budget))
        self._messages = messages_by_tick(db, run)
        self._commit_due, self._committed = 0.0, True
        self._changes = _CHANGES_PER_SNAPSHOT if run.tick else 0  # Since the last snapshot.
        settings = config.model_dump(mode="json")
        note_setup(db, run, scenario.rules_version, settings, sources_of(scenario))
        writer.set(
            status="running",
            config=settings,
            planned_ticks=config.ticks,
            reason=None,
            outcome=None,
        )

    async def play_until_stopped(self) -> None:
        playing = asyncio.ensure_future(self._play())
        try:
            # Not `shield`, which from Python 3.14 logs how the task ends after a cancellation.
            await asyncio.wait([playing])
            playing.result()
        except asyncio.CancelledError:
            self._stopping = Paused("Stopping.")
            with suppress(Exception, asyncio.CancelledError):
                await asyncio.wait_for(playing, 0 if self._resting else GRACE_SECONDS)
            raise
        finally:
            if players := self._simulation.deciders.players:
                players.close()
            await self._simulation.deciders.close()

    async def _play(self) -> None:
        simulation, hooks = self._simulation, self._hooks
        config: RunConfig = simulation.scenario.config
        pacer = None
        if config.realtime:
            from longtown.engine.pacing import Pacer

            period = config.tick_minutes * 60 / config.realtime
            pacer = Pacer(period, config.timezone, hooks.on_wait or (lambda _: None))
        try:
            while not simulation.finished:
                if self._committed:
                    # Even with nothing to wait for, give way so that Ctrl-C is heard.
                    self._resting = True
                    await (pacer.next_tick() if pacer else asyncio.sleep(0))
                    self._resting = False
                self._stop_if_asked()
                record = await self._tick()
                reason = hooks.on_tick(record) if hooks.on_tick else None
                if reason and not simulation.finished:
                    self._writer.set(status="paused", reason=reason)
                    return
        finally:
            if pacer:
                pacer.close()
        if hooks.on_finish:
            hooks.on_finish(_outcome_of(simulation))
        self._writer.set(status="finished", reason=None)

    async def _tick(self) -> TickRecord:
        simulation = self._simulation
        record = await simulation.tick(self._messages.pop(simulation.world.tick + 1, ()))
        day_ends = record.tick % self._run.ticks_per_day == 0
        if day_ends or simulation.finished:
            # An outcome that is written for the run's end may fail before then.
            with suppress(Exception):
                record.outcome = _outcome_of(simulation)
        snapshot = None
        self._changes += len(record.changes)
        if day_ends and self._changes >= _CHANGES_PER_SNAPSHOT:
            snapshot, self._changes = simulation.world.state.snapshot(), 0
        self._writer.add_tick(record, self._recorder.take_pending(), snapshot)
        paced = simulation.scenario.config.realtime
        due = simulation.finished or time.monotonic() > self._commit_due
        self._committed = bool(day_ends or paced or due)
        if self._committed:
            self._messages[record.tick + 1] = self._writer.commit()
            self._commit_due = time.monotonic() + _COMMIT_EVERY_SECONDS
        return record

    def _store(self, record: InputRecord) -> None:
        try:
            self._writer.store_input(record)
        except BaseException as error:
            spool(self._run.uid, record)
            self._stopping = error
            raise

    def _note_wait(self, what: str) -> None:
        """A running run's `reason` is what it waits for, so that other processes can say it."""
        if self._hooks.on_wait:
            self._hooks.on_wait(what)
        if what != self._waiting_for:
            self._waiting_for = what
            # A paid reply may be on its way to `_store`, which meets the same failure and keeps it.
            with suppress(LongtownError):
                self._writer.set(reason=clean_text(f"Waiting for {what}.") if what else None)

    def _stop_if_asked(self) -> None:
        if self._stopping:
            raise self._stopping

    def _admit(self) -> None:
        self._stop_if_asked()
        if self._hooks.check_budget:
            self._hooks.check_budget()


def _parents_inputs(db: Database, run: StoredRun, scenario: Scenario[Any, Any]) -> RecordedInputs:
    """A fork reuses its parent's inputs; but no reply, once it is reseeded or resampled."""
    parent = parent_of(db, run)
    if parent is None:
        return nothing_recorded
    # One for one, since a fork may repeat a shock of its parent's: resampling a resample.
    own = list(run.config["shocks"])
    for shock in parent.config["shocks"]:
        with suppress(ValueError):
            own.remove(shock)
    fresh_from = min(
        (
            shock.due_tick(scenario.config.clock)
            for shock in read_shocks(own, scenario.shock_types)
            if isinstance(shock, SeedShock | ResampleShock)
        ),
        default=None,
    )
    everything = StoredInputs(db, parent, requests=True)
    no_replies = StoredInputs(db, parent, replies=False)

    def recorded(key: InputKey, digest: str) -> Answer | None:
        fresh = fresh_from is not None and key.tick >= fresh_from
        return (no_replies if fresh else everything)(key, digest)

    return recorded
