"""Sums over stored rows: a run's by model, and what a family of runs has cost."""

from collections import Counter

import orjson
from sqlalchemy import case, func, select

from longtown.store import tables
from longtown.store.database import Database
from longtown.store.reads import Row
from longtown.store.runs import StoredRun


def bills_by_model(db: Database, run: StoredRun) -> list[Row]:
    """The calls that this run made itself. The cost is None if any call's price is unknown."""
    c = tables.model_calls.c
    tokens = ("prompt_tokens", "cached_tokens", "completion_tokens")
    query = (
        select(
            c.model,
            func.count().label("calls"),
            *(func.sum(c[name]).label(name) for name in tokens),
            case((func.count(c.cost_usd) == func.count(), func.sum(c.cost_usd))).label("cost_usd"),
        )
        .where(c.run == run.id, ~c.reused)
        .group_by(c.model)
        .order_by(c.model)
    )
    with db.reading() as connection:
        rows = connection.execute(query).mappings()
        return [{**row, **{name: int(row[name]) for name in tokens}} for row in rows]


def troubles_by_model(db: Database, run: StoredRun) -> dict[str, Counter[str]]:
    c = tables.decisions.c
    query = select(c.model, c.troubles).where(c.run == run.id, c.troubles.is_not(None))
    troubles: dict[str, Counter[str]] = {}
    with db.reading() as connection:
        for model, words in connection.execute(query):
            troubles.setdefault(model, Counter()).update(orjson.loads(words))
    return troubles


def spent_under(db: Database, parent: StoredRun | None, prefix: str) -> float:
    """The dollars spent by runs whose names start with `prefix`: given a parent, by its forks."""
    runs = tables.runs.c
    # Not LIKE, which ignores letter case on SQLite alone.
    named = func.substr(runs.name, 1, len(prefix)) == prefix
    query = select(func.sum(runs.spent_usd)).where(named)
    if parent:
        query = query.where(runs.parent_uid == parent.uid)
    with db.reading() as connection:
        return float(connection.scalar(query) or 0.0)
