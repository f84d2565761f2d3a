"""A chart as SVG and PDF files, and as markup whose panels wrap to the width of the page."""

import json
import re
import secrets
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

import orjson
import vl_convert

from longtown.reports.toolkit.text import is_safe_link, printable, wrapped
from longtown.reports.toolkit.theme import CHARACTER, CONFIG, HEIGHT, PALETTE, WIDTH

_SVG = "http://www.w3.org/2000/svg"
_HOVERED_MARKS = {"point", "circle", "square", "bar", "rect mark", "tick"}
# Random, so that no text in a label can pose as an address. It is never written out.
_LINK_FOLLOWS = f" {secrets.token_hex()} "
_SPACING = 16
# In pixels: a printed page, what a title and an axis add to a panel, and a phone's width.
_SHEET, _FRAME, _NARROW = 1200, 70, 330


class Chart(Protocol):
    """Any Altair chart, a `Spec` or a `Grid`."""

    def to_dict(self, validate: bool = ...) -> dict[str, Any]: ...


@dataclass(frozen=True)
class Spec:
    """A chart written in Vega-Lite itself."""

    spec: dict[str, Any]

    def to_dict(self, validate: bool = False) -> dict[str, Any]:
        return self.spec


@dataclass(frozen=True)
class Grid:
    """Panels that stand in `columns` in a figure's files, and as many as fit on the page."""

    panels: Sequence[Chart]
    columns: int = 3

    def to_dict(self, validate: bool = False) -> dict[str, Any]:
        return {"concat": [panel.to_dict(validate=False) for panel in self.panels]}


def sheets_of(chart: Chart) -> list[Chart]:
    """The chart, in as many parts as it needs for each to fit a printed page."""
    if not isinstance(chart, Grid):
        return [chart]
    specs, sheets, used = chart.to_dict()["concat"], [list[Chart]()], 0
    for start in range(0, len(specs), chart.columns):
        row = specs[start : start + chart.columns]
        height = _FRAME + max(spec.get("height", HEIGHT) for spec in row)
        if used and used + height > _SHEET:
            sheets.append([])
            used = 0
        sheets[-1] += map(Spec, row)
        used += height
    return [Grid(panels, chart.columns) for panels in sheets if panels]


@dataclass(frozen=True)
class Figure:
    name: str
    chart: Chart
    caption: str = ""

    def render(self, folder: Path) -> str:
        """Write NAME.svg and NAME.pdf into the folder, and return the markup for the page."""
        rows = self._drawn()
        svg = _joined(rows)
        (folder / f"{self.name}.svg").write_text(svg, encoding="utf-8")
        (folder / f"{self.name}.pdf").write_bytes(vl_convert.svg_to_pdf(svg))
        return "".join(_markup(panel) for row in rows for panel in row)

    def file(self, form: str) -> bytes:
        """As "svg" or "pdf"."""
        svg = _joined(self._drawn())
        return bytes(vl_convert.svg_to_pdf(svg)) if form == "pdf" else svg.encode()

    def _drawn(self) -> list[list[Element]]:
        grid = self.chart if isinstance(self.chart, Grid) else Grid([self.chart])
        specs = [_prepared(spec) for spec in grid.to_dict()["concat"]]
        legend = _take_shared_legend(specs)
        panels = [_draw(spec, f"{self.name}-{n}") for n, spec in enumerate(specs)]
        rows = [panels[n : n + grid.columns] for n in range(0, len(panels), grid.columns)]
        if legend:
            rows.insert(0, [_draw(legend, f"{self.name}-legend")])
            rows[0][0].set("class", "legend")
        return rows


def _draw(spec: dict[str, Any], name: str) -> Element:
    _fit_text(spec)
    text = orjson.dumps(spec | {"config": CONFIG}, option=orjson.OPT_SERIALIZE_NUMPY).decode()
    # No base URL is allowed, so a chart can never fetch anything.
    return _finished(vl_convert.vegalite_to_svg(text, allowed_base_urls=[]), name)


def _colors_in(spec: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """The colour encodings that list their categories and have a legend."""
    color = spec.get("encoding", {}).get("color", {})
    listed = color.get("type") == "nominal" and "domain" in (color.get("scale") or ())
    if listed and color.get("legend", {}) is not None:
        yield color
    for layer in spec.get("layer", ()):
        yield from _colors_in(layer)


def _take_shared_legend(specs: list[dict[str, Any]]) -> dict[str, Any] | None:
    """If several panels have one legend, they lose it, and this chart is that legend alone."""
    colors = [color for spec in specs for color in _colors_in(spec)]
    if len(specs) < 2 or not colors or any(color != colors[0] for color in colors):
        return None
    if len(colors[0]["scale"]["domain"]) > len(PALETTE):
        return None  # It tells dashes or shapes too.
    shared = {"color": dict(colors[0])}
    for color in colors:
        color["legend"] = None
    return {"data": {"values": []}, "mark": "point", "encoding": shared, "width": 1, "height": 1}


def _fit_text(spec: dict[str, Any]) -> None:
    """Wrap the title and the legend's labels, which would otherwise widen the chart."""
    width = spec.get("width", WIDTH)
    if title := spec.get("title"):
        room = int((max(width, 180) + 30) / CHARACTER)
        title = spec["title"] = {"text": title} if isinstance(title, str) else title
        for key, share in (("text", 0.8), ("subtitle", 0.95)):
            if isinstance(title.get(key), str):
                title[key] = wrapped(title[key], room * share) if title[key] else ""
    room = int((max(width, _NARROW) - 20) / CHARACTER)
    for color in _colors_in(spec):
        names = [str(name) for name in color["scale"]["domain"]]
        lines = json.dumps([wrapped(name, room) for name in names])
        color["legend"] = color.get("legend", {}) | {
            "columns": max(1, room // (max(map(len, names), default=0) + 5)),
            "labelFontSize": 11,
            "labelExpr": f"{lines}[indexof({json.dumps(names)}, '' + datum.value)]",
        }


def _joined(rows: Sequence[Sequence[Element]]) -> str:
    root, y, width = Element("svg", xmlns=_SVG), 0.0, 0.0
    cell = max(_size(p, "width") for row in rows for p in row if p.get("class") != "legend")
    for row in rows:
        for column, panel in enumerate(row):
            x = column * (cell + _SPACING)
            ElementTree.SubElement(root, "g", transform=f"translate({x:g},{y:g})").extend(panel)
            width = max(width, x + _size(panel, "width"))
        y += max(_size(panel, "height") for panel in row) + _SPACING
    height = y - _SPACING
    root.attrib |= {"width": f"{width:g}", "height": f"{height:g}"}
    root.set("viewBox", f"0 0 {width:g} {height:g}")
    return ElementTree.tostring(root, encoding="unicode")


def _size(panel: Element, side: str) -> float:
    return float(panel.attrib[side])


def _markup(panel: Element) -> str:
    svg = ElementTree.tostring(panel, encoding="unicode")
    kind = "legend" if panel.get("class") == "legend" else "panel"
    return f'<div class="{kind}" style="--width: {_size(panel, "width"):g}px">{svg}</div>'


def _prepared(part: Any) -> Any:
    if isinstance(part, dict):
        part = {key: _prepared(item) for key, item in part.items()}
        if "mark" in part and "href" in part.get("encoding", ()):
            _move_link_to_description(part)
    elif isinstance(part, list):
        return [_prepared(item) for item in part]
    return printable(part) if isinstance(part, str) else part


def _move_link_to_description(layer: dict[str, Any]) -> None:
    """Vega's static renderer fails on `href`, so the address rides in the mark's description."""
    encoding = layer["encoding"]

    def value(channel: str) -> str:
        column = re.sub(r"\\(.)", r"\1", encoding[channel]["field"])
        return f"datum[{json.dumps(column)}]"

    shown = ["description"] if "description" in encoding else ["x", "y", "color"]
    label = ", ".join(value(c) for c in shown if "field" in encoding.get(c, ()))
    formula = f"join([{label}], ', ') + '{_LINK_FOLLOWS}' + ({value('href')} || '')"
    layer.setdefault("transform", []).append({"calculate": formula, "as": "_described"})
    encoding["description"] = {"field": "_described", "type": "nominal"}
    del encoding["href"]


def _finished(svg: str, name: str) -> Element:
    """Give marks their hover text and links, and make ids unique among the page's figures."""
    root = ElementTree.fromstring(svg)
    root.set("xmlns", _SVG)
    for element in list(root.iter()):
        element.tag = element.tag.removeprefix(f"{{{_SVG}}}")
        if "id" in element.attrib:
            element.set("id", f"{name}-{element.get('id')}")
        for key in {"clip-path", "fill", "stroke"} & element.attrib.keys():
            element.set(key, re.sub(r"^url\(#", f"url(#{name}-", element.attrib[key]))
        for index, mark in enumerate(element):
            element[index] = _interactive(mark)
    return root


def _interactive(mark: Element) -> Element:
    label, href = mark.get("aria-label", ""), ""
    if mark.get("role") == "graphics-symbol" and _LINK_FOLLOWS in label:
        label, _, href = label.rpartition(_LINK_FOLLOWS)
        mark.set("aria-label", label)
    if mark.get("aria-roledescription") in _HOVERED_MARKS:
        ElementTree.SubElement(mark, "title").text = label
    if not href or not is_safe_link(href):
        return mark
    link = Element("a", href=href)
    link.append(mark)
    return link
