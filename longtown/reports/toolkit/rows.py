"""Charts with a labelled row for each thing. No label is cut, and none makes the chart wider."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from longtown.reports.toolkit.figures import Grid, Spec
from longtown.reports.toolkit.text import wrapped
from longtown.reports.toolkit.theme import BLUE, CHARACTER, GREY, INK, PALETTE

_LINE, _LANE, _DOT, _GAP = 13, 14, 7, 8
_TALLEST = 1000
_DEEPEST = 8  # More lanes of dots than this share the height of so many.


@dataclass(frozen=True)
class Dot:
    """One run's value."""

    value: float
    text: str
    link: str


@dataclass(frozen=True)
class Mark:
    """A point at `value`, or a bar from `start` to it. Marks of one `lane` lie on one line."""

    value: float | None
    text: str
    low: float | None = None
    high: float | None = None
    start: float | None = None
    color: str | None = None
    lane: int = 0
    link: str = ""


@dataclass(frozen=True)
class Row:
    label: str
    marks: Sequence[Mark]
    dots: Sequence[Dot] = ()


def swarm(places: Sequence[float], gap: float) -> list[int]:
    """A lane for each point, so that no two of a lane are within `gap` of each other."""
    taken: list[tuple[float, int]] = []
    for place in places:
        near = {lane for other, lane in taken if abs(place - other) < gap}
        taken.append((place, min(set(range(len(near) + 1)) - near)))
    return [lane for _, lane in taken]


def extent(rows: Sequence[Row], *also: float | None) -> tuple[float, float]:
    """From the least to the most that is drawn, and never of no width."""
    ends = [end for row in rows for m in row.marks for end in (m.value, m.low, m.high, m.start)]
    values = [dot.value for row in rows for dot in row.dots]
    known = [end for end in (*ends, *values, *also) if end is not None and math.isfinite(end)]
    least, most = min(known, default=0), max(known, default=0)
    return (least, most) if most > least else (min(least, 0), max(most, 0) or -least or 1)


def row_chart(
    rows: Sequence[Row],
    axis: str,
    *,
    colors: Mapping[str, str] | None = None,
    reference: float | None = None,
    domain: tuple[float, float] | None = None,
    title: str = "",
    subtitle: str = "",
    width: int,
) -> Grid:
    """Short labels stand beside their rows, and long ones above. Many rows make several panels."""
    margin = round(CHARACTER * max((len(row.label) for row in rows), default=0)) + _GAP
    beside = margin <= 0.4 * width
    layout = _Layout(
        width - margin * beside, beside, domain or extent(rows, reference), axis, reference
    )
    names = list(dict.fromkeys(m.color for row in rows for m in row.marks if m.color))
    scale = {"domain": list(colors or names), "range": list(colors.values()) if colors else PALETTE}
    color = {"field": "color", "type": "nominal", "scale": scale, "title": None}
    count = math.ceil(layout.panel(rows, {})["height"] / _TALLEST) or 1
    size = math.ceil(len(rows) / count) or 1
    parts = [rows[start : start + size] for start in range(0, len(rows), size)]
    panels = []
    for number, part in enumerate(parts, 1):
        text = f"{title} ({number} of {len(parts)})".strip() if len(parts) > 1 else title
        heading = {"title": {"text": text, "subtitle": subtitle}} if text else {}
        panels.append(Spec(layout.panel(part, {"color": color} if names else {}) | heading))
    return Grid(panels)


@dataclass(frozen=True)
class _Layout:
    """Heights are in pixels from the top, since a row is as tall as its label and its dots need."""

    width: int
    beside: bool
    domain: tuple[float, float]
    axis: str
    reference: float | None

    def panel(self, rows: Sequence[Row], color: dict[str, Any]) -> dict[str, Any]:
        labels, marks, dots, guides = (list[dict[str, Any]]() for _ in range(4))
        top, (least, most) = _GAP / 2, self.domain
        for row in rows:
            lines = [row.label] if self.beside else wrapped(row.label, self.width / CHARACTER)
            labels.append({"y": top + 1, "text": lines})
            top = start = top + (0 if self.beside else _LINE * len(lines))
            marks += [vars(mark) | {"y": top + _LANE * (mark.lane + 0.5)} for mark in row.marks]
            top += _LANE * (1 + max((mark.lane for mark in row.marks), default=0))
            places = [(dot.value - least) / (most - least) for dot in row.dots]
            lanes = swarm(places, _DOT / self.width)
            depth = max(lanes, default=-1) + 1
            step = _DOT * _DEEPEST / max(depth, _DEEPEST)
            dots += [
                vars(dot) | {"y": top + _DOT / 2 + step * lane}
                for dot, lane in zip(row.dots, lanes, strict=True)
            ]
            top += step * depth + _GAP
            guides.append({"value": self.reference, "y": start, "end": top - _GAP / 2})
        known = [mark for mark in marks if mark["value"] is not None]
        bars = [mark for mark in known if mark["start"] is not None]
        points = [mark for mark in known if mark["start"] is None]
        ranges = [mark for mark in known if None not in (mark["low"], mark["high"])]
        told = {"description": {"field": "text"}, "href": {"field": "link"}}
        span = {"x": self._x("low"), "x2": {"field": "high"}}
        place = {"x": self._x("value")}
        text = {"type": "text", "baseline": "top", "fontSize": 11, "lineHeight": _LINE}
        text |= {"align": "right", "x": -_GAP} if self.beside else {"align": "left", "x": 0}
        rule = {"type": "rule", "aria": False}
        layers = [
            _layer(labels, text, {"text": {"field": "text"}}),
            _layer(
                guides if self.reference is not None else [],
                rule | {"color": GREY, "strokeWidth": 1.5},
                place | {"y2": {"field": "end"}},
            ),
            _layer(
                bars,
                {"type": "bar", "size": _LANE - 2, "orient": "horizontal"},
                place | {"x2": {"field": "start"}} | color | told,
            ),
            _layer(ranges, rule | {"color": INK, "clip": True}, span)
            if bars
            else _layer(ranges, rule | {"strokeWidth": 2, "clip": True}, span | color),
            _layer(points, {"type": "point"}, place | color | told),
            _layer(
                dots, {"type": "point", "size": 32, "color": BLUE, "opacity": 0.5}, place | told
            ),
        ]
        drawn = [layer for layer in layers if layer["data"]["values"]]
        return {"layer": drawn, "width": self.width, "height": top}

    def _x(self, field: str) -> dict[str, Any]:
        scale = {"domain": list(self.domain), "zero": False, "nice": False, "padding": 6}
        shown = {"title": self.axis, "axis": {"tickCount": 4}}
        return {"field": field, "type": "quantitative", "scale": scale, **shown}


def _layer(
    values: list[dict[str, Any]], mark: dict[str, Any], encoding: dict[str, Any]
) -> dict[str, Any]:
    y = {"field": "y", "type": "quantitative", "scale": None, "axis": None}
    return {"data": {"values": values}, "mark": mark, "encoding": {"y": y, **encoding}}
