"""Untrusted text made safe to print: it cannot move the cursor, recolour or retitle a terminal."""

import re

_ESCAPE_SEQUENCES = r"(?:\x1b\[|\x9b)[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b\n]*(?:\x07|\x1b\\)"
_CONTROLS = r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]"
_UNSAFE = re.compile(f"{_ESCAPE_SEQUENCES}|{_CONTROLS}")


def printable(text: str) -> str:
    """`text` without escape sequences, control characters or direction overrides.

    Line feeds and tabs stay. So does rich markup: print through `rich.text.Text`.
    """
    return _UNSAFE.sub("", text)
