"""What a family of runs has cost."""

from sqlalchemy import func, select

from longtown.store import tables
from longtown.store.database import Database
from longtown.store.runs import StoredRun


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
