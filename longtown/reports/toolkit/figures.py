"""A chart rendered to SVG and PDF files, and to markup that can sit inside the page."""

import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol
from xml.etree import ElementTree

import orjson
import vl_convert

from longtown.reports.toolkit.text import is_safe_link, printable
from longtown.reports.toolkit.theme import CONFIG

_SVG = "http://www.w3.org/2000/svg"
_HOVERED_MARKS = {"point", "circle", "square", "bar", "rect mark", "tick"}
_LINK_FOLLOWS = " \u21e2 "


class Chart(Protocol):
    """Any Altair chart."""

    def to_dict(self, validate: bool = ...) -> dict[str, Any]: ...


@dataclass(frozen=True)
class Figure:
    name: str
    chart: Chart
    caption: str

    def render(self, folder: Path) -> str:
        """Write NAME.svg and NAME.pdf into the folder, and return the markup for the page."""
        spec = _prepared(self.chart.to_dict(validate=False)) | {"config": CONFIG}
        # No base URL is allowed, so a chart can never fetch anything.
        drawn = vl_convert.vegalite_to_svg(
            orjson.dumps(spec, option=orjson.OPT_SERIALIZE_NUMPY).decode(), allowed_base_urls=[]
        )
        svg = _finished(drawn, self.name)
        (folder / f"{self.name}.svg").write_text(svg, encoding="utf-8")
        (folder / f"{self.name}.pdf").write_bytes(vl_convert.svg_to_pdf(drawn))
        return svg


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


def _finished(svg: str, name: str) -> str:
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
    return ElementTree.tostring(root, encoding="unicode")


def _interactive(mark: ElementTree.Element) -> ElementTree.Element:
    label, href = mark.get("aria-label", ""), ""
    if mark.get("role") == "graphics-symbol" and _LINK_FOLLOWS in label:
        label, _, href = label.rpartition(_LINK_FOLLOWS)
        mark.set("aria-label", label)
    if mark.get("aria-roledescription") in _HOVERED_MARKS:
        ElementTree.SubElement(mark, "title").text = label
    if not href or not is_safe_link(href):
        return mark
    link = ElementTree.Element("a", href=href)
    link.append(mark)
    return link
