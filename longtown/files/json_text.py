"""JSON from outside, with one limit on nesting.

Python's own limit differs by version and by how deep the caller is. Left to it, one reply could be
read in a run and refused in that run's replay.
"""

import json
from typing import Any

from longtown.files.settings import is_nested_beyond

MAX_JSON_NESTING = 100


class TooDeep(ValueError):
    def __init__(self) -> None:
        super().__init__(f"nested more than {MAX_JSON_NESTING} levels deep")


def parse_json(text: str, *, strict: bool = True) -> Any:
    """Raises `ValueError` alone."""
    try:
        value = json.loads(text, strict=strict)
    except RecursionError:
        raise TooDeep from None
    if is_nested_beyond(value, MAX_JSON_NESTING):
        raise TooDeep
    return value
