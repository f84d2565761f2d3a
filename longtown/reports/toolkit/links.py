"""Addresses in the viewer, for a report to link to."""

from collections.abc import Mapping
from typing import Any
from urllib.parse import urlencode

VIEWER = "http://127.0.0.1:8765/"


def viewer_link(page: str, base: str = VIEWER, **params: object) -> str:
    """Such as `viewer_link("agent", run="demo", agent="Ada", tick=12)`."""
    return f"{base.rstrip('/')}/#/{page}?{urlencode(params)}"


def record_link(
    label: Mapping[str, Any], base: str, evidence: Mapping[str, Any] | None = None
) -> str:
    """To what a row of `labels` is about, or to the evidence that it cites."""
    kind = {"utterance": "event", "decision": "decision"}.get(label["unit"], "agent")
    id, tick = label["agent" if kind == "agent" else "record"], label["tick"]
    if evidence:
        kind, id, tick = evidence["table"], evidence["id"], evidence["tick"]
    page = "agent" if kind == "agent" else "town"
    return viewer_link(page, base, run=label["run"], tick=tick, **{kind: id})
