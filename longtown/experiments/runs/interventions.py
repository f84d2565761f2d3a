"""Shocks that enter a run under way, from its operator or its alarm.

Each waits in the database until the run reaches a tick's boundary. There it becomes a shock of the
run's config, with its tick, so replay, resume and forks need nothing more.
"""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

from longtown.agents.deciders import require_prices
from longtown.engine.blocking import run_blocking
from longtown.engine.recorder import BudgetSpent, InputRecorder
from longtown.engine.registry import build_scenario
from longtown.engine.scenario import Scenario
from longtown.engine.shocks import ModelShock, check_shocks, read_shocks, timed
from longtown.engine.simulation import Simulation
from longtown.engine.sources import trust_plugins_of
from longtown.engine.startup import check_run, recorder_before_start
from longtown.errors import BadInput
from longtown.experiments.budget import SharedBudgetSpent, budget_over
from longtown.experiments.runs.configs import scenario_of
from longtown.experiments.runs.handle import Run, opened
from longtown.store.database import Database, Location
from longtown.store.inputs import adopt_shocks, first_unasked_tick, post_shocks, waiting_shocks
from longtown.store.runs import StoredRun, get_run
from longtown.store.states import read_checkpoint
from longtown.store.writer import RunWriter

log = logging.getLogger("longtown")


@dataclass(frozen=True)
class Intervention:
    """Shocks that wait for a run, which had this `status` at this `tick`."""

    run: str
    status: str
    tick: int
    shocks: list[dict[str, Any]]

    def summary(self) -> dict[str, Any]:
        return asdict(self)


def intervene(
    run: str | Run,
    shocks: Sequence[Mapping[str, Any]],
    *,
    trust_plugins: bool = False,
    db: Location = None,
) -> Intervention:
    """Send shocks to a running or paused world. It does not wait for them to apply.

    They are as in a config. One with no time of its own applies at the next tick's boundary.
    """
    if not shocks or not all(isinstance(shock, Mapping) for shock in shocks):
        raise BadInput('shocks is a list of mappings, such as [{"kind": "news", "text": "Rain."}].')
    with opened(run, db) as (database, stored):
        if trust_plugins:
            trust_plugins_of(database, stored)
        if stored.status == "finished":
            raise BadInput(f"'{stored.name}' has finished. To change its past, fork it.")
        checked = run_blocking(_checked(database, stored, shocks))
        post_shocks(database, stored, [shock | {"added_by": "operator"} for shock in checked])
        return Intervention(stored.name, stored.status, stored.tick, [*map(dict, shocks)])


async def _checked(
    db: Database, run: StoredRun, written: Sequence[Mapping[str, Any]]
) -> list[dict[str, Any]]:
    """Once recorded a shock stays, so all that could stop the run is tried here."""
    own = scenario_of(run)
    added = [timed(shock, run.tick + 1) for shock in written]
    shocks, checkpoint = read_shocks(added, own.shock_types), read_checkpoint(db, run, run.tick)
    for number, shock in enumerate(shocks, 1):
        if not run.tick < (due := shock.due_tick(own.config.clock)) <= run.planned_ticks:
            raise BadInput(
                f"shock {number} ({shock.kind}) is due at tick {due}, but '{run.name}' is at tick "
                f"{run.tick} of {run.planned_ticks}. Leave out its time to apply it at once."
            )
    check_shocks(shocks, Simulation(own, checkpoint=checkpoint).world)
    scenario = scenario_of(run, shocks=[*own.config.shocks, *added])
    budget, shared = own.config.budget, budget_over(db, run)

    def check_budget() -> None:
        if budget is not None and (run.spent_usd or 0.0) + recorder.spent >= budget:
            raise BudgetSpent(f"The budget of ${budget:g} is spent")
        if shared:
            shared.check(db)

    recorder: InputRecorder = recorder_before_start(db, run.account or 0, None, check_budget)
    models = [shock.model for shock in shocks if isinstance(shock, ModelShock)]
    if shared:
        require_prices(scenario.config, models)
    try:
        _, config = await check_run(db, scenario, recorder, checkpoint, probe=bool(models))
    except BudgetSpent as spent:
        whose = "the study" if isinstance(spent, SharedBudgetSpent) else f"'{run.name}'"
        raise BadInput(
            f"{str(spent).removesuffix('.')}, so the new model cannot be tried, and nothing was "
            f"sent. Resume {whose} with a higher --budget first, or fork the run with --model "
            "and --budget."
        ) from None
    return list(config.shocks[-len(added) :])


def with_waiting_shocks(
    db: Database, run: StoredRun, scenario: Scenario[Any, Any]
) -> Scenario[Any, Any]:
    """Record the shocks that wait for a run at rest, and return the scenario that has them."""
    if not waiting_shocks(db, run):
        return scenario
    with RunWriter(db, run):
        run, waiting, config = get_run(db, run.name), waiting_shocks(db, run), scenario.config
        # A tick that paused midway has paid replies, which a shock would make worthless.
        first, added = first_unasked_tick(db, run), []
        tables = [timed(table, first) for table in waiting.values()]
        for table, shock in zip(tables, read_shocks(tables, scenario.shock_types), strict=True):
            due = max(first, shock.due_tick(config.clock))
            untimed = {
                k: v for k, v in table.items() if k.casefold() not in ("day", "hour", "tick")
            }
            added.append(untimed | {"tick": due})
            words = "%s: the %s's %s shock applies at tick %d."
            log.info(words, run.name, shock.added_by, shock.kind, due)
        shocks = (*run.config["shocks"], *added)
        adopt_shocks(db, replace(run, config=run.config | {"shocks": shocks}), waiting)
    return build_scenario(config.model_copy(update={"shocks": shocks}))
