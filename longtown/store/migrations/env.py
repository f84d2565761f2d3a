"""Alembic's entry point. `longtown.store.schema` hands it an open transaction."""

from alembic import context

from longtown.store.listing import VERSION_TABLE
from longtown.store.tables import metadata

context.configure(
    connection=context.config.attributes["connection"],
    target_metadata=metadata,
    version_table=VERSION_TABLE,
)
context.run_migrations()
