"""What a stored run's model calls would cost if a fork made them again."""

from collections.abc import Sequence
from dataclasses import dataclass

from longtown.agents.prices import cost_of, price_of
from longtown.agents.settings import ModelSettings
from longtown.store.database import Database
from longtown.store.reads import read_rows
from longtown.store.runs import StoredRun


@dataclass(frozen=True)
class PricedCall:
    tick: int
    model: str
    prompt_tokens: int
    completion_tokens: int
    cost_usd: float | None
    model_calls: int = 1


def priced_calls(
    db: Database, run: StoredRun, ticks: tuple[int, int], models: Sequence[ModelSettings]
) -> list[PricedCall]:
    """A reply that a fork took from its parent is stored as free, but is not free to ask again.

    It is priced by its tokens, and so is one from before its model had a price.
    """
    prices = {model.name: price_of(model) for model in models}
    tokens = ("prompt_tokens", "completion_tokens", "cached_tokens")
    columns = ("tick", "model", "cost_usd", *tokens)
    return [
        PricedCall(
            row["tick"],
            row["model"],
            row["prompt_tokens"],
            row["completion_tokens"],
            row["cost_usd"] or cost_of(prices.get(row["model"]), *(row[name] for name in tokens)),
        )
        for row in read_rows(db, run, "model_calls", ticks=ticks, columns=columns)
    ]
