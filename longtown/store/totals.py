"""Sums over stored rows: a run's troubles and turns by model."""

from collections import Counter

import orjson
from sqlalchemy import case, func, select

from longtown.store import tables
from longtown.store.database import Database
from longtown.store.runs import StoredRun


def troubles_by_model(db: Database, run: StoredRun) -> dict[str, Counter[str]]:
    c = tables.decisions.c
    query = select(c.model, c.troubles).where(c.run == run.id, c.troubles.is_not(None))
    troubles: dict[str, Counter[str]] = {}
    with db.reading() as connection:
        for model, words in connection.execute(query):
            troubles.setdefault(model, Counter()).update(orjson.loads(words))
    return troubles


def lost_by_model(db: Database, run: StoredRun) -> list[tuple[str, int, int]]:
    """Each model, its decisions in turns, and those that ended with no usable reply."""
    c = tables.decisions.c
    lost = func.sum(case((c.troubles.like('%"lost"%'), 1), else_=0))
    query = select(c.model, func.count(), lost).where(c.run == run.id, c.tick <= run.tick)
    with db.reading() as connection:
        rows = connection.execute(query.where(c.purpose == "turn").group_by(c.model))
        return [(model, decisions, int(lost)) for model, decisions, lost in rows]


def turns_by_tick(
    db: Database, run: StoredRun, model: str, last_tick: int
) -> list[tuple[int, int, int]]:
    """Each tick, the turns that a model's agents took in it, and those that began with no call."""
    c, actions = tables.decisions.c, tables.actions.c
    acted = c.id.in_(select(actions.decision).where(actions.run == run.id))
    query = (
        select(c.tick, func.count(), func.sum(case((acted, 0), else_=1)))
        .where(c.run == run.id, c.tick <= last_tick, c.model == model)
        .where(c.purpose == "turn", c.step == 0)
        .group_by(c.tick)
        .order_by(c.tick)
    )
    with db.reading() as connection:
        return [(tick, turns, int(idle)) for tick, turns, idle in connection.execute(query)]
