"""Checking an SVG picture that an agent drew: shapes and text, and nothing that runs or loads."""

import re
from xml.etree import ElementTree

from longtown.world.turn import Refusal

_NAMESPACE = "http://www.w3.org/2000/svg"
_MAX_DEPTH = 16
_ELEMENTS = (
    *("svg", "g", "rect", "circle", "ellipse", "line", "polyline", "polygon", "path", "text"),
    *("tspan", "title", "defs", "linearGradient", "radialGradient", "stop"),
)
_ATTRIBUTE = re.compile(
    r"[xy][12]?|[crdf][xy]|r|d|id|width|height|viewBox|points|transform|offset|opacity"
    r"|gradientUnits|text-anchor|dominant-baseline|(fill|stroke|stop|font)(-[a-z]+)?"
)
# The only url() is one that points inside the picture.
_VALUE = re.compile(r"url\(#[\w-]+\)|(?!.*url)[\w\s#%.,()'+-]*", re.IGNORECASE | re.DOTALL)


def clean_svg(markup: str) -> str:
    """The picture, written afresh without the attributes that are not plain styling."""
    if "<!" in re.sub("<!--", "", markup):
        raise Refusal("Leave out DOCTYPE, entities and CDATA.")
    try:
        root = ElementTree.fromstring(markup)
    except (ElementTree.ParseError, ValueError) as error:
        raise Refusal(f"That is not well-formed SVG: {error}.") from None
    _clean(root, 1)
    if root.tag != "svg":
        raise Refusal("A picture starts with <svg>.")
    root.set("xmlns", _NAMESPACE)
    return ElementTree.tostring(root, encoding="unicode")


def _clean(element: ElementTree.Element, depth: int) -> None:
    element.tag = element.tag.removeprefix(f"{{{_NAMESPACE}}}")
    if element.tag not in _ELEMENTS:
        raise Refusal(f"<{element.tag[:30]}> is not allowed. Use: {', '.join(_ELEMENTS)}.")
    if depth > _MAX_DEPTH:
        raise Refusal(f"Nest elements at most {_MAX_DEPTH} deep.")
    element.attrib = {
        name: value
        for name, value in element.attrib.items()
        if _ATTRIBUTE.fullmatch(name) and _VALUE.fullmatch(value)
    }
    for child in element:
        _clean(child, depth + 1)
