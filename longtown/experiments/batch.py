"""What binds the many runs of one command: one budget, one database, each endpoint's limits."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from longtown.agents.settings import ACCESS, ACCESS_OF_ENDPOINT
from longtown.engine.recorder import BudgetSpent
from longtown.errors import BadInput
from longtown.experiments.cluster import stop_if_abandoned
from longtown.experiments.runs.execution import Limits, advance
from longtown.experiments.shared_limits import SharedRateLimiter
from longtown.store.database import Database
from longtown.store.records import TickRecord
from longtown.store.runs import StoredRun
from longtown.store.spending import balance

_THIS_MACHINE = re.compile(r"(\w+://)?(localhost|127\.0\.0\.1|\[::1\])(:\d+)?")


class SharedBudgetSpent(BudgetSpent):
    """As opposed to one run's own cap, it stops every run of the batch."""


@dataclass(frozen=True)
class SharedBudget:
    """`account` is a key in the record of spending. A limit of None is no limit."""

    usd: float | None
    account: str
    called: str = "budget"

    def check(self, db: Database) -> None:
        if self.usd is not None and (spent := balance(db, self.account).spent_usd) >= self.usd:
            raise SharedBudgetSpent(
                f"The {self.called} of ${self.usd:g} is spent (${spent:.4f} so far)."
            )


def with_endpoint_settings(run: StoredRun, current: Mapping[str, Any], **own: Any) -> StoredRun:
    """The run with the addresses, keys, limits and prices of the config that is `current` now.

    One that it no longer has is unset. `own` replaces other keys of the run's config.
    """
    tables = current["endpoints"]
    endpoints = tables | {
        model: table | {key: tables.get(model, {}).get(key) for key in ACCESS_OF_ENDPOINT}
        for model, table in run.config["endpoints"].items()
    }
    access = {key: current.get(key) for key in ACCESS}
    return replace(run, config=run.config | access | {"endpoints": endpoints} | own)


def advance_in_batch(
    db: Database,
    run: StoredRun,
    budget: SharedBudget,
    stop: Callable[[TickRecord], str | None] | None = None,
) -> StoredRun:
    """Play a run to its length. A pause gives its reason, with no advice to resume this run."""

    def after_tick(record: TickRecord) -> str | None:
        stop_if_abandoned()
        return stop(record) if stop else None

    def before_call() -> None:
        stop_if_abandoned()
        budget.check(db)

    return advance(db, run, limits=Limits(after_tick, before_call, SharedRateLimiter(db)))


def location_for_workers(db: Database, scheduler: str | None = None) -> str:
    """One that holds in any folder. A database that the scheduler's workers lack is refused."""
    if scheduler and db.path and not _THIS_MACHINE.fullmatch(scheduler):
        raise BadInput(
            "Workers on other machines cannot share a SQLite file. With --scheduler, pass "
            "--db postgresql://USER@HOST/NAME."
        )
    return db.full_location
