"""Paid replies that arrived while the database was down, kept in a file until `resume`."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

import orjson

from longtown.files.state import state_folder
from longtown.store.records import InputRecord
from longtown.world.inputs import Answer, InputKey, ModelCall


def spool(uid: str, record: InputRecord) -> None:
    line = orjson.dumps([list(record.key), record.digest, asdict(record.answer)])
    for path in _paths(uid):
        with suppress(OSError):
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            with path.open("ab") as file:
                file.write(b"\n" + line)
            return


def spooled(uid: str) -> Iterator[InputRecord]:
    """Each file is deleted once all its records have been taken."""
    for path in _paths(uid):
        if not os.access(path, os.R_OK):
            continue
        for line in path.read_bytes().splitlines():
            # A full disk may have cut a line short.
            with suppress(orjson.JSONDecodeError):
                key, digest, answer = orjson.loads(line)
                call = answer["call"] and ModelCall(**answer["call"])
                yield InputRecord(InputKey(*key), digest, Answer(answer["value"], call))
        path.unlink()


def _paths(uid: str) -> Iterator[Path]:
    """Two places, in case the first is on the disk that filled up."""
    name = f"{uid.encode().hex()[:64]}.jsonl"
    yield state_folder() / name
    with suppress(OSError):
        yield Path(tempfile.gettempdir()) / f"longtown-{Path.home().name}" / name
