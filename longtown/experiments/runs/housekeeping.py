"""Removing and copying runs."""

from longtown.errors import BadInput
from longtown.experiments.runs.handle import Run, handle_of, opened
from longtown.store import copies
from longtown.store.database import Database, Location
from longtown.store.runs import check_name_is_free, delete_run


def remove_run(run: str | Run, *, db: Location = None) -> None:
    """Delete a run and all its records. Its forks hold their own copies, and stay."""
    with opened(run, db) as (database, stored):
        if stored.status == "running":
            raise BadInput(f"'{stored.name}' is running. Stop it first.")
        delete_run(database, stored)


def copy_run(run: str | Run, to: Location, *, name: str | None = None, db: Location = None) -> Run:
    """Copy a run, whole, into another database, which is made if need be."""
    with opened(run, db) as (source, stored), Database(to, create=True) as target:
        name = stored.name if name is None else name
        check_name_is_free(target, name)
        return handle_of(target, copies.copy_run(source, stored, target, name))
