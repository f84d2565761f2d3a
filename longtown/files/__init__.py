"""Reading files as people really save them."""

import os
from collections.abc import Sequence

StrPath = str | os.PathLike[str]


def as_list(given: StrPath | Sequence[StrPath]) -> list[str]:
    """One name or path, or several. A lone name is also a sequence, of its letters."""
    return [os.fspath(x) for x in ([given] if isinstance(given, str | os.PathLike) else given)]
