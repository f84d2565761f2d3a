"""Writing a run: each reply as it arrives, each tick in one transaction.

This is the hot path, so it hands rows straight to the driver.
"""

import sqlite3
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from typing import Any, Self, cast

import orjson

from longtown.errors import BadInput, LongtownError
from longtown.store import tables
from longtown.store.claims import try_claim
from longtown.store.database import BUSY_SECONDS, Database, StorageDown
from longtown.store.pieces import Cutter
from longtown.store.records import InputRecord, TickRecord
from longtown.store.rows import RowMaker, Rows
from longtown.store.runs import StoredRun, get_run, insert_run
from longtown.world.state import Change


def create_run(
    db: Database,
    first: TickRecord,
    inputs: Sequence[InputRecord],
    snapshot: Iterable[Change],
    **columns: Any,
) -> StoredRun:
    """Store a new run with its initial state."""
    calls, unpriced, spent = _bill(inputs)
    with db.writing() as connection:
        id = insert_run(
            db,
            connection,
            **columns,
            status="new",
            alive=first.alive,
            initial_hash=first.state_hash,
            state_hash=first.state_hash,
            model_calls=calls,
            unpriced_calls=unpriced,
            spent_usd=spent,
        )
        maker = RowMaker(id, columns["ticks_per_day"], Cutter(0, 1))
        for table, rows in maker.of_tick(first, inputs, snapshot).items():
            if rows:
                connection.exec_driver_sql(_insert(table, "?" if db.path else "%s"), rows)
    return get_run(db, columns["name"])


class RunWriter:
    """Holds a run's claim until it is closed. After a failed write, it only fails."""

    def __init__(self, db: Database, run: StoredRun) -> None:
        self._db = db
        self._id = run.id
        self._mark = "?" if db.path else "%s"
        self._broken: StorageDown | None = None
        driver: Any = db.engine.dialect.loaded_dbapi
        self._faults = (driver.OperationalError, driver.InterfaceError)
        # A connection of its own: it holds PostgreSQL's lock, and closing it lets go.
        self._handle = db.engine.raw_connection()
        self._connection = cast(Any, self._handle.driver_connection)
        self._handle.detach()
        self._cursor = self._connection.cursor()
        if db.path:
            self._cursor.execute("PRAGMA busy_timeout = 0")
        release = try_claim(db, run.id, self._cursor)
        if release is None:
            self._handle.close()
            raise BadInput(f"'{run.name}' is being advanced by another process. Stop that first.")
        self._release = release
        try:
            self._take_over(run)
        except BaseException:
            self.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        with suppress(*self._faults):
            self._handle.close()
        self._release()

    def store_input(self, record: InputRecord) -> None:
        with self._transaction():
            self._update("tick = tick", ())
            self._write(self._maker.of_inputs([record]))
            self._charge([record])

    def commit_tick(
        self, record: TickRecord, inputs: Sequence[InputRecord], snapshot: Iterable[Change] | None
    ) -> list[tuple[str, str]]:
        """Returns the operator's messages that this commit has fixed for the next tick."""
        rows = self._maker.of_tick(record, inputs, snapshot)
        with self._transaction():
            self._update(
                "tick = ?, state_hash = ?, alive = ?, actions = actions + ?",
                (record.tick, record.state_hash, record.alive, len(record.actions)),
            )
            self._write(rows)
            self._charge(inputs)
            return self._deliver_messages(record.tick + 1)

    def set(self, **columns: Any) -> None:
        if "config" in columns:
            columns["config"] = orjson.dumps(columns["config"]).decode()
        with self._transaction():
            self._update(", ".join(f"{name} = ?" for name in columns), tuple(columns.values()))

    def _deliver_messages(self, tick: int) -> list[tuple[str, str]]:
        due = self._execute(
            "SELECT agent, text, id FROM messages WHERE run = ? AND (tick IS NULL OR tick = ?) "
            "ORDER BY id",
            (self._id, tick),
        ).fetchall()
        for *_, id in due:
            self._execute(
                "UPDATE messages SET tick = ? WHERE run = ? AND id = ?", (tick, self._id, id)
            )
        return [(agent, text) for agent, text, _ in due]

    def _take_over(self, run: StoredRun) -> None:
        with self._transaction():
            claimed = self._execute(
                "UPDATE runs SET generation = generation + 1 WHERE id = ? "
                "RETURNING generation, tick",
                (run.id,),
            ).fetchall()
            if not claimed:
                raise BadInput(f"'{run.name}' has been removed.")
            self._generation, tick = claimed[0]
            last_piece = self._highest("id FROM pieces WHERE run = ?", run.id)
            last_seq = max(
                self._highest(f"seq FROM {table} WHERE run = ? AND tick > ?", run.id, tick)
                for table in ("inputs", "model_calls")
            )
        self._maker = RowMaker(run.id, run.ticks_per_day, Cutter(last_piece, run.agents), last_seq)

    def _highest(self, query: str, *values: Any) -> int:
        column, rest = query.split(" ", 1)
        return int(self._execute(f"SELECT max({column}) {rest}", values).fetchone()[0] or 0)

    def _update(self, assignments: str, values: tuple[Any, ...]) -> None:
        self._execute(
            f"UPDATE runs SET {assignments} WHERE id = ? AND generation = ?",
            (*values, self._id, self._generation),
        )
        if self._cursor.rowcount != 1:
            raise LongtownError("Another process has taken over this run, or removed it.")

    def _charge(self, inputs: Sequence[InputRecord]) -> None:
        bill = _bill(inputs)
        if bill[0]:
            self._execute(
                "UPDATE runs SET model_calls = model_calls + ?, "
                "unpriced_calls = unpriced_calls + ?, spent_usd = spent_usd + ? WHERE id = ?",
                (*bill, self._id),
            )

    def _write(self, rows: Rows) -> None:
        for table, batch in rows.items():
            if batch:
                self._cursor.executemany(_insert(table, self._mark), batch)

    def _execute(self, sql: str, values: tuple[Any, ...]) -> Any:
        return self._cursor.execute(sql.replace("?", self._mark), values)

    def _begin_in_sqlite(self) -> None:
        """SQLite's own wait naps for longer than another run's whole commit takes."""
        began = time.monotonic()
        while True:
            try:
                self._cursor.execute("BEGIN IMMEDIATE")
            except sqlite3.OperationalError as error:
                waited = time.monotonic() - began
                if not error.sqlite_errorname.startswith("SQLITE_BUSY") or waited > BUSY_SECONDS:
                    raise
                time.sleep(min(0.0001 + waited / 10, 0.02))
            else:
                return

    @contextmanager
    def _transaction(self) -> Iterator[None]:
        if self._broken:
            raise self._broken
        try:
            if self._db.path:
                self._begin_in_sqlite()
            yield
            self._connection.commit()
        except BaseException as error:
            with suppress(*self._faults):
                self._connection.rollback()
            if not isinstance(error, self._faults):
                raise
            # Pieces that it meant to store are already cited, so nothing may follow.
            self._broken = self._db.down(error)
            raise self._broken from error


def _bill(inputs: Sequence[InputRecord]) -> tuple[int, int, float]:
    costs = [r.answer.call.cost_usd for r in inputs if r.answer.call and not r.reused]
    return len(costs), costs.count(None), sum([cost or 0.0 for cost in costs], 0.0)


@cache
def _insert(table: str, mark: str) -> str:
    columns = [f'"{column.name}"' for column in tables.metadata.tables[table].columns]
    return f"INSERT INTO {table} ({', '.join(columns)}) VALUES ({', '.join([mark] * len(columns))})"
