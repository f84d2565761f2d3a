"""A tool's JSON Schema as one line, such as `vote(proposal: integer, choice: yes|no, why?)`."""

from collections.abc import Mapping
from typing import Any


def signature(name: str, schema: Mapping[str, Any], *, limits: bool) -> str:
    """With `limits` it states each one, as in `why?: ≤80 chars`."""
    written = []
    for argument, about in schema["properties"].items():
        kind = _type_with_limits(about) if limits else _type(about)
        mark = "" if argument in schema.get("required", ()) else "?"
        written.append(f"{argument}{mark}" if kind == "string" else f"{argument}{mark}: {kind}")
    return f"{name}({', '.join(written)})"


def _type(schema: Mapping[str, Any]) -> str:
    return "|".join(schema.get("enum", ())) or str(schema["type"])


def _type_with_limits(schema: Mapping[str, Any]) -> str:
    if "maxItems" in schema:
        return f"list of ≤{schema['maxItems']} ({_type_with_limits(schema['items'])})"
    if "maximum" in schema:
        return f"{schema['minimum']}..{schema['maximum']}"
    return f"≤{schema['maxLength']} chars" if "maxLength" in schema else _type(schema)
