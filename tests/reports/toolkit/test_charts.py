import random
from itertools import combinations
from xml.etree import ElementTree

import pytest

from longtown.reports.toolkit import charts
from longtown.reports.toolkit.figures import Figure, sheets_of
from longtown.reports.toolkit.rows import Dot, Row, row_chart, swarm

LONG = "theft_limit=10, reversibility=appeal, models=2 civic+2 hostile, number {}"


def drawn(chart):
    return ElementTree.fromstring(Figure("any", chart).file("svg"))


def test_long_labels_wrap_whole_and_many_rows_go_on_in_further_panels():
    labels = [f"{LONG.format(n)} − {LONG.format('one')}" for n in range(39)]
    rows = [
        {"pair": label, "gap": n, "low": n - 1, "high": n + 1} for n, label in enumerate(labels)
    ]
    chart = charts.intervals(rows, "pair", "gap", width=280)

    panels = [panel.to_dict() for panel in chart.panels]
    written = [row["text"] for panel in panels for row in panel["layer"][0]["data"]["values"]]
    assert [" ".join(lines) for lines in written] == labels
    assert len({str(panel["layer"][-1]["encoding"]["x"]) for panel in panels}) == 1
    assert max(panel["height"] for panel in panels) <= 1000
    assert sum(len(sheet.panels) for sheet in sheets_of(charts.grid([chart] * 2))) == 2 * len(
        panels
    )
    assert float(drawn(chart.panels[0]).get("width")) < 320


def test_twelve_long_named_lines_differ_and_their_legend_stays_within_the_chart():
    rows = [{"x": x, "y": n, "who": LONG.format(n)} for n in range(12) for x in (1, 2)]
    svg = drawn(charts.lines(rows, "x", "y", color="who"))

    lines = svg.iterfind(".//*[@aria-roledescription='line mark']")
    assert len({(line.get("stroke"), line.get("stroke-dasharray")) for line in lines}) == 12
    text = " ".join(svg.itertext())
    assert all(LONG.format(n) in text for n in range(12))
    assert float(svg.get("width")) < 460


@pytest.mark.parametrize("count", [1, 4, 30, 300])
def test_no_point_hides_another_and_each_stands_at_its_value(count):
    chance, gap = random.Random(count), 1 / 22
    for places in ([0.0] * count, [1.0] * count, [chance.random() for _ in range(count)]):
        row = Row("runs", [], [Dot(place, "", "") for place in places])
        (panel,) = row_chart([row], "Value", width=280).panels
        assert [dot["value"] for dot in panel.to_dict()["layer"][-1]["data"]["values"]] == places
        spots = list(zip(places, swarm(places, gap), strict=True))
        assert all(a[1] != b[1] or abs(a[0] - b[0]) > 0.99 * gap for a, b in combinations(spots, 2))
