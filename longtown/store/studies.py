"""Studies, and the runs that belong to them."""

from dataclasses import dataclass
from typing import Any

import orjson
from sqlalchemy import Connection, delete, func, insert, select, update
from sqlalchemy.dialects import postgresql, sqlite

from longtown.errors import BadInput, did_you_mean
from longtown.store import tables
from longtown.store.database import Database
from longtown.store.runs import StoredRun, all_runs
from longtown.store.spending import close_account


@dataclass(frozen=True)
class Member:
    run: StoredRun
    condition: str
    seed: int | None
    feed_seed: int | None
    repeat: int


def save_study(db: Database, name: str, record: dict[str, Any]) -> None:
    with db.writing() as connection:
        _ensure_study(db, connection, name)
        spec = orjson.dumps(record).decode()
        connection.execute(update(tables.studies).filter_by(name=name).values(spec=spec))


def find_study(db: Database, name: str) -> dict[str, Any] | None:
    """What was saved of a study's design. It is empty for one made only of imports."""
    if not name.isprintable():
        return None
    with db.reading() as connection:
        spec = connection.scalar(select(tables.studies.c.spec).filter_by(name=name))
    return None if spec is None else dict(orjson.loads(spec))


def get_study(db: Database, name: str) -> dict[str, Any]:
    record = find_study(db, name)
    if record is None:
        known = study_names(db)
        listed = f" It has: {', '.join(known)}." if known else " Run one with `longtown study`."
        hint = did_you_mean(name, known) or listed
        raise BadInput(f"There is no study {name[:200]!r} in {db.label}.{hint}")
    return record


def study_names(db: Database) -> list[str]:
    with db.reading() as connection:
        return sorted(connection.scalars(select(tables.studies.c.name)))


def account_of(study: str) -> str:
    """Its key in the record of spending."""
    return f"study {study}"


def delete_study(db: Database, name: str) -> None:
    """Its runs stay. A new study of the same name starts with nothing spent."""
    close_account(db, account_of(name))
    with db.writing() as connection:
        connection.execute(delete(tables.study_runs).filter_by(study=name))
        connection.execute(delete(tables.studies).filter_by(name=name))


def add_member(
    db: Database,
    study: str,
    run: StoredRun,
    condition: str,
    seed: int | None,
    feed_seed: int | None = None,
    repeat: int = 1,
) -> None:
    """Put a run into a study, which is made if it is new."""
    key = {"study": study, "run": run.id}
    place = {"condition": condition, "seed": seed, "feed_seed": feed_seed, "repeat": repeat}
    with db.writing() as connection:
        _ensure_study(db, connection, study)
        connection.execute(delete(tables.study_runs).filter_by(**key))
        connection.execute(insert(tables.study_runs).values(key | place))


def members(db: Database, study: str) -> list[Member]:
    """A study's runs, oldest first. Raises `BadInput` if there is no such study."""
    get_study(db, study)
    with db.reading() as connection:
        rows = connection.execute(select(tables.study_runs).filter_by(study=study)).all()
    places = {row.run: (row.condition, row.seed, row.feed_seed, row.repeat) for row in rows}
    return [Member(run, *places[run.id]) for run in all_runs(db) if run.id in places]


def spent_by_seed(db: Database, study: str) -> dict[int, float]:
    """The dollars that its runs have paid so far, for the calls whose price is known."""
    runs, places, accounts = tables.runs.c, tables.study_runs.c, tables.accounts.c
    query = (
        select(places.seed, func.sum(accounts.spent_usd))
        .where(runs.id == places.run, accounts.id == runs.account, places.study == study)
        .group_by(places.seed)
    )
    with db.reading() as connection:
        return {seed: spent or 0.0 for seed, spent in connection.execute(query)}


def studies_of(db: Database, run: StoredRun) -> list[str]:
    with db.reading() as connection:
        query = select(tables.study_runs.c.study).filter_by(run=run.id)
        return sorted(connection.scalars(query))


def conditions_of(db: Database, run: StoredRun) -> list[str]:
    """Its condition in each study that it belongs to."""
    with db.reading() as connection:
        query = select(tables.study_runs.c.condition).filter_by(run=run.id)
        return sorted(connection.scalars(query))


def _ensure_study(db: Database, connection: Connection, name: str) -> None:
    add = sqlite.insert(tables.studies) if db.path else postgresql.insert(tables.studies)
    connection.execute(add.values(name=name, spec="{}").on_conflict_do_nothing())
