"""Extra HTTP headers. Any of them may be a secret, so a config holds only references to them."""

import os
import re
import secrets
from collections.abc import Mapping
from typing import Any

_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]{1,200}", re.ASCII)
# What may stand before the variable is too short to be a secret: "Bearer " or "session=".
_REFERENCE = re.compile(r"((?:[A-Za-z_-]{1,20}[ =])?)\$\{([A-Z_][A-Z0-9_]{0,63})\}")
_HEADERS_KEY = re.compile(r"(^|\.)(extra[ _-])?headers(\.|$)", re.IGNORECASE)
_WRITTEN_OUT = "LONGTOWN_UNSTORED_"
_IN_PARAMS = ("extra_headers", "headers")

# The values that a config wrote out, by the variable that stands for each. Only in memory.
written_out: dict[str, str] = {}


def as_references(headers: dict[str, str]) -> dict[str, str]:
    """Errors do not quote a value."""
    for name, value in headers.items():
        if not _NAME.fullmatch(name):
            raise ValueError('write each as a name and a value, such as X-Team = "${TEAM}"')
        if not (value.isascii() and value.isprintable()):
            raise ValueError(f"the value of {name} must be one line of ASCII")
        if "${" in value and not _REFERENCE.fullmatch(value):
            raise ValueError(f'write {name} as "${{VARIABLE}}" or "Bearer ${{VARIABLE}}"')
    return {name: _reference_to(value) for name, value in headers.items()}


def _reference_to(value: str) -> str:
    if "${" in value:
        return value
    known = (variable for variable, held in written_out.items() if held == value)
    # The name is random, so that it tells nothing of the value and fits no other.
    variable = next(known, _WRITTEN_OUT + secrets.token_hex(6).upper())
    written_out[variable] = value
    return f"${{{variable}}}"


def variable_of(reference: str) -> str:
    return _REFERENCE.sub(r"\2", reference)


def is_written_out(reference: str) -> bool:
    return variable_of(reference).startswith(_WRITTEN_OUT)


def value_of(reference: str) -> str | None:
    """The value of its variable, without what comes before it."""
    variable = variable_of(reference)
    return written_out.get(variable, os.environ.get(variable, "").strip() or None)


def moved_out_of_params(table: Any) -> Any:
    """A table of settings, with the headers that it gave as litellm's parameters in `headers`."""
    params = table.get("params") if isinstance(table, Mapping) else None
    if not isinstance(params, Mapping):
        return table
    moved = [name for name in _IN_PARAMS if isinstance(params.get(name), Mapping)]
    if not moved or not isinstance(table.get("headers") or {}, Mapping):
        return table
    headers = {name: value for each in moved for name, value in params[each].items()}
    rest = {name: value for name, value in params.items() if name not in moved}
    return {**table, "params": rest, "headers": headers | dict(table.get("headers") or {})}


def without_header_values(data: Any, *, is_headers: bool = False) -> Any:
    """Unchecked settings that are to be stored, such as a study's, with references for values."""
    if isinstance(data, list | tuple):
        return [without_header_values(each, is_headers=is_headers) for each in data]
    if isinstance(data, Mapping):
        return {
            key: without_header_values(
                value, is_headers=is_headers or bool(_HEADERS_KEY.search(str(key)))
            )
            for key, value in data.items()
        }
    return _reference_to(data) if is_headers and isinstance(data, str) else data
