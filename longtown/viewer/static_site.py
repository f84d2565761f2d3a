"""A static copy of the viewer, for any web host."""

import hashlib
import os
import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import orjson

from longtown.errors import BadInput
from longtown.experiments.runs.handle import Run, opened
from longtown.files import StrPath
from longtown.store.database import Location
from longtown.store.viewer_reads import refuse_writes
from longtown.viewer.charts import vega_script
from longtown.viewer.checks import check_setup, runs_named
from longtown.viewer.static_records import Records, records_of

_FROM_SERVER, _FROM_FILES = 'data-source="server"', 'data-source="files"'


@dataclass(frozen=True)
class StaticCopy:
    """What `export` wrote."""

    runs: list[str]
    index: Path
    bytes: int

    def summary(self) -> dict[str, Any]:
        return {"runs": self.runs, "index": str(self.index), "bytes": self.bytes}


def export(
    run: str | Run,
    to: StrPath,
    *,
    compare: str | Run | None = None,
    warning: StrPath | None = None,
    db: Location = None,
) -> StaticCopy:
    """Write a copy of the viewer for a run, and for a second one to `compare` it with.

    It holds every prompt, reply, diary and whisper. An earlier copy in that folder is replaced.
    """
    check_setup(warning)
    vega_script()  # If it cannot be had, no folder is made.
    target = Path(to).expanduser().resolve()
    with opened(run, db) as (database, _):
        refuse_writes(database)
        runs = runs_named(database, run, compare)
        try:
            _check_replaceable(target)
            target.mkdir(parents=True, exist_ok=True)
            # Built aside, so that a failure leaves an earlier copy whole.
            with tempfile.TemporaryDirectory(dir=target, prefix=".longtown-") as scratch:
                built = Path(scratch) / "copy"
                _write(built, records_of(database, runs, os.fspath(warning) if warning else None))
                size = sum(file.stat().st_size for file in built.rglob("*") if file.is_file())
                for part in list(built.iterdir()):
                    if (target / part.name).exists():
                        (target / part.name).rename(Path(scratch) / part.name)
                    part.rename(target / part.name)
        except OSError as error:
            raise BadInput(f"Cannot write {to}: {error.strerror}. Choose another.") from None
    return StaticCopy([each.name for each in runs], target / "index.html", size)


def _check_replaceable(target: Path) -> None:
    index = target / "index.html"
    is_copy = index.is_file() and _FROM_FILES.encode() in index.read_bytes()
    if not is_copy and any(target.glob("[!.]*")):
        raise BadInput(f"{target} holds other files. Choose a new or empty folder.")


def _write(folder: Path, records: Records) -> None:
    from longtown.viewer.app import PAGE  # Only now is FastAPI known to be there.

    shutil.copytree(PAGE, folder)
    index = folder / "index.html"
    index.write_text(index.read_text("utf-8").replace(_FROM_SERVER, _FROM_FILES), "utf-8")
    (folder / "vega.js").write_text(vega_script(), "utf-8")
    contents, unnamed = hashlib.sha256(), folder / "records" / "new"
    for name, document in records:
        file, data = (
            unnamed / f"{name}.json",
            orjson.dumps(document, option=orjson.OPT_NON_STR_KEYS),
        )
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(data)
        contents.update(name.encode() + data)
    # Other records have other addresses, so a browser's cache can never mix two copies.
    version = contents.hexdigest()[:12]
    unnamed.rename(unnamed.with_name(version))
    unnamed.with_name("version.json").write_bytes(orjson.dumps(version))
