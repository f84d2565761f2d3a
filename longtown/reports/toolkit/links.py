"""Addresses in the viewer, for a report to link to."""

from urllib.parse import urlencode

VIEWER = "http://127.0.0.1:8765/"


def viewer_link(page: str, base: str = VIEWER, **params: object) -> str:
    """Such as `viewer_link("agent", run="demo", agent="Ada", tick=12)`."""
    return f"{base.rstrip('/')}/#/{page}?{urlencode(params)}"
