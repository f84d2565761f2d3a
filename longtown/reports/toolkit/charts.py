"""The common charts. Each takes rows and column names, and returns an Altair chart to build on.

Column names become axis titles, so write them for a reader. Intervals are read from the columns
that `point` gives, and `link` names a column of addresses that the marks open. `colors` fixes the
colour of each value of `color`, so that it is the same in every chart.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import altair as alt

from longtown.reports.toolkit.figures import Chart
from longtown.reports.toolkit.theme import GREY, HEIGHT, INK, WIDTH
from longtown.telemetry.statistics import Estimate

Points = Sequence[Mapping[str, object]]
Domain = tuple[float, float] | None
Colors = Mapping[str, str] | None


def base(rows: Points) -> Any:
    """An Altair chart over these rows, for a figure that the functions below cannot draw."""
    chart = alt.Chart()
    # Passed to the constructor, every row would be validated: seconds for a large figure.
    chart.data = {"values": [dict(row) for row in rows]}
    return chart


def point(estimate: Estimate, column: str) -> dict[str, float | None]:
    """The columns that a chart with intervals takes."""
    low = estimate.value if estimate.low is None else estimate.low
    high = estimate.value if estimate.high is None else estimate.high
    return {column: estimate.value, "low": low, "high": high}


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
    title: str = "",
    width: int = WIDTH,
    height: int = HEIGHT,
) -> Any:
    """A line for each `color`, with a band if the rows have intervals."""
    chart = base(rows).encode(
        x=_quantity(alt.X, rows, x, zero=False), **_color(rows, color, colors)
    )
    height_of = _quantity(alt.Y, rows, y, y_domain)
    shape = "step-after" if steps else "linear"
    layers = []
    if diagonal:
        corners = base([{x: 0, y: 0}, {x: 1, y: 1}]).mark_line(color=GREY, strokeDash=[4, 4])
        layers.append(corners.encode(x=_quantity(alt.X, rows, x), y=height_of))
    if _has_intervals(rows):
        band = chart.mark_area(opacity=0.11, interpolate=shape, clip=True, aria=False)
        layers.append(
            band.encode(y=_quantity(alt.Y, rows, "low", y_domain, y), y2=_end(alt.Y2, "high"))
        )
    layers.append(chart.mark_line(interpolate=shape).encode(y=height_of))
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
    reference: float | None = None,
    domain: Domain = None,
    title: str = "",
    width: int = 420,
) -> Any:
    """A dot with its interval for each label, and a dashed line at `reference`."""
    chart = base(rows).encode(**_rows_by(rows, label, color, colors))
    position = _quantity(alt.X, rows, value, domain)
    layers = [
        chart.mark_rule(strokeWidth=2, clip=True).encode(
            x=_quantity(alt.X, rows, "low", domain, value), x2=_end(alt.X2, "high")
        ),
        chart.mark_point().encode(x=position),
    ]
    if reference is not None:
        rule = base([{value: reference}]).mark_rule(color=GREY, strokeDash=[4, 4])
        layers.insert(0, rule.encode(x=position))
    return alt.layer(*layers).properties(title=title, width=width, height=_tall(rows, label))


def bars(
    rows: Points,
    label: str,
    value: str,
    *,
    color: str | None = None,
    colors: Colors = None,
    stacked: bool = False,
    domain: Domain = None,
    title: str = "",
    width: int = 420,
) -> Any:
    """Horizontal bars in the rows' order. A label's colours stand side by side, or `stacked`."""
    placed = _rows_by(rows, label, color, colors)
    if stacked:
        placed.pop("yOffset", None)
        placed["order"] = alt.Order(field="_order", type="quantitative")
    chart = base([{**row, "_order": index} for index, row in enumerate(rows)])
    length = _quantity(alt.X, rows, value, domain)
    layers = [chart.mark_bar().encode(x=length, **placed)]
    if _has_intervals(rows):
        placed.pop("color", None)
        start = _quantity(alt.X, rows, "low", domain, value)
        layers.append(chart.mark_rule(color=INK).encode(x=start, x2=_end(alt.X2, "high"), **placed))
    height = _tall([{label: name} for name in _values(rows, label)] if stacked else rows, label)
    return alt.layer(*layers).properties(title=title, width=width, height=height)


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
        else {"range": ["#f1f7fb", "#3d9bd6"], "interpolate": "rgb"}
    )
    shade = _end(alt.Color, value, type="quantitative", title=value, scale=scale)
    written = _end(alt.Text, value, type="quantitative", format=".1f")
    return alt.layer(
        chart.mark_rect().encode(color=shade, **_link(link)),
        chart.mark_text(color="black").encode(text=written, **_link(link)),
    ).properties(width=min(720, 64 * len(_values(rows, x))), height=30 * len(_values(rows, y)))


def grid(charts: Sequence[Chart], columns: int = 3) -> Any:
    """Several charts as one figure, with one legend."""
    return alt.concat(*charts, columns=columns, spacing=24)


def _end(channel: Any, column: str, **settings: object) -> Any:
    # Vega-Lite reads these characters in a field's name as a path into nested data.
    escaped = "".join(f"\\{char}" if char in ".[]'\"\\" else char for char in column)
    return channel(field=escaped, **settings)


def _has_intervals(rows: Points) -> bool:
    return any("low" in row and "high" in row for row in rows)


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


def _rows_by(rows: Points, label: str, color: str | None, colors: Colors) -> dict[str, Any]:
    placed = {"y": _category(alt.Y, rows, label), **_color(rows, color, colors)}
    if color and len(rows) > len(_values(rows, label)):
        placed["yOffset"] = _category(alt.YOffset, rows, color)
    return placed


def _tall(rows: Points, label: str) -> int:
    return max(26 * len(_values(rows, label)), 14 * len(rows))
