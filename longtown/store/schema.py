"""Recognising a database as ours, and bringing its schema up to date."""

import logging
import re
import sqlite3
from contextlib import closing
from pathlib import Path

from sqlalchemy import Connection, inspect, text

from longtown.errors import BadInput
from longtown.store import tables
from longtown.store.listing import SCHEMA_VERSION, VERSION_TABLE
from longtown.store.views import replace_views

log = logging.getLogger("longtown")
_MIGRATING = 0x4C54  # The key of PostgreSQL's lock, so that two first users do not both migrate.


def is_current(connection: Connection, label: str) -> bool:
    """Whether no migration is needed. Refuses what is not ours, having changed nothing."""
    names = inspect(connection).get_table_names()
    if not names:
        return False
    if VERSION_TABLE not in names:
        raise BadInput(
            f"{label} is not a Longtown database: it has other tables, such as '{names[0]}'. "
            "It was left untouched. Pass another --db."
        )
    version = connection.scalar(text(f"SELECT version_num FROM {VERSION_TABLE}"))
    if str(version) > SCHEMA_VERSION:
        raise BadInput(
            f"{label} was written by a newer Longtown (format {version}; this one reads up to "
            f"{SCHEMA_VERSION}). It was left untouched. Upgrade Longtown to open it."
        )
    return bool(version == SCHEMA_VERSION)


def keep_old_format(connection: Connection, path: Path) -> None:
    """Copy a SQLite file before it is migrated: only its own release may replay its runs."""
    if VERSION_TABLE not in inspect(connection).get_table_names():
        return
    version = connection.scalar(text(f"SELECT version_num FROM {VERSION_TABLE}"))
    copy = path.with_name(f"{path.name}.format-{version}")
    if not re.fullmatch(r"\d+", version) or version == SCHEMA_VERSION or copy.exists():
        return
    try:
        with closing(sqlite3.connect(path)) as old, closing(sqlite3.connect(copy)) as kept:
            old.backup(kept)
    except sqlite3.Error as error:
        copy.unlink(missing_ok=True)
        raise BadInput(f"Cannot keep a copy of {path} before upgrading it: {error}.") from None
    log.warning("Upgrading %s. The release that wrote it can still open %s.", path.name, copy.name)


def bring_up_to_date(connection: Connection) -> None:
    if connection.dialect.name == "postgresql":
        connection.execute(text(f"SELECT pg_advisory_xact_lock({_MIGRATING})"))
    if inspect(connection).has_table(VERSION_TABLE):
        migrate(connection)
    else:
        # The migrations build the same tables, but alembic takes a third of a second to load.
        tables.metadata.create_all(connection, checkfirst=False)
        connection.execute(text(f"CREATE TABLE {VERSION_TABLE} (version_num TEXT PRIMARY KEY)"))
        connection.execute(text(f"INSERT INTO {VERSION_TABLE} VALUES ('{SCHEMA_VERSION}')"))
    replace_views(connection)


def migrate(connection: Connection, to: str = "head") -> None:
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    folder = Path(__file__).parent / "migrations"
    config.set_main_option("script_location", str(folder).replace("%", "%%"))
    command.upgrade(config, to)
