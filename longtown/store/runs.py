"""The list of runs."""

import re
import uuid
from datetime import UTC, datetime
from typing import Any

import orjson
from sqlalchemy import Connection, Row, delete, insert, select, update
from sqlalchemy.exc import IntegrityError

from longtown.errors import BadInput, did_you_mean
from longtown.store import tables
from longtown.store.claims import is_claimed
from longtown.store.database import Database
from longtown.store.listing import StoredRun as StoredRun
from longtown.version import __version__

_NAME = re.compile(r"\w[\w .,=+@/:-]{0,199}")
_RUNS = (
    select(tables.runs, tables.accounts.c.unpriced_calls, tables.accounts.c.spent_usd)
    .outerjoin(tables.accounts, tables.accounts.c.id == tables.runs.c.account)
    .order_by(tables.runs.c.id)
)


def check_name_is_free(db: Database, name: str) -> None:
    if not _NAME.fullmatch(name) or ".." in name:
        raise BadInput(
            f"{name[:60]!r} cannot name a run. Start with a letter or digit, and use up to 200 "
            "letters, digits, spaces and . , _ - + = @ / :"
        )
    if find_run(db, name):
        raise _taken(db, name)


def free_name(db: Database, stem: str) -> str:
    """The first of `stem-1`, `stem-2`, … that no run has."""
    with db.reading() as connection:
        taken = set(connection.scalars(select(tables.runs.c.name)))
    return next(name for n in range(1, len(taken) + 2) if (name := f"{stem}-{n}") not in taken)


def timestamp() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


def insert_run(db: Database, connection: Connection, **columns: Any) -> int:
    """Add a row within the transaction that adds the run's first records. Returns its id."""
    values = {
        "uid": uuid.uuid4().hex,
        "version": __version__,
        "created": timestamp(),
        **dict.fromkeys(("generation", "tick", "actions"), 0),
        **_encoded(columns),
    }
    try:
        added = connection.execute(insert(tables.runs).values(values).returning(tables.runs.c.id))
    except IntegrityError:
        raise _taken(db, columns["name"]) from None
    return int(added.scalar_one())


def update_run(db: Database, run: StoredRun, **columns: Any) -> None:
    with db.writing() as connection:
        connection.execute(update(tables.runs).filter_by(id=run.id).values(_encoded(columns)))


def find_run(db: Database, name: str) -> StoredRun | None:
    return next(iter(_select(db, name=name)), None) if name.isprintable() else None


def get_run(db: Database, name: str) -> StoredRun:
    run = find_run(db, name)
    if run is None:
        hint = did_you_mean(name, [run.name for run in all_runs(db)])
        fix = hint or " `longtown ls` lists them."
        raise BadInput(f"There is no run {name[:200]!r} in {db.label}.{fix}")
    return run


def all_runs(db: Database) -> list[StoredRun]:
    return _select(db)


def parent_of(db: Database, run: StoredRun) -> StoredRun | None:
    """None if it is no fork, or if its parent is not in this database."""
    # Copies of a run share its uid, and may have gone their own ways since.
    copies = _select(db, uid=run.parent_uid) if run.parent_uid else []
    return max(copies, key=lambda copy: copy.name == run.parent, default=None)


def delete_run(db: Database, run: StoredRun) -> None:
    """What it cost stays in the record of spending."""
    with db.writing() as connection:
        connection.execute(delete(tables.runs).filter_by(id=run.id))
        for table in (*tables.RUN_TABLES, tables.study_runs, tables.open_turns, tables.replies):
            connection.execute(delete(table).filter_by(run=run.id))


def _select(db: Database, **equal: Any) -> list[StoredRun]:
    with db.reading() as connection:
        query = _RUNS.where(*(tables.runs.c[name] == value for name, value in equal.items()))
        rows = connection.execute(query).all()
    return [_decoded(db, row) for row in rows]


def _decoded(db: Database, row: Row[Any]) -> StoredRun:
    columns = row._asdict()
    columns["config"] = orjson.loads(row.config)
    if row.status == "running" and not is_claimed(db, row.id):
        # Its writer died, or has stopped since the row was read.
        with db.reading() as connection:
            again = connection.execute(_RUNS.where(tables.runs.c.id == row.id)).first()
        if again and again.status != "running":
            return _decoded(db, again)
        columns |= {"status": "interrupted", "reason": None}
    return StoredRun(**columns)


def _encoded(columns: dict[str, Any]) -> dict[str, Any]:
    if "config" not in columns:
        return columns
    # Keys keep their order: models are dealt to the cast in the order in which they are listed.
    return {**columns, "config": orjson.dumps(columns["config"]).decode()}


def _taken(db: Database, name: str) -> BadInput:
    return BadInput(
        f"There is already a run '{name}' in {db.label}, and a run is never overwritten. "
        "Choose another --name, resume it, or remove it with `longtown rm`."
    )
