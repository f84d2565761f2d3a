"""Recognising a database as ours, and bringing its schema up to date."""

from pathlib import Path

from sqlalchemy import Connection, inspect, text

from longtown.errors import BadInput
from longtown.store.listing import SCHEMA_VERSION, VERSION_TABLE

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


def migrate(connection: Connection) -> None:
    from alembic import command
    from alembic.config import Config

    if connection.dialect.name == "postgresql":
        connection.execute(text(f"SELECT pg_advisory_xact_lock({_MIGRATING})"))
    config = Config(attributes={"connection": connection})
    folder = Path(__file__).parent / "migrations"
    config.set_main_option("script_location", str(folder).replace("%", "%%"))
    command.upgrade(config, "head")
