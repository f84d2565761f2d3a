"""A budget that many runs share, and what a command says when it pauses."""

import math
from dataclasses import dataclass

from longtown.engine.recorder import BudgetSpent
from longtown.errors import Paused
from longtown.store.database import Database
from longtown.store.spending import balance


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

    def check(self, db: Database) -> None:
        if self.usd is not None and (spent := balance(db, self.account).spent_usd) >= self.usd:
            raise SharedBudgetSpent(
                f"The {self.called} of ${self.usd:g} is spent (${spent:.4f} so far)."
            )


def add_resume_hint(pause: Paused, kept: str = "Nothing is lost") -> Paused:
    """For a command that is repeated to go on: the pause, what was `kept`, and what to do."""
    way = "repeat this command"
    if isinstance(pause, BudgetSpent):
        way = f"{way} with a higher --budget"
    elif isinstance(pause, OwnBudgetSpent):
        way = f"raise each run's own budget in the file, and {way}"
    return Paused(f"{str(pause).removesuffix('.')}. {kept}: {way}.")
