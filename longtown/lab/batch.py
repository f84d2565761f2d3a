"""What binds the many runs of one command: one budget, one database, each endpoint's limits."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from longtown.engine.door import BudgetSpent
from longtown.engine.scenario import Scenario
from longtown.errors import BadInput, Paused
from longtown.lab.runs.advancing import Limits, advance
from longtown.lab.shared_slots import SharedSlots
from longtown.store.database import Database
from longtown.store.records import TickRecord
from longtown.store.runs import StoredRun

_THIS_MACHINE = re.compile(r"(\w+://)?(localhost|127\.0\.0\.1|\[::1\])(:\d+)?")


class SharedBudgetSpent(BudgetSpent):
    """As opposed to one run's own cap, it stops every run of the batch."""


@dataclass(frozen=True)
class SharedBudget:
    """`spent` reads what all of the batch's runs have paid. A limit of None is no limit."""

    usd: float | None
    spent: Callable[[Database], float]
    called: str = "budget"

    def check(self, db: Database) -> None:
        if self.usd is not None and (spent := self.spent(db)) >= self.usd:
            raise SharedBudgetSpent(
                f"The {self.called} of ${self.usd:g} is spent (${spent:.4f} so far)."
            )


def advance_in_batch(
    db: Database,
    run: StoredRun,
    scenario: Scenario[Any, Any],
    budget: SharedBudget,
    stop: Callable[[TickRecord], str | None] | None = None,
) -> StoredRun:
    """Play a run to its length. A pause gives its reason, with no advice to resume this run."""
    limits = Limits(stop, lambda: budget.check(db), SharedSlots(db))
    try:
        return advance(db, run, scenario, limits=limits)
    except Paused as pause:
        pause.args = (str(pause).partition(" To go on:")[0],)
        raise


def check_reach(db: Database, scheduler: str | None) -> None:
    """Refuse a database that the scheduler's workers could not open."""
    if scheduler and db.path and not _THIS_MACHINE.fullmatch(scheduler):
        raise BadInput(
            "Workers on other machines cannot share a SQLite file. With --scheduler, pass "
            "--db postgresql://USER@HOST/NAME."
        )
