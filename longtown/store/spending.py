"""What a family of forks has cost."""

from sqlalchemy import func, select

from longtown.store import tables
from longtown.store.database import Database
from longtown.store.runs import StoredRun


def spent_under(db: Database, parent: StoredRun, prefix: str) -> float:
    """The dollars spent by the parent's forks whose names start with `prefix`."""
    runs = tables.runs.c
    query = select(func.sum(runs.spent_usd)).where(
        runs.parent_uid == parent.uid, runs.name.startswith(prefix, autoescape=True)
    )
    with db.reading() as connection:
        return float(connection.scalar(query) or 0.0)
