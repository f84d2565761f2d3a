"""Writing a run's or a study's records as JSON Lines, CSV, Parquet or a log of Inspect."""

import codecs
import io
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO, TextIO, cast

import orjson

from longtown.errors import BadInput
from longtown.experiments.runs.handle import Run
from longtown.experiments.runs.inspect_log import write_log
from longtown.experiments.runs.tables import Source, frame_of, typed_rows
from longtown.experiments.study.handle import Study
from longtown.files import StrPath
from longtown.files.spreadsheet import write_csv
from longtown.files.terminal import printable
from longtown.store.database import Database, Location
from longtown.store.reads import Row
from longtown.store.runs import find_run, get_run
from longtown.store.studies import find_study, members

FORMATS = ("jsonl", "json", "csv", "parquet", "inspect")
_NOT_WRITTEN = ("xlsx", "xls", "ods", "tsv", "feather", "arrow", "gz", "zip", "db", "sqlite")


def export(
    run: str | Run | Study,
    table: str = "actions",
    *,
    to: StrPath | None = None,
    format: str | None = None,
    db: Location = None,
) -> None:
    """Write a table of a run or a study to a file, or to standard output.

    The format defaults to the file's ending. "inspect" writes every agent's turns, and no table.
    """
    ending = Path(to or "").suffix.lstrip(".").casefold()
    format = _format_of(format, ending)
    if to is None and not hasattr(sys.stdout, "buffer"):
        raise BadInput("Give a file as `to`. For a data frame, use the run's table().")
    if not isinstance(run, str | Run | Study):
        raise BadInput(f"run must be a name, a Run or a Study, not {type(run).__name__}.")
    name, location = (run, db) if isinstance(run, str) else (run.name, db or run._db)
    with Database(location) as database:
        sources = _sources(database, name, isinstance(run, Study))
        if to and database.path and str(_target(to)) in _files_of(database.path):
            raise BadInput(f"{to} is the database itself. Choose another file.")
        if format == "inspect":
            with _written(to) as file:
                write_log(database, name, sources, file, zipped=ending == "eval")
            return
        types, rows = typed_rows(database, sources, table)
        with _written(to) as file:
            _write_table(file, format, types, rows)


def _format_of(format: str | None, ending: str) -> str:
    if not format and ending in _NOT_WRITTEN:
        raise BadInput(f"Cannot write .{ending} files. End the name in .csv, .jsonl or .parquet.")
    usual = "inspect" if ending == "eval" else ending if ending in FORMATS else "jsonl"
    format = (format or usual).casefold()
    if format not in FORMATS:
        raise BadInput(f"There is no format '{format}'. Choose from: {', '.join(FORMATS)}.")
    if format == "inspect" and ending not in ("eval", "json", ""):
        raise BadInput(f"Inspect reads no .{ending} files. End the name in .eval or .json.")
    return format


def _sources(db: Database, name: str, is_study: bool) -> list[Source]:
    """A name that both a run and a study have means the run."""
    if not is_study and (find_run(db, name) or not find_study(db, name)):
        return [(get_run(db, name), {})]
    if not (found := members(db, name)):
        raise BadInput(f"The study '{name}' has no runs yet.")
    return [(m.run, {"run": m.run.name, "condition": m.condition, "seed": m.seed}) for m in found]


def _write_table(file: BinaryIO, format: str, types: dict[str, str], rows: Iterator[Row]) -> None:
    if format == "parquet":
        if isinstance(file, _Terminal):
            raise BadInput("Parquet is not text. Give a file with -o.")
        # polars would report a full disk as an error of its own.
        frame_of(types, rows).write_parquet(packed := io.BytesIO())
        file.write(packed.getbuffer())
    elif format == "csv":
        write_csv(cast(TextIO, codecs.getwriter("utf-8")(file)), list(types), rows)
    elif format == "json":
        file.write(b"[")
        file.writelines(b",\n" * (n > 0) + orjson.dumps(row) for n, row in enumerate(rows))
        file.write(b"]\n")
    else:
        file.writelines(orjson.dumps(row) + b"\n" for row in rows)


class _Terminal(io.RawIOBase):
    """It is sent no escape sequence. Files and pipes get the text exactly."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file

    def write(self, data: Any) -> int:
        return self._file.write(printable(bytes(data).decode(errors="replace")).encode())


def _guarded(file: BinaryIO) -> BinaryIO:
    return cast(BinaryIO, _Terminal(file)) if file.isatty() else file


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
        yield _guarded(sys.stdout.buffer)
        sys.stdout.buffer.flush()
        return
    target = _target(to)
    in_place = target.exists() and not target.is_file()
    partial = target if in_place else target.with_name(f".{target.name}.partial")
    try:
        with partial.open("wb") as file:
            yield _guarded(file)
        if not in_place:
            partial.replace(target)
    except OSError as error:
        raise BadInput(f"Cannot write {to}: {error.strerror}.") from None
    finally:
        if not in_place:
            partial.unlink(missing_ok=True)
