"""What stage 3 may cost, judged by what the same stretch of the run cost."""

from collections.abc import Sequence
from dataclasses import dataclass

from longtown.lab.blame.records.history import History


@dataclass(frozen=True)
class Cost:
    """`usd` is None where a price is unknown."""

    forks: int
    model_calls: int
    usd: float | None

    def describe(self) -> str:
        if not self.model_calls:
            return f"up to {self.forks} forks with no model calls, so it is free"
        price = "at an unknown price" if self.usd is None else f"about ${self.usd:,.2f}"
        return f"up to {self.forks} forks and about {self.model_calls:,} model calls, {price}"


def estimate_cost(history: History, first_ticks: Sequence[int], deadline: int) -> Cost:
    """For one fork from each of these ticks, if none of them stops early."""
    calls = _priced_calls(history)
    recorded_until = min(deadline, history.run.tick)
    count, usd = 0.0, 0.0
    for first in first_ticks:
        prices = [price for tick, price in calls if first <= tick <= recorded_until]
        scale = (deadline - first + 1) / (recorded_until - first + 1)
        count += scale * len(prices)
        usd += scale * sum(price or 0.0 for price in prices)
    unknown = any(price is None for _, price in calls)
    return Cost(len(first_ticks), round(count), None if unknown else usd)


def _priced_calls(history: History) -> list[tuple[int, float | None]]:
    """A reply that a fork took from its parent is stored as free, but is not free to ask again."""
    rows = history.rows("model_calls", columns=("tick", "cost_usd", "reused"))
    paid = [row["cost_usd"] for row in rows if not row["reused"] and row["tick"]]
    usual = None if not paid or None in paid else sum(paid) / len(paid)
    return [
        (row["tick"], usual if row["reused"] else row["cost_usd"]) for row in rows if row["tick"]
    ]
