"""Templates and data files. While a stored run is played, its own copies stand in for them."""

import tomllib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache, lru_cache
from importlib.resources import files
from pathlib import Path
from typing import Any

from longtown.files.settings import MAX_CONFIG_CHARACTERS, merge
from longtown.files.text import read_text

_in_use: ContextVar[Mapping[str, str] | None] = ContextVar("content", default=None)


@contextmanager
def content_in_use(content: Mapping[str, str]) -> Iterator[None]:
    token = _in_use.set(content)
    try:
        yield
    finally:
        _in_use.reset(token)


def read_content(folder: Path, pattern: str) -> dict[str, str]:
    """The text of each file that matches, by its path within the folder."""
    return {
        path.relative_to(folder).as_posix(): read_text(path, MAX_CONFIG_CHARACTERS)
        for path in sorted(folder.glob(pattern))
    }


@cache
def packaged_content(package: str, pattern: str) -> dict[str, str]:
    """Longtown's own files are UTF-8, so a run need not wait for their encoding to be found."""
    folder = Path(str(files(package)))
    paths = sorted(folder.glob(pattern))
    return {path.relative_to(folder).as_posix(): path.read_text("utf-8") for path in paths}


def content_text(package: str, name: str) -> str:
    """A file of one of Longtown's packages, as the world that is being played has it."""
    return (_in_use.get() or {}).get(name) or packaged_content(package, name)[name]


def content_table(package: str, name: str) -> dict[str, Any]:
    """The same for a TOML file. Keys that a run's own copy lacks are today's."""
    return _parsed(packaged_content(package, name)[name], content_text(package, name))


@lru_cache(maxsize=64)
def _parsed(today: str, kept: str) -> dict[str, Any]:
    table = tomllib.loads(today)
    return table if kept == today else merge(table, tomllib.loads(kept))
