"""A budget that many runs share, and what a command says when it pauses."""

import math
from dataclasses import dataclass
from functools import partial

from longtown.agents.limits import BudgetGate, Leases
from longtown.engine.recorder import BudgetSpent
from longtown.errors import Paused
from longtown.store.database import Database
from longtown.store.runs import StoredRun
from longtown.store.spending import balance
from longtown.store.studies import account_of, get_study, studies_of


class SharedBudgetSpent(BudgetSpent):
    """As opposed to one run's own cap, it stops every run that shares the budget."""


class OwnBudgetSpent(Paused):
    """One run of a study has reached the cap in its own config, which --budget does not raise."""


@dataclass(frozen=True)
class SharedBudget:
    """`account` is a key in the record of spending. A limit of None is no limit."""

    usd: float | None
    account: str
    called: str = "budget"

    def left(self, db: Database) -> float:
        return math.inf if self.usd is None else self.usd - balance(db, self.account).spent_usd

    def gate(self, db: Database, leases: Leases) -> BudgetGate | None:
        if self.usd is None:
            return None
        return BudgetGate(leases, self.account, partial(self.left, db))

    def check(self, db: Database) -> None:
        if self.usd is not None and (spent := balance(db, self.account).spent_usd) >= self.usd:
            raise SharedBudgetSpent(
                f"The {self.called} of ${self.usd:g} is spent (${spent:.4f} so far)."
            )


def study_budget(study: str, usd: float | None) -> SharedBudget:
    return SharedBudget(usd, account_of(study), "study's budget")


def budget_over(db: Database, run: StoredRun) -> SharedBudget | None:
    """The budget in force for the run's study, which also pays for what is done to it by hand."""
    for study in studies_of(db, run):
        if (usd := (get_study(db, study).get("spec") or {}).get("budget")) is not None:
            return study_budget(study, usd)
    return None


def add_resume_hint(pause: Paused, kept: str = "Nothing is lost") -> Paused:
    """For a command that is repeated to go on: the pause, what was `kept`, and what to do."""
    way = "repeat this command"
    if isinstance(pause, BudgetSpent):
        way = f"{way} with a higher --budget"
    elif isinstance(pause, OwnBudgetSpent):
        way = f"raise each run's own budget in the file, and {way}"
    return Paused(f"{str(pause).removesuffix('.')}. {kept}: {way}.")
