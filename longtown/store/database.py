"""Opening a database: SQLite by its path, or PostgreSQL by its URL."""

import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self

from sqlalchemy import URL, Connection, Engine, create_engine, event, make_url
from sqlalchemy.exc import (
    ArgumentError,
    DBAPIError,
    InterfaceError,
    InternalError,
    OperationalError,
)

from longtown.errors import BadInput, Paused, require_extra
from longtown.store import schema
from longtown.store.listing import DEFAULT_PATH, or_default
from longtown.store.listing import Location as Location

BUSY_SECONDS = 60


class StorageDown(Paused):
    """The database is full, locked or out of reach. What was committed is safe."""


class Database:
    """Use it as a context manager. `location` defaults to $LONGTOWN_DB, else longtown.db."""

    def __init__(self, location: Location = None, *, create: bool = False) -> None:
        self.location = or_default(location)
        url = _url_of(self.location)
        self.path = Path(url.database or "") if url.get_backend_name() == "sqlite" else None
        self.label = label_of(location)
        if self.path and not self.path.is_file():
            _check_creatable(self.path, self.label, create)
        self.engine = _sqlite(url) if self.path else _postgres(url)
        try:
            self._prepare()
        except BaseException:
            self.close()
            raise

    @property
    def full_location(self) -> str:
        """It names this database from any folder."""
        return str(self.path or self.location)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.engine.dispose()

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        with self._faults_as_pauses(), self.engine.connect() as connection:
            yield connection

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        """One transaction."""
        with self._faults_as_pauses(), self.engine.begin() as connection:
            if self.path:
                # Without it, a writer that has read first fails at once instead of waiting.
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            yield connection

    def let_readers_in(self) -> None:
        """A SQLite backup may have lost WAL mode, without which any reader fails a commit."""
        if self.path:
            with self.reading() as connection:
                _use_wal(connection)

    def down(self, error: BaseException) -> StorageDown:
        return StorageDown(f"The database {self.label} failed: {_cause(error)}.")

    @contextmanager
    def _faults_as_pauses(self) -> Iterator[None]:
        try:
            yield
        except (OperationalError, InterfaceError, InternalError) as error:
            raise self.down(error) from error
        except DBAPIError as error:
            if type(error.orig) is not sqlite3.DatabaseError:
                raise
            raise BadInput(f"{self.label} is damaged: {_cause(error)}. Restore a copy.") from error

    def _prepare(self) -> None:
        try:
            with self.engine.connect() as connection:
                if schema.is_current(connection, self.label):
                    return
                if self.path:
                    _use_wal(connection)
        except DBAPIError as error:
            fix = "Pass another --db." if self.path else "Is the server up, and the URL right?"
            raise BadInput(
                f"Cannot open {self.label} as a Longtown database: {_cause(error)}. {fix}"
            ) from None
        with self.writing() as connection:
            if self.path:
                schema.keep_old_format(connection, self.path)
            schema.bring_up_to_date(connection)


class NoDatabase(BadInput):
    """The SQLite file does not exist yet."""


def _check_creatable(path: Path, label: str, create: bool) -> None:
    if path.exists():
        raise BadInput(f"{label} is not a file. Pass a file, such as {label}/{DEFAULT_PATH}.")
    if not create:
        raise NoDatabase(f"There is no database at {label}. Start one with `longtown run`.")
    if not path.parent.is_dir():
        raise BadInput(f"Cannot create {label}: the folder {path.parent} does not exist.")


def _url_of(location: str) -> URL:
    try:
        url = make_url(location) if "://" in location else URL.create("sqlite", database=location)
    except (ArgumentError, ValueError):
        raise BadInput(
            "The database URL cannot be read. Write it as postgresql://USER:PASSWORD@HOST:PORT/NAME."
        ) from None
    backend = url.get_backend_name()
    if backend == "sqlite":
        return URL.create("sqlite", database=str(Path(url.database or "").expanduser().resolve()))
    if backend in ("postgresql", "postgres"):
        return url.set(drivername="postgresql+psycopg")
    raise BadInput(f"'{backend}' databases are not supported. Use a file or a postgresql:// URL.")


def label_of(location: Location) -> str:
    """A database's name that is safe to show: it never holds a password."""
    url = _url_of(or_default(location))
    if url.get_backend_name() == "sqlite":
        return or_default(location)
    shown = URL.create("postgresql", url.username, None, url.host, url.port, url.database)
    return shown.render_as_string()


def _sqlite(url: URL) -> Engine:
    engine = create_engine(
        url, connect_args={"timeout": BUSY_SECONDS, "isolation_level": None}, max_overflow=-1
    )

    @event.listens_for(engine, "connect")
    def configure(connection: Any, _: Any) -> None:
        # For a new file. With 4 KB, a long view or list of memories spills into a page of its own.
        connection.execute("PRAGMA page_size = 8192")
        # In WAL mode this survives any crash of ours; a power cut may cost the last commits.
        connection.execute("PRAGMA synchronous = NORMAL")
        # Each checkpoint waits for the disk twice, so let 32 MB gather instead of 8.
        connection.execute("PRAGMA wal_autocheckpoint = 4000")

    return engine


def _use_wal(connection: Connection) -> None:
    # This one statement does not wait for a lock, and several first users may race to it.
    for attempts_left in range(50, -1, -1):
        try:
            connection.exec_driver_sql("PRAGMA journal_mode = WAL")
        except OperationalError as error:
            if not attempts_left or "locked" not in str(error):
                raise
            time.sleep(0.1)
        else:
            return


def _postgres(url: URL) -> Engine:
    require_extra("postgres", "psycopg")
    return create_engine(
        url, pool_pre_ping=True, connect_args={"connect_timeout": 10}, max_overflow=-1
    )


def _cause(error: BaseException) -> str:
    lines = str(getattr(error, "orig", None) or error).strip().splitlines()
    return lines[0].rstrip(".") if lines else type(error).__name__
