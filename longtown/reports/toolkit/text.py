"""The small pieces that prose and table cells are made of, and links into the viewer."""

import re
import textwrap
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any
from urllib.parse import urlencode, urlsplit

from longtown.files.numbers import number, percent

if TYPE_CHECKING:
    from longtown.telemetry.statistics import Estimate

SCRIPTED_CAUTION = "These worlds have scripted agents, whose behaviour says nothing about LLMs."
_UNPRINTABLE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f\ud800-\udfff\ufffe\uffff]")
VIEWER = "http://127.0.0.1:8765/"


@dataclass(frozen=True)
class Link:
    text: str
    href: str


@dataclass(frozen=True)
class Strong:
    text: str


@dataclass(frozen=True)
class Code:
    text: str


@dataclass(frozen=True)
class Shown:
    """Words on the page, and a plain value in the CSV file: a title for a name, "yes" for 1."""

    text: str
    value: str | float | None


@dataclass(frozen=True)
class OutOf:
    """Such as "3 of 8": one cell on the page, two columns in the CSV file."""

    count: int
    total: int

    def __str__(self) -> str:
        return f"{self.count:,} of {self.total:,}"


@dataclass(frozen=True)
class Range:
    """An estimate with its interval: one cell on the page, three columns in the CSV file."""

    value: float | None
    low: float | None = None
    high: float | None = None
    percent: bool = False

    @classmethod
    def of(cls, estimate: "Estimate", *, percent: bool = False) -> "Range":
        return cls(estimate.value, estimate.low, estimate.high, percent)

    @property
    def estimate(self) -> str:
        return (percent if self.percent else number)(self.value)

    @property
    def interval(self) -> str:
        """Empty if it has no width: values that all agree give no measure of their spread."""
        write = percent if self.percent else number
        known = self.low is not None and self.high is not None and self.high - self.low > 1e-9
        return f"({write(self.low)} to {write(self.high)})" if known else ""

    def __str__(self) -> str:
        return f"{self.estimate} {self.interval}".rstrip()


Inline = str | Link | Strong | Code
Cell = Inline | Shown | OutOf | Range | int | float | bool | None


def printable(text: str) -> str:
    """Control characters and lone surrogates are not legal in SVG, and would stop a report."""
    return _UNPRINTABLE.sub("\ufffd", text)


def titled(name: str) -> str:
    """Such as "Mean trust" for `mean_trust`."""
    return (name[:1].upper() + name[1:]).replace("_", " ")


def wrapped(text: str, room: float) -> list[str]:
    """Lines of at most `room` characters, broken at a minus sign, comma or slash if possible."""
    if len(text) <= room:
        return [text]
    lines: list[str] = []
    for part in re.split(r"(?<=, )|(?<=/)|(?<= )(?=− )", text):
        if lines and len((lines[-1] + part).rstrip()) <= room and not part.startswith("− "):
            lines[-1] += part
        else:
            lines += textwrap.wrap(part, int(room), drop_whitespace=False)
    return [line.strip() for line in lines if line.strip()]


def is_safe_link(href: str) -> bool:
    """Only web and relative addresses become links: `javascript:` in someone's data stays text."""
    try:
        return urlsplit(href.strip()).scheme in ("", "http", "https") and href == printable(href)
    except ValueError:
        return False


def slug(text: str) -> str:
    """A form of the text that is safe as a file name or an anchor."""
    return re.sub(r"[^\w]+", "-", text.casefold()).strip("-")[:60] or "untitled"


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
