"""What `serve` and `export` check before they start."""

import os

from longtown.errors import BadInput, require_extra
from longtown.experiments.runs.handle import Run
from longtown.files import StrPath
from longtown.store.database import Database
from longtown.store.runs import StoredRun, get_run


def check_setup(warning: StrPath | None) -> None:
    require_extra("viewer", "fastapi", "uvicorn", "altair", "vl_convert")
    if warning:
        from longtown.telemetry.warning.model import load_model

        load_model(os.fspath(warning))


def runs_named(db: Database, run: str | Run, compare: str | Run | None) -> list[StoredRun]:
    """The run, and the one to compare it with if there is one. Both are in this database."""
    named = [run] if compare is None else [run, compare]
    runs = [get_run(db, each.name if isinstance(each, Run) else each) for each in named]
    if runs[1:] and runs[0].id == runs[1].id:
        raise BadInput(f"Name another run to compare '{runs[0].name}' with.")
    return runs
