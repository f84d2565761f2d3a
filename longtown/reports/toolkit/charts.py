"""The common charts. Each takes rows and column names.

Column names become axis titles, so write them for a reader. Intervals are read from the columns
that `point` gives, and `link` names a column of addresses that the marks open. `colors` fixes the
colour of each value of `color`, so that it is the same in every chart.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import altair as alt

from longtown.reports.toolkit.figures import Chart, Grid, Spec
from longtown.reports.toolkit.rows import Mark, Row, row_chart
from longtown.reports.toolkit.text import Range
from longtown.reports.toolkit.theme import GREY, HEIGHT, PALETTE, WIDTH
from longtown.telemetry.statistics import Estimate

Points = Sequence[Mapping[str, Any]]
Domain = tuple[float, float] | None
Colors = Mapping[str, str] | None

_DASHES = ([1, 0], [6, 3], [2, 2], [8, 3, 2, 3])
_SHAPES = ("circle", "square", "triangle-up", "diamond")
_SHADES = {"range": ["#f1f7fb", "#3d9bd6"], "interpolate": "rgb"}


def base(rows: Points) -> Any:
    """An Altair chart over these rows, for a figure that the functions below cannot draw."""
    chart = alt.Chart()
    # Passed to the constructor, every row would be validated: seconds for a large figure.
    chart.data = {"values": [dict(row) for row in rows]}
    return chart


def point(estimate: Estimate, column: str) -> dict[str, float | None]:
    """The columns that a chart with intervals takes."""
    return {column: estimate.value, "low": estimate.low, "high": estimate.high}


def lines(
    rows: Points,
    x: str,
    y: str,
    *,
    color: str | None = None,
    colors: Colors = None,
    link: str | None = None,
    steps: bool = False,
    dots: bool = False,
    diagonal: bool = False,
    y_domain: Domain = None,
    x_domain: Domain = None,
    title: str = "",
    width: int = WIDTH,
    height: int = HEIGHT,
) -> Any:
    """A line for each `color`, with a band where the rows have intervals."""
    places = [row[x] for row in rows]
    first, last = x_domain or (min(places, default=0), max(places, default=0))
    # A curve's last step has no length of its own, so it is drawn a little further.
    further = steps * (last - first) / 20
    ends = {color and row[color]: row for row in sorted(rows, key=lambda row: row[x])}
    drawn = [*rows, *({**row, x: row[x] + further} for row in ends.values() if steps)]
    across = _quantity(alt.X, [*rows, {x: first}, {x: last}], x, zero=False)
    if x_domain:
        across["scale"] = {"domain": [first, last + further], "nice": False}
    height_of = _quantity(alt.Y, rows, y, y_domain)
    chart = base(drawn).encode(x=across, **_color(rows, color, colors))
    shape = "step-after" if steps else "linear"
    layers = []
    if diagonal:
        corners = base([{x: 0, y: 0}, {x: 1, y: 1}]).mark_line(color=GREY, strokeDash=[4, 4])
        layers.append(corners.encode(x=_quantity(alt.X, rows, x), y=height_of))
    if any(row.get("low") is not None for row in rows):
        # A band over one value of x would have no width.
        band = (
            chart.mark_area(opacity=0.14, interpolate=shape, clip=True, aria=False)
            if len(_values(rows, x)) > 1
            else chart.mark_rule(opacity=0.5, strokeWidth=2, clip=True, aria=False)
        )
        layers.append(
            band.encode(y=_quantity(alt.Y, rows, "low", y_domain, y), y2=_end(alt.Y2, "high"))
        )
    dashes = _beyond_colors("strokeDash", _DASHES, rows, color)
    layers.append(chart.mark_line(interpolate=shape).encode(y=height_of, **dashes))
    if dots or link:
        layers.append(chart.mark_point().encode(y=height_of, **_link(link)))
    return alt.layer(*layers).properties(title=title, width=width, height=height)


def intervals(
    rows: Points,
    label: str,
    value: str,
    *,
    color: str | None = None,
    colors: Colors = None,
    link: str | None = None,
    reference: float | None = None,
    domain: Domain = None,
    title: str = "",
    subtitle: str = "",
    width: int = WIDTH,
) -> Grid:
    """A dot with its interval for each label, and a line at `reference`."""
    return row_chart(
        _labelled(rows, label, value, color, link),
        value,
        colors=colors,
        reference=reference,
        domain=domain,
        title=title,
        subtitle=subtitle,
        width=width,
    )


def bars(
    rows: Points,
    label: str,
    value: str,
    *,
    color: str | None = None,
    colors: Colors = None,
    link: str | None = None,
    stacked: bool = False,
    domain: Domain = None,
    title: str = "",
    width: int = WIDTH,
) -> Grid:
    """Horizontal bars in the rows' order. A label's colours stand side by side, or `stacked`."""

    def as_bars(row: Row) -> Row:
        marks, start = [], 0.0
        for mark in row.marks:
            if stacked:
                marks.append(replace(mark, start=start, value=start + (mark.value or 0), lane=0))
                start += mark.value or 0
            else:
                marks.append(replace(mark, start=0))
        return Row(row.label, marks)

    labelled = [as_bars(row) for row in _labelled(rows, label, value, color, link)]
    return row_chart(labelled, value, colors=colors, domain=domain, title=title, width=width)


def _labelled(
    rows: Points, label: str, value: str, color: str | None, link: str | None
) -> list[Row]:
    marks: dict[str, list[Mark]] = {}
    for row in rows:
        name, kind = str(row[label]), str(row[color]) if color else None
        own, shown = marks.setdefault(name, []), Range(row[value], row.get("low"), row.get("high"))
        text = f"{name}: {shown}" + f", {kind}" * bool(kind)
        address = row[link] if link else ""
        own.append(Mark(shown.value, text, shown.low, shown.high, None, kind, len(own), address))
    return [Row(name, each) for name, each in marks.items()]


def scatter(
    rows: Points,
    x: str,
    y: str,
    *,
    color: str | None = None,
    link: str | None = None,
    hover: str | None = None,
    width: int = WIDTH,
    height: int = HEIGHT,
) -> Any:
    """A dot for each row. `hover` names a column to show when the pointer rests on it."""
    described = {"description": _end(alt.Description, hover, type="nominal")} if hover else {}
    chart = base(rows).mark_point(opacity=0.75)
    return chart.encode(
        x=_quantity(alt.X, rows, x, zero=False),
        y=_quantity(alt.Y, rows, y),
        **_color(rows, color),
        **_beyond_colors("shape", _SHAPES, rows, color),
        **_link(link),
        **described,
    ).properties(width=width, height=height)


def heatmap(rows: Points, x: str, y: str, value: str, *, link: str, diverging: bool) -> Any:
    """A coloured cell for each row, with its number."""
    chart = base(rows).encode(
        x=_category(alt.X, rows, x, title=x, axis={"labelAngle": -30}),
        y=_category(alt.Y, rows, y, title=y),
    )
    # Pale ends of the schemes only, so that black numbers can be read on every cell.
    scale = (
        {"range": ["#e69f00", "#f7f7f7", "#56b4e9"], "domainMid": 0, "interpolate": "rgb"}
        if diverging
        else _SHADES
    )
    shade = _end(alt.Color, value, type="quantitative", title=value, scale=scale)
    written = _end(alt.Text, value, type="quantitative", format=".1f")
    return alt.layer(
        chart.mark_rect().encode(color=shade, **_link(link)),
        chart.mark_text(color="black").encode(text=written, **_link(link)),
    ).properties(width=min(720, 64 * len(_values(rows, x))), height=30 * len(_values(rows, y)))


def shades(rows: Points, x: str, y: str, value: str, *, title: str, width: int) -> Spec:
    """A shaded cell for each row, for more series than lines can show."""
    columns, series = sorted({row[x] for row in rows}), _values(rows, y)
    ticks = {"values": columns[:: math.ceil(len(columns) / 8)]}
    key = {"gradientLength": width - 40, "gradientThickness": 8, "labelFontSize": 11}
    shade = {"type": "quantitative", "title": None, "scale": {"scheme": "viridis"}, "legend": key}
    return Spec(
        {
            "data": {"values": [{"x": row[x], "y": row[y], "value": row[value]} for row in rows]},
            "mark": {"type": "rect", "aria": False},
            "encoding": {
                "x": {"field": "x", "type": "ordinal", "title": x, "axis": ticks},
                "y": {"field": "y", "title": y, "sort": series, "axis": {"labelFontSize": 11}},
                "color": {"field": "value", **shade},
            },
            "title": title,
            "width": width,
            "height": 12 * len(series),
        }
    )


def grid(charts: Sequence[Chart], columns: int = 3) -> Grid:
    """Several charts as one figure. If their legends are alike, it has one."""
    parts = [chart.panels if isinstance(chart, Grid) else [chart] for chart in charts]
    if {len(part) for part in parts} == {2}:
        columns = 2  # The halves of each chart stand side by side.
    return Grid([panel for part in parts for panel in part], columns)


def _end(channel: Any, column: str, **settings: object) -> Any:
    # Vega-Lite reads these characters in a field's name as a path into nested data.
    escaped = "".join(f"\\{char}" if char in ".[]'\"\\" else char for char in column)
    return channel(field=escaped, **settings)


def _values(rows: Points, column: str) -> list[object]:
    return list(dict.fromkeys(row.get(column) for row in rows))


def _quantity(
    channel: Any,
    rows: Points,
    column: str,
    domain: Domain = None,
    title: str | None = None,
    zero: bool = True,
) -> Any:
    scale = {"domain": list(domain)} if domain else {"zero": zero, "nice": zero}
    values = [row.get(title or column) for row in rows]
    counts = [value for value in values if isinstance(value, int)]
    axis: dict[str, object] = {}
    if counts and len(counts) == len(values) and not domain:
        # No more ticks than whole numbers, or two would carry the same label.
        span = max(counts) - min([*counts, 0] if zero else counts)
        axis = {"tickCount": max(1, min(6, span)), "format": ",~f"}
    return _end(channel, column, type="quantitative", title=title or column, scale=scale, axis=axis)


def _category(channel: Any, rows: Points, column: str, **settings: object) -> Any:
    scale = {"domain": _values(rows, column)}
    return _end(channel, column, type="nominal", scale=scale, **{"title": None, **settings})


def _color(rows: Points, column: str | None, colors: Colors = None) -> dict[str, Any]:
    if column is None:
        return {}
    if colors is None:
        return {"color": _category(alt.Color, rows, column)}
    scale = {"domain": list(colors), "range": list(colors.values())}
    return {"color": _end(alt.Color, column, type="nominal", scale=scale, title=None)}


def _link(column: str | None) -> dict[str, Any]:
    return {"href": _end(alt.Href, column, type="nominal")} if column else {}


def _beyond_colors(
    channel: str, styles: Sequence[object], rows: Points, column: str | None
) -> dict[str, Any]:
    """Where the palette starts again, so does another dash or shape."""
    names = _values(rows, column) if column else []
    if column is None or len(names) <= len(PALETTE):
        return {}
    chosen = [styles[n // len(PALETTE) % len(styles)] for n in range(len(names))]
    scale = {"domain": names, "range": chosen}
    return {channel: _end(dict, column, type="nominal", scale=scale, title=None)}
