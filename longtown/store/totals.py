"""Sums over stored rows: a run's troubles by model."""

from collections import Counter

import orjson
from sqlalchemy import select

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
