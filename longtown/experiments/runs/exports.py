"""Writing a run's tables as JSON Lines, CSV, Parquet or a data frame."""

import io
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import orjson

from longtown.errors import BadInput
from longtown.experiments.runs.handle import Run, opened
from longtown.experiments.runs.tables import frame_of, typed_rows
from longtown.files import StrPath
from longtown.files.spreadsheet import write_csv
from longtown.store.database import Location

FORMATS = ("jsonl", "json", "csv", "parquet")
_NOT_WRITTEN = ("xlsx", "xls", "ods", "tsv", "feather", "arrow", "gz", "zip", "db", "sqlite")


def export(
    run: str | Run,
    table: str = "actions",
    *,
    to: StrPath | None = None,
    format: str | None = None,
    db: Location = None,
) -> None:
    """Write a table to a file, or to standard output. The format defaults to the file's ending."""
    ending = Path(to or "").suffix.lstrip(".").casefold()
    if not format and ending in _NOT_WRITTEN:
        raise BadInput(f"Cannot write .{ending} files. End the name in .csv, .jsonl or .parquet.")
    format = (format or (ending if ending in FORMATS else "jsonl")).casefold()
    if format not in FORMATS:
        raise BadInput(f"There is no format '{format}'. Choose from: {', '.join(FORMATS)}.")
    if to is None and not hasattr(sys.stdout, "buffer"):
        raise BadInput("Give a file as `to`. For a data frame, use the run's table().")
    if format == "parquet" and to is None and sys.stdout.isatty():
        raise BadInput("Parquet is not text. Give a file with -o.")
    with opened(run, db) as (database, stored):
        if to and database.path and str(_target(to)) in _files_of(database.path):
            raise BadInput(f"{to} is the database itself. Choose another file.")
        types, rows = typed_rows(database, stored, table)
        with _written(to) as file:
            if format == "parquet":
                frame_of(types, rows).write_parquet(file)
            elif format == "csv":
                text = io.TextIOWrapper(file, encoding="utf-8", newline="")
                write_csv(text, list(types), rows)
                text.detach()
            elif format == "json":
                file.write(b"[")
                file.writelines(b",\n" * (n > 0) + orjson.dumps(row) for n, row in enumerate(rows))
                file.write(b"]\n")
            else:
                file.writelines(orjson.dumps(row) + b"\n" for row in rows)


def _files_of(database: Path) -> list[str]:
    return [f"{database}{ending}" for ending in ("", "-wal", "-shm")]


def _target(to: StrPath) -> Path:
    """A link is written through, not replaced. A device or a pipe may have no real path."""
    path = Path(to).expanduser()
    return path if path.exists() and not path.is_file() else path.resolve()


@contextmanager
def _written(to: StrPath | None) -> Iterator[BinaryIO]:
    """A file is replaced only once the new one is whole."""
    if to is None:
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
        return
    target = _target(to)
    in_place = target.exists() and not target.is_file()
    partial = target if in_place else target.with_name(f".{target.name}.partial")
    try:
        with partial.open("wb") as file:
            yield file
        if not in_place:
            partial.replace(target)
    except OSError as error:
        raise BadInput(f"Cannot write {to}: {error.strerror}.") from None
    finally:
        if not in_place:
            partial.unlink(missing_ok=True)
