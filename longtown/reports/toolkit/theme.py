"""One look for every chart, readable with any kind of colour blindness."""

from collections.abc import Iterable
from itertools import cycle
from typing import Any

# Okabe and Ito's palette without its yellow and black, which vanish on one background or the
# other, then three of Paul Tol's muted colours.
BLUE, VERMILION, GREEN, ORANGE, PURPLE, SKY = (
    "#0072b2", "#d55e00", "#009e73", "#e69f00", "#cc79a7", "#56b4e9",
)  # fmt: skip
GREY = "#8b949e"
PALETTE = [BLUE, VERMILION, GREEN, ORANGE, PURPLE, SKY, "#999933", "#aa4499", "#44aa99", GREY]

# The page's style sheet swaps these three in dark mode.
INK, MUTED, GRID = "#1f2933", "#5b6670", "#e3e7eb"

# A chart of this size fills a paper's column, and can be read on a phone.
WIDTH, HEIGHT = 380, 230
PANEL_WIDTH = 280
CHARACTER = 5.8  # A label's pixels for each character, with some to spare.
# More lines than this cannot be told apart in one chart.
MOST_LINES = 8

_LABELS = {
    "labelColor": MUTED,
    "labelFontSize": 12,
    "labelLimit": 0,
    "titleColor": INK,
    "titleFontSize": 12,
    "titleFontWeight": "normal",
}

CONFIG: dict[str, Any] = {
    "font": "Helvetica, Arial, Liberation Sans, sans-serif",
    "background": "transparent",
    "view": {"stroke": None, "continuousWidth": WIDTH, "continuousHeight": HEIGHT},
    "axis": {**_LABELS, "gridColor": GRID, "domainColor": GRID, "tickColor": GRID},
    "axisX": {"labelAngle": 0},
    "axisQuantitative": {"tickCount": 6},
    "legend": {**_LABELS, "orient": "top", "columns": 3, "symbolOpacity": 1},
    "header": {**_LABELS, "labelColor": INK, "labelFontWeight": "bold"},
    "title": {"color": INK, "fontSize": 13, "anchor": "start", "subtitleColor": MUTED},
    "range": {
        "category": PALETTE,
        "heatmap": {"scheme": "viridis"},
        "ramp": {"scheme": "viridis"},
        "diverging": {"scheme": "blueorange"},
    },
    "mark": {"color": BLUE},
    "line": {"strokeWidth": 2},
    "point": {"filled": True, "size": 60, "opacity": 1},
    "text": {"color": INK, "fontSize": 12},
}


def colors_of(names: Iterable[str]) -> dict[str, str]:
    return dict(zip(names, cycle(PALETTE), strict=False))
