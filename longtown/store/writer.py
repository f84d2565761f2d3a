"""Writing a run: each paid reply as it arrives, and whole ticks in one transaction.

This is the hot path, so it hands rows straight to the driver.
"""

import sqlite3
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from typing import Any, Self

import orjson

from longtown.errors import BadInput, LongtownError
from longtown.store import spending, tables
from longtown.store.claims import Claim
from longtown.store.database import BUSY_SECONDS, Database, StorageDown
from longtown.store.records import DISCARDED, InputRecord, TickRecord
from longtown.store.rows import Numbering, RowMaker
from longtown.store.runs import StoredRun, get_run, insert_run
from longtown.store.setups import Sources, insert_setup
from longtown.world.state import Change


def create_run(
    db: Database,
    first: TickRecord,
    inputs: Sequence[InputRecord],
    snapshot: Iterable[Change],
    sources: Sources,
    **columns: Any,
) -> StoredRun:
    """Store a new run with its initial state. The inputs are on its account already."""
    with db.writing() as connection:
        id = insert_run(
            db,
            connection,
            **columns,
            status="new",
            alive=first.alive,
            initial_hash=first.state_hash,
            state_hash=first.state_hash,
            model_calls=_kept_calls(inputs),
        )
        setup = {name: columns[name] for name in ("config", "rules_version")}
        insert_setup(connection, sources, run=id, id=1, tick=0, **setup)
        maker = RowMaker(id, columns["ticks_per_day"], Numbering())
        maker.add_tick(first, inputs, snapshot)
        for table, rows in maker.take().items():
            if rows:
                connection.exec_driver_sql(_insert(table, "?" if db.path else "%s"), rows)
    return get_run(db, columns["name"])


class RunWriter:
    """Holds a run's claim until it is closed. After a failed write, it only fails.

    Ticks wait in memory, and go into the next transaction whatever that is for.
    """

    def __init__(self, db: Database, run: StoredRun) -> None:
        self._db = db
        self._id = run.id
        self._mark = "?" if db.path else "%s"
        self._broken: StorageDown | None = None
        self._rows_at_fault = False
        self._ticks: list[TickRecord] = []
        self._inputs: list[InputRecord] = []
        self._account = run.account or 0
        driver: Any = db.engine.dialect.loaded_dbapi
        # PostgreSQL gives the last when it has turned read-only, as after a failover.
        self._faults = (driver.OperationalError, driver.InterfaceError, driver.InternalError)
        db.let_readers_in()
        claim = Claim.take(db, run.id)
        if claim is None:
            raise BadInput(f"'{run.name}' is being advanced by another process. Stop that first.")
        self._claim, self._connection = claim, claim.connection
        self._cursor = self._connection.cursor()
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
        self._claim.release()

    def store_input(self, record: InputRecord) -> None:
        with self._all_or_broken():
            if record.key.purpose != DISCARDED:
                self._maker.add_input(record)
            self._inputs.append(record)
        with self._transaction():
            self._write_waiting()

    def store_probes(self, records: Sequence[InputRecord]) -> None:
        """Those that were made, and put on its account, before the run was stored."""
        with self._transaction():
            for record in records:
                self._maker.add_input(record)
            self._update("model_calls = model_calls + ?", _kept_calls(records))
            self._write_waiting()

    def add_tick(
        self, record: TickRecord, inputs: Sequence[InputRecord], snapshot: Iterable[Change] | None
    ) -> None:
        with self._all_or_broken():
            self._maker.add_tick(record, inputs, snapshot)
            self._ticks.append(record)
            self._inputs += inputs

    def commit(self) -> list[tuple[str, str]]:
        """Call it after adding a tick. Returns the operator's messages for the next one."""
        next_tick = self._ticks[-1].tick + 1
        with self._transaction():
            self._write_waiting()
            self._execute(
                "UPDATE messages SET tick = ? WHERE run = ? AND tick IS NULL", next_tick, self._id
            )
            due = "SELECT agent, text FROM messages WHERE run = ? AND tick = ? ORDER BY id"
            return list(self._execute(due, self._id, next_tick))

    def set(self, **columns: Any) -> None:
        if "config" in columns:
            columns["config"] = orjson.dumps(columns["config"]).decode()
        with self._transaction():
            self._write_waiting()
            self._update(", ".join(f"{name} = ?" for name in columns), *columns.values())

    def stop(self, **columns: Any) -> None:
        """The last `set`. It also works if what failed was a row, and not the database."""
        if self._rows_at_fault:
            self._broken, self._ticks, self._inputs = None, [], []
            self._maker.take()
        try:
            self.set(**columns)
        finally:
            self._broken = self._broken or StorageDown("The run has stopped.")

    def _take_over(self, run: StoredRun) -> None:
        with self._transaction():
            claimed = self._execute(
                "UPDATE runs SET generation = generation + 1 WHERE id = ? RETURNING generation",
                run.id,
            ).fetchall()
            if not claimed:
                raise BadInput(f"'{run.name}' has been removed.")
            self._generation = claimed[0][0]
            last = Numbering(
                inputs=self._last_seq("inputs"),
                model_calls=self._last_seq("model_calls"),
                tools=dict(
                    self._execute("SELECT name, id FROM tools WHERE run = ?", run.id).fetchall()
                ),
            )
        self._maker = RowMaker(run.id, run.ticks_per_day, last)

    def _last_seq(self, table: str) -> int:
        found = self._execute(f"SELECT max(seq) FROM {table} WHERE run = ?", self._id)
        return int(found.fetchone()[0] or 0)

    def _write_waiting(self) -> None:
        ticks, self._ticks = self._ticks, []
        inputs, self._inputs = self._inputs, []
        self._update("model_calls = model_calls + ?", _kept_calls(inputs))
        if ticks:
            last, actions = ticks[-1], sum(len(each.actions) for each in ticks)
            self._update(
                "tick = ?, state_hash = ?, alive = ?, actions = actions + ?",
                *(last.tick, last.state_hash, last.alive, actions),
            )
        for table, rows in self._maker.take().items():
            if rows:
                self._cursor.executemany(_insert(table, self._mark), rows)
        # Last, since other runs wait for a shared account's row from here to the commit.
        spending.append(self._execute, self._account, inputs)

    def _update(self, assignments: str, *values: Any) -> None:
        self._execute(
            f"UPDATE runs SET {assignments} WHERE id = ? AND generation = ?",
            *(*values, self._id, self._generation),
        )
        if self._cursor.rowcount != 1:
            raise LongtownError("Another process has taken over this run, or removed it.")

    def _execute(self, sql: str, *values: Any) -> Any:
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
        with self._all_or_broken():
            try:
                if self._db.path:
                    self._begin_in_sqlite()
                yield
                self._connection.commit()
            except BaseException:
                with suppress(*self._faults):
                    self._connection.rollback()
                raise

    @contextmanager
    def _all_or_broken(self) -> Iterator[None]:
        """Later rows would rest on those that a failure loses, so nothing may follow it."""
        if self._broken:
            raise self._broken
        try:
            yield
        except BaseException as error:
            self._broken = self._db.down(error)
            if isinstance(error, self._faults):
                raise self._broken from error
            self._rows_at_fault = True
            raise


def _kept_calls(inputs: Sequence[InputRecord]) -> int:
    return sum(bool(r.answer.call) and not r.reused and r.key.purpose != DISCARDED for r in inputs)


@cache
def _insert(table: str, mark: str) -> str:
    columns = [f'"{column.name}"' for column in tables.metadata.tables[table].columns]
    return f"INSERT INTO {table} ({', '.join(columns)}) VALUES ({', '.join([mark] * len(columns))})"
