"""The order in which a study's runs start: whole seeds, and only those that the budget covers.

Dead worlds are cheap and end first, so a study cut off among part-run seeds would overcount them.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from statistics import mean

from longtown.engine.recorder import BudgetSpent
from longtown.errors import Paused
from longtown.experiments.study.design import Cell


class SeedQueue:
    def __init__(
        self,
        pending: Mapping[int, Sequence[Cell]],
        budget: float | None,
        spending: Callable[[], Mapping[int, float]],
        total: Callable[[], float],
    ) -> None:
        """`pending` has every seed, with what is left of it. `spending` gives dollars by seed."""
        self._pending = pending
        self._budget = budget
        self._spending = spending
        self._total = total
        self._unfinished = Counter({seed: len(cells) for seed, cells in pending.items()})
        self._running: Counter[int] = Counter()
        self.halt: Paused | None = None

    def __iter__(self) -> Iterator[Cell | None]:
        """None means that nothing may start until a run ends."""
        for seed, cells in self._pending.items():
            while cells and not self.halt and not self._affordable(seed):
                yield None
            for cell in cells:
                if self.halt:
                    return
                self._running[seed] += 1
                yield cell

    def ended(self, cell: Cell, finished: bool, halt: Paused | None) -> None:
        self._running[cell.seed] -= 1
        self._unfinished[cell.seed] -= finished
        self.halt = self.halt or halt

    def _affordable(self, seed: int) -> bool:
        if self._budget is None:
            return True
        spent = self._spending()
        under_way = list(+self._running)
        whole = [spent.get(each, 0.0) for each, left in self._unfinished.items() if not left]
        if not whole:
            # The first seed goes alone, to show what one costs.
            return not under_way
        price, left = mean(whole), self._budget - self._total()
        if sum(max(0.0, price - spent.get(each, 0.0)) for each in [*under_way, seed]) <= left:
            return True
        if not under_way and price > 0:
            self.halt = BudgetSpent(
                f"The ${max(left, 0):.4f} left of the study's budget of ${self._budget:g} does not "
                f"buy another whole seed, at about ${price:.4f}."
            )
        return not price
