"""The table through which a world and the players of its outside seats talk.

A player may start a process for each move, and importing SQLAlchemy would be most of its work. So
this speaks to the driver, and opens a `Database` only for a server or to explain what is wrong.
"""

import sqlite3
import zlib
from collections.abc import Callable
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from typing import Any, NamedTuple, Self

import orjson

from longtown.errors import Paused
from longtown.store.file_locks import is_locked, lock_path, try_lock
from longtown.store.listing import SCHEMA_VERSION, VERSION_TABLE, Location, or_default

_BUSY_SECONDS = 60


class SeatRow(NamedTuple):
    turn: str  # The id of the latest turn.
    answered: bool
    results: str | None  # Of the player's last move, as JSON.
    shown: str | None  # What the player has been shown, as JSON.


class RunRow(NamedTuple):
    status: str
    reason: str | None
    tick: int
    outcome: str | None


class OpenTurns:
    """One run's rows. Use it as a context manager. Each statement commits by itself."""

    def __init__(self, location: Location, run: str) -> None:
        self._exits = ExitStack()
        self._path: Path | None = None
        self._faults: tuple[type[Exception], ...] = (sqlite3.OperationalError,)
        self._location = location
        if not self._open_file(Path(or_default(location)).expanduser().resolve(), run):
            self._open_database(run)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._exits.close()

    # The world's side.

    def post(self, agent: str, turn: str, prompt: object) -> None:
        """A resumed run posts its turn again, and a move that was made meanwhile stands."""
        self._execute(
            "INSERT INTO open_turns (run, agent, turn, prompt) VALUES (?, ?, ?, ?) "
            "ON CONFLICT (run, agent) DO UPDATE "
            "SET turn = excluded.turn, prompt = excluded.prompt, move = NULL "
            "WHERE open_turns.turn <> excluded.turn",
            *(self._run, agent, turn, _json(prompt)),
        )

    def move(self, agent: str) -> Any:
        return _loaded(self._one("SELECT move FROM open_turns" + _SEAT, self._run, agent))

    def report(self, agent: str, turn: str, results: object) -> None:
        sql = f"UPDATE open_turns SET results = ?{_SEAT} AND turn = ? AND results IS NULL"
        self._execute(sql, _json(results), self._run, agent, turn)

    # The player's side.

    def seat(self, agent: str) -> SeatRow | None:
        sql = "SELECT turn, move IS NOT NULL, results, shown FROM open_turns" + _SEAT
        return next((SeatRow(*row) for row in self._execute(sql, self._run, agent)), None)

    def prompt(self, agent: str) -> Any:
        return _loaded(self._one("SELECT prompt FROM open_turns" + _SEAT, self._run, agent))

    def answer(self, agent: str, turn: str, move: object) -> bool:
        """False if that turn is no longer open."""
        sql = f"UPDATE open_turns SET move = ?, results = NULL{_SEAT} AND turn = ? AND move IS NULL"
        return bool(self._execute(f"{sql} RETURNING turn", _json(move), self._run, agent, turn))

    def note_shown(self, agent: str, shown: object) -> None:
        self._execute("UPDATE open_turns SET shown = ?" + _SEAT, _json(shown), self._run, agent)

    def claim(self, agent: str) -> bool:
        """Be the seat's one player, until this is closed or the process dies."""
        seat = zlib.crc32(agent.encode())
        if self._path is None:
            return bool(self._one("SELECT pg_try_advisory_lock(?)", -(self._run << 32 | seat)))
        release = try_lock(lock_path(self._path, f"{self._run}-{seat:08x}"))
        if release:
            self._exits.callback(release)
        return release is not None

    def run(self) -> RunRow | None:
        rows = self._execute(
            "SELECT status, reason, tick, outcome FROM runs WHERE id = ?", self._run
        )
        return next((RunRow(*row) for row in rows), None)

    def has_writer(self) -> bool:
        return self._has_writer()

    def config(self) -> Any:
        return _loaded(self._one("SELECT config FROM runs WHERE id = ?", self._run))

    def models(self) -> dict[str, str]:
        """Who plays each agent, as of the last commit."""
        sql = "SELECT agent, model FROM seats WHERE run = ? ORDER BY tick"
        return dict(self._execute(sql, self._run))

    def agent(self, id: str) -> Any:
        """The agent's entity, as of the last commit."""
        sql = (
            "SELECT data FROM entities WHERE run = ? AND kind = 'agent' AND id = ? "
            "ORDER BY tick DESC, seq DESC LIMIT 1"
        )
        return _loaded(self._one(sql, self._run, id))

    def awaited(self) -> list[str]:
        rows = self._execute("SELECT agent FROM open_turns WHERE run = ?", self._run)
        return [agent for (agent,) in rows]

    def _open_file(self, path: Path, run: str) -> bool:
        with suppress(sqlite3.Error, ValueError, OSError), ExitStack() as exits:
            connection = sqlite3.connect(
                f"{path.as_uri()}?mode=rw",
                uri=True,
                timeout=_BUSY_SECONDS,
                isolation_level=None,
                check_same_thread=False,
            )
            exits.enter_context(closing(connection))
            connection.execute("PRAGMA synchronous = NORMAL")
            sql = f"SELECT id FROM runs, {VERSION_TABLE} WHERE name = ? AND version_num = ?"
            if found := connection.execute(sql, (run, SCHEMA_VERSION)).fetchall():
                self._connection: Any = connection
                self._run: int = found[0][0]
                self._path, self._exits = path, exits.pop_all()
                self._has_writer: Callable[[], bool] = lambda: is_locked(lock_path(path, self._run))
                return True
        return False

    def _open_database(self, run: str) -> None:
        from longtown.store.claims import is_claimed
        from longtown.store.database import Database
        from longtown.store.runs import get_run

        with ExitStack() as exits:
            db = exits.enter_context(Database(self._location))
            self._run, self._path = get_run(db, run).id, db.path
            handle = db.engine.raw_connection()
            self._connection = handle.driver_connection
            handle.detach()  # Closing it then lets go of PostgreSQL's lock.
            exits.callback(handle.close)
            driver: Any = db.engine.dialect.loaded_dbapi
            self._faults = (driver.OperationalError, driver.InterfaceError, driver.InternalError)
            if db.path is None:
                self._connection.autocommit = True
            self._has_writer = lambda: is_claimed(db, self._run)
            self._exits = exits.pop_all()

    def _one(self, sql: str, *values: object) -> Any:
        return next((row[0] for row in self._execute(sql, *values)), None)

    def _execute(self, sql: str, *values: object) -> list[Any]:
        try:
            cursor = self._connection.execute(sql if self._path else sql.replace("?", "%s"), values)
            return list(cursor) if cursor.description else []
        except self._faults as error:
            cause = str(error).strip().partition("\n")[0].rstrip(".")
            raise Paused(f"The database failed: {cause}.") from error


_SEAT = " WHERE run = ? AND agent = ?"


def _json(value: object) -> str:
    return orjson.dumps(value).decode()


def _loaded(text: str | None) -> Any:
    return None if text is None else orjson.loads(text)
