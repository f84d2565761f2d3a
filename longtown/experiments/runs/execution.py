"""Creating a stored run and advancing it, with a warning where a setting may not do as expected."""

import logging
import shlex
import time
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from longtown.agents.limits import LocalLeases, RateLimiter
from longtown.engine import runner
from longtown.engine.config import RunConfig
from longtown.engine.recorder import BudgetSpent
from longtown.engine.registry import build_scenario
from longtown.engine.scenario import Scenario
from longtown.engine.shocks import DecisionShock, MemoryShock, Shock
from longtown.engine.simulation import REPLACED, Simulation
from longtown.engine.startup import check_alarm_shocks, finish_probes, start_run, unprobed_models
from longtown.errors import Paused
from longtown.experiments.budget import SharedBudget
from longtown.experiments.progress import Progress
from longtown.experiments.runs.configs import rules_warning, scenario_of
from longtown.experiments.runs.interventions import with_waiting_shocks
from longtown.store.database import Database, label_of
from longtown.store.inputs import waiting_shocks
from longtown.store.reads import read_rows
from longtown.store.records import TickRecord
from longtown.store.runs import StoredRun, check_name_is_free, free_name, get_run
from longtown.store.states import read_checkpoint
from longtown.telemetry.watch import Watch, check_watch

log = logging.getLogger("longtown")
_SHOCK_WAITS = "An intervention is entering."
_LOOK_EVERY_SECONDS = 0.05


@dataclass
class Limits:
    """Bounds on a run that come from outside its config."""

    # Called after each tick. Returning a sentence pauses the run quietly, for that reason.
    stop: Callable[[TickRecord], str | None] | None = None
    check_budget: Callable[[], None] | None = None  # Before each paid call; may raise `Paused`.
    limiter: RateLimiter | None = None  # Limits on endpoints that are shared with other runs.
    passed: frozenset[str] = frozenset()  # The pauses that other runs have made for it.


async def create(
    db: Database,
    config: RunConfig,
    name: str | None = None,
    probe: bool = True,
    check_budget: Callable[[], None] | None = None,
    account: str | None = None,
) -> StoredRun:
    """Check the models, and store a new run at tick 0. `account` is one that it shares."""
    name = free_name(db, config.scenario) if name is None else name
    check_name_is_free(db, name)
    check_watch(config.model_dump(mode="json"))
    return await start_run(db, name, build_scenario(config), probe, check_budget, account)


async def advance(
    db: Database,
    run: StoredRun,
    scenario: Scenario[Any, Any] | None = None,
    *,
    progress: Progress | None = None,
    limits: Limits | None = None,
    budget: SharedBudget | None = None,
) -> StoredRun:
    """Play a run to its length. `scenario` carries changes to its config, such as more days.

    Raises `Paused` if it cannot go on: with the command that resumes it, unless `limits` show that
    it is part of some larger work. `budget` is for a run that shares one but is played alone.
    """
    scenario = scenario or scenario_of(run)
    shown, bounds = progress or Progress(), limits or Limits()
    if budget:
        limiter = RateLimiter(budget=budget.gate(db, LocalLeases()))
        bounds = replace(bounds, check_budget=partial(budget.check, db), limiter=limiter)
    caution_other_rules(run, scenario)
    if scenario.config.warning.shocks:  # A resume may have set them.
        checkpoint = read_checkpoint(db, run, run.tick)
        check_alarm_shocks(Simulation(build_scenario(scenario.config), checkpoint=checkpoint))
    settings = scenario.config.model_dump(mode="json")
    watch = Watch(db, replace(run, config=settings, planned_ticks=scenario.config.ticks))
    next_look = 0.0

    def on_tick(record: TickRecord) -> str | None:
        nonlocal next_look
        shown.ticked(record)
        watch.after_tick(record)
        reason = bounds.stop(record) if bounds.stop else None
        # An alarm sounds at a day's end, and its shocks must not depend on the wall clock.
        if not reason and (record.tick % run.ticks_per_day == 0 or time.monotonic() > next_look):
            next_look = time.monotonic() + _LOOK_EVERY_SECONDS
            return _SHOCK_WAITS if waiting_shocks(db, run) else None
        return reason

    hooks = runner.Hooks(
        on_tick, watch.at_end, shown.waiting, bounds.check_budget, bounds.limiter, bounds.passed
    )
    shown.started(run, scenario.config.ticks)
    try:
        # A shock enters by a pause and a resume, so the run goes on just as its replay will.
        while True:
            scenario = with_waiting_shocks(db, run, scenario)
            if unprobed_models(scenario):
                settled = await finish_probes(db, run, scenario, bounds.check_budget)
                scenario = build_scenario(settled)
            await runner.advance(db, run, scenario, hooks)
            if (played := get_run(db, run.name)).reason != _SHOCK_WAITS:
                return played
            scenario = build_scenario(scenario.config)
    except Paused as pause:
        if limits is None:
            more = " --budget USD" if isinstance(pause, BudgetSpent) else ""
            pause.args = (f"{pause} To go on: {command_for(db.label, 'resume', run.name)}{more}",)
        raise


def command_for(db_label: str, *words: str) -> str:
    """A command to paste, which names the database unless it is the default."""
    flag = () if db_label == label_of(None) else ("--db", db_label)
    return shlex.join(("longtown", *words, *flag))


def caution_late_shocks(shocks: Iterable[Shock], config: RunConfig) -> None:
    for shock in shocks:
        if (due := shock.due_tick(config.clock)) > config.ticks:
            log.warning(
                "The %s shock is due at tick %d, but the run ends at tick %d. "
                "It applies only if you give the run more days.",
                *(shock.kind, due, config.ticks),
            )


def caution_idle_shocks(
    db: Database, run: StoredRun, shocks: Iterable[Shock], config: RunConfig
) -> None:
    """After the run: the shocks that came due, but found nothing to change."""
    for shock in shocks:
        if (due := shock.due_tick(config.clock)) > run.tick:
            continue
        if isinstance(shock, DecisionShock):
            _caution_unreplaced(db, run, shock, due)
        elif isinstance(shock, MemoryShock) and shock.forget:
            edits = list(read_rows(db, run, "events", ticks=(due, due), kind="shock"))
            if not any(edit["data"].get("forgotten") for edit in edits):
                log.warning(
                    "Nothing was forgotten: no memory of %s held '%s' at tick %d.",
                    *(", ".join(shock.agents) or "any agent", shock.forget, due),
                )


def _caution_unreplaced(db: Database, run: StoredRun, shock: DecisionShock, due: int) -> None:
    made = read_rows(db, run, "decisions", ticks=(due, due), reason=REPLACED)
    replaced = [decision["id"] for decision in made]
    planned = [call.tool for call in shock.calls]
    for action in read_rows(db, run, "actions", ticks=(due, due), decision=replaced, ok=False):
        if action["tool"] in planned:
            log.warning("The call of %s was refused: %s", action["tool"], action["result"])
    if not replaced:
        log.warning(
            "No decision was replaced: %s made no such decision in tick %d. "
            "The decisions table has the ticks of their turns.",
            *(", ".join(shock.agents) or "the agents", due),
        )


def caution_other_rules(run: StoredRun, scenario: Scenario[Any, Any]) -> None:
    if warning := rules_warning(run, scenario):
        log.warning(warning)


def caution_unpriced_calls(run: StoredRun, config: RunConfig) -> None:
    if config.budget is not None and run.cost_usd is None:
        log.warning(
            "Earlier calls of '%s' had no price, so the budget does not count them.", run.name
        )


def caution_outranked_settings(settings: Mapping[str, Any], config: RunConfig) -> None:
    """A model's own table outranks a setting for every model, even one given as a flag."""
    for key in ("api_base", "api_key_env", "concurrency"):
        for label, table in config.endpoints.items():
            own, asked = getattr(table, key), settings.get(key)
            if asked and own and own != asked:
                flag = shlex.quote(f'endpoints."{label}".{key}={asked}')
                log.warning(
                    "%s keeps its own %s, %s. To change it: --set %s", label, key, own, flag
                )
