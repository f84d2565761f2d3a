"""Which studies a run belongs to."""

from sqlalchemy import select

from longtown.store import tables
from longtown.store.database import Database
from longtown.store.runs import StoredRun


def studies_of(db: Database, run: StoredRun) -> list[str]:
    with db.reading() as connection:
        query = select(tables.study_runs.c.study).filter_by(run=run.id)
        return sorted(connection.scalars(query))
