"""Cross-play's charts."""

from collections.abc import Callable, Sequence
from typing import Any

import altair as alt

from longtown.experiments.crossplay.cells import Cell
from longtown.experiments.crossplay.measures import pareto_front
from longtown.experiments.crossplay.standings import value
from longtown.experiments.crossplay.tournament import GameResult
from longtown.reports.short_runs import run_link, short
from longtown.reports.toolkit import charts
from longtown.reports.toolkit.theme import GREY


def matrix(cells: Sequence[Cell], title: str, measure: Callable[[Cell], float | None]) -> Any:
    rows = [{**_about(cell), title: measure(cell)} for cell in cells]
    has_losses = any((measure(cell) or 0) < 0 for cell in cells)
    return charts.heatmap(
        rows, "Partner", "Player", title, link="run", number_format=".1f", diverging=has_losses
    )


def fronts(game: GameResult) -> Any:
    points = [
        {
            **_about(cell),
            "Player's utility": value(cell.utility),
            "Partner's utility": value(cell.partner_utility),
            "Welfare": value(cell.welfare),
            "Gap between the two": value(cell.equal_gap),
        }
        for cell in game.cells
    ]
    panels = [
        _front(points, "Player's utility", "Partner's utility", 1, color="Pairing"),
        _front(points, "Gap between the two", "Welfare", -1, color="Pairing"),
    ]
    if game.exploitability:
        x, y = "Exploitability, at least", "Utility, uniform weights"
        uniform = game.rankings[0].utility
        players: list[dict[str, Any]] = [
            {"name": short(player), x: value(bound.gain), y: value(uniform[player]), "run": ""}
            for player, bound in game.exploitability.items()
        ]
        panels.append(_front(players, x, y, -1, color="name"))
    return charts.grid(panels, columns=2).resolve_scale(color="independent")


def _front(rows: list[dict[str, Any]], x: str, y: str, x_sign: int, color: str) -> Any:
    """More of `y` is better, and of `x` too unless `x_sign` is negative."""
    undominated = pareto_front([(x_sign * row[x], row[y]) for row in rows])
    corners = [{"x": row[x], "y": row[y]} for row, on in zip(rows, undominated, strict=True) if on]
    line = charts.base(corners).mark_line(
        color=GREY, strokeDash=[4, 3], point={"filled": False, "size": 200, "color": GREY}
    )
    dots = charts.scatter(rows, x, y, color=color, link="run", hover="name", width=320, height=240)
    dots.encoding.x["scale"] = dots.encoding.y["scale"] = {"zero": False, "padding": 12}
    dots.encoding.color["legend"] = {"columns": 3}
    return alt.layer(dots, line.encode(x=alt.X("x:Q", title=x), y=alt.Y("y:Q", title=y)))


def _about(cell: Cell) -> dict[str, Any]:
    player, partner = short(cell.player), short(cell.partner)
    return {
        "Player": player,
        "Partner": partner,
        "Pairing": cell.pairing,
        "name": f"{player} with {partner}",
        "run": run_link(cell.runs[0]).href if cell.runs else "",
    }
