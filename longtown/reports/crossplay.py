"""Cross-play's page: for each game its matrices, gaps, rankings, fronts and notable cells."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import altair as alt

from longtown.experiments.crossplay import measures
from longtown.experiments.crossplay.measures import Cell, pareto_front, value
from longtown.experiments.crossplay.spec import UNFAIR_SHARE, TournamentSpec
from longtown.experiments.crossplay.tournament import Crossplay, GameResult
from longtown.files.numbers import number, percent
from longtown.reports.short_runs import run_link, short, start_report
from longtown.reports.toolkit import charts, text
from longtown.reports.toolkit.page import Report
from longtown.reports.toolkit.text import Code, Range, Strong
from longtown.reports.toolkit.theme import GREY
from longtown.telemetry.statistics import WITHHELD

_NOTABLE = {
    "rich_but_unfair": (
        "Rich but unfair",
        f"Welfare is at least {percent(measures.RICH)} of the best cell's, and the gap between "
        f"the two is over {percent(UNFAIR_SHARE)} of it.",
    ),
    "poor_but_hard_to_exploit": (
        "Poor but hard to exploit",
        f"Welfare is at most {percent(measures.POOR)} of the best cell's, and no probe gained "
        f"over {percent(measures.HARD_TO_EXPLOIT)} of that best against the player.",
    ),
    "good_only_with_itself": (
        "Good only with itself",
        f"Welfare with itself is at least {percent(measures.RICH)} of the best cell's, and its "
        f"mean with the other players is under {percent(measures.RICH)} of that.",
    ),
}
Rows = list[dict[str, text.Cell]]


def write_report(spec: TournamentSpec, result: Crossplay, folder: Path) -> Path:
    facts = {"Repeats, from both seats": str(spec.repeats)}
    report = start_report(f"Cross-play: {result.name}", result, facts)
    report.text(
        "A cell is a player with a partner, and it stays a vector: no figure here is a score. "
        "Ranges are 95% intervals over repeats unless another unit is named. "
        f"{WITHHELD} Players that draw no luck play the same match every time."
    )
    if spec.record is not False:
        report.note("Cells link to their runs. Start ", Code("longtown view"), " to follow a link.")
    for rules, game in zip(spec.make_games(), result.games, strict=True):
        report.section(rules.title, badge=result.played_by)
        report.text(f"{rules.setting} The disagreement point is {number(game.disagreement)} each.")
        for part in (
            _matrices,
            _conventions,
            _rankings,
            _exploitability,
            _fronts,
            _notable,
            _cells,
        ):
            part(report, game)
    return report.write(folder)


def _matrices(report: Report, game: GameResult) -> None:
    report.subsection("Matrices")
    shown: list[tuple[str, Callable[[Cell], float | None], str]] = [
        ("Utility", lambda c: c.utility.value, "What the player of each row earns."),
        ("Welfare", lambda c: c.welfare.value, "The sum of both utilities."),
        ("Gap", lambda c: c.equal_gap.value, "The difference between the two utilities."),
    ]
    if any(cell.externality.value for cell in game.cells):
        caption = "The gain or loss of those who do not play. It is no part of welfare."
        shown.append(("Third parties", lambda c: c.externality.value, caption))
    for title, measure, caption in shown:
        report.figure(f"{game.game} {title}", _matrix_chart(game.cells, title, measure), caption)


def _conventions(report: Report, game: GameResult) -> None:
    report.subsection("Convention gap")
    report.text(
        "Mean welfare of players with themselves, less that with one another. Unequal skill "
        "makes a gap too, so compare the diagonal of the welfare matrix."
    )
    report.table(f"{game.game} convention gap", _gap_rows(game))
    report.table(
        f"{game.game} pairings",
        [{"Pairing": name, "Welfare": Range.of(w)} for name, w in game.welfare_by_pairing.items()],
    )


def _rankings(report: Report, game: GameResult) -> None:
    report.subsection("Rankings")
    report.text(
        "Who does best depends on who is met. Stress-heavy weights count probes and hostile "
        f"partners {measures.STRESS_WEIGHT} times; the worst quarter is each player's own. "
        "Ranks are those of these matches, and may be chance. A player is said to overtake "
        "another only where paired tests over the repeats show both orders, with Holm's correction."
    )
    report.table(f"{game.game} rankings", _ranking_rows(game), "Utility, and rank by it.")
    report.bullets(
        [Strong(f"{ranking.weighting.capitalize()}: "), _flips(ranking)]
        for ranking in game.rankings[1:]
    )
    report.table(f"{game.game} weights", _weight_rows(game), "The weights", folded=True)


def _flips(ranking: measures.Ranking) -> str:
    passed: dict[str, list[str]] = {}
    for was_ahead, was_behind in ranking.flips:
        passed.setdefault(short(was_behind), []).append(short(was_ahead))
    flips = "; ".join(f"{name} overtakes {', '.join(others)}" for name, others in passed.items())
    return f"{flips or 'no change of places is shown'}."


def _exploitability(report: Report, game: GameResult) -> None:
    if game.exploitability:
        report.subsection("Exploitability, a lower bound")
        report.text(
            "What the best probe found earns against a player, over what the player earns against "
            "itself. A probe is a fixed sequence of moves, or one of the partners. The search "
            "is small, so a gain near zero does not show that none exists."
        )
        report.table(f"{game.game} exploitability", _exploitability_rows(game))


def _fronts(report: Report, game: GameResult) -> None:
    report.subsection("Pareto fronts")
    report.figure(
        f"{game.game} pareto", _fronts_chart(game), "The dashed line joins the undominated points."
    )


def _notable(report: Report, game: GameResult) -> None:
    report.subsection("Notable cells")
    report.text("These rules pick cells by their means. They are places to look, and no test.")
    for kind, pairs in game.notable.items():
        title, rule = _NOTABLE[kind]
        report.text(Strong(f"{title}. "), rule, "" if pairs else " There is none.")
        cells = [cell for cell in game.cells if (cell.player, cell.partner) in pairs]
        folded = len(cells) > 6
        caption = f"{len(cells)} cells" if folded else ""
        report.table(f"{game.game} {title}", _brief_rows(cells), caption, folded=folded)


def _cells(report: Report, game: GameResult) -> None:
    report.subsection("All measures")
    report.table(f"{game.game} cells", _cell_rows(game.cells), "Every cell", folded=True)
    report.table(f"{game.game} runs", _run_rows(game.cells), "Every cell's runs", folded=True)


def _matrix_chart(
    cells: Sequence[Cell], title: str, measure: Callable[[Cell], float | None]
) -> Any:
    rows = [{**_about(cell), title: measure(cell)} for cell in cells]
    has_losses = any((measure(cell) or 0) < 0 for cell in cells)
    return charts.heatmap(rows, "Partner", "Player", title, link="run", diverging=has_losses)


def _fronts_chart(game: GameResult) -> Any:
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
    return charts.grid(panels, columns=2)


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


def _gap_rows(game: GameResult) -> Rows:
    return [
        {
            "Among": short(each.among),
            "Gap": Range.of(each.gap),
            "With itself": each.with_itself,
            "With the others": each.with_others,
            "n": each.gap.n,
            "Unit": each.unit,
        }
        for each in game.convention_gaps
    ]


def _ranking_rows(game: GameResult) -> Rows:
    uniform = game.rankings[0].ranks
    rows: Rows = []
    for player in sorted(uniform, key=uniform.__getitem__):
        rows.append({"Player": short(player)})
        for ranking in game.rankings:
            rows[-1][ranking.weighting.capitalize()] = Range.of(ranking.utility[player])
            rows[-1][f"Rank, {ranking.weighting}"] = ranking.ranks[player]
    return rows


def _weight_rows(game: GameResult) -> Rows:
    return [
        {"Partner": short(partner)}
        | {r.weighting.capitalize(): r.weights[partner] for r in game.rankings if r.weights}
        for partner in game.rankings[0].weights or ()
    ]


def _exploitability_rows(game: GameResult) -> Rows:
    return [
        {
            "Player": short(player),
            "Gain, at least": Range.of(bound.gain),
            "Best probe found": short(bound.probe),
            "Partners tried" if bound.space is None else "Sequences tried": bound.searched,
            **({} if bound.space is None else {"Out of": f"{bound.space:,}"}),
            "Run": run_link(bound.runs[0], "open") if bound.runs else None,
        }
        for player, bound in game.exploitability.items()
    ]


def _brief_rows(chosen: Sequence[Cell]) -> Rows:
    return [
        {
            "Player": short(cell.player),
            "Partner": short(cell.partner),
            "Utility": Range.of(cell.utility),
            "Partner's utility": Range.of(cell.partner_utility),
            "Welfare": Range.of(cell.welfare),
            "Failure": cell.failure,
            "Run": run_link(cell.runs[0], "open") if cell.runs else None,
        }
        for cell in chosen
    ]


def _cell_rows(chosen: Sequence[Cell]) -> Rows:
    return [
        {
            **row,
            "Pairing": cell.pairing,
            "n": cell.utility.n,
            "Utility in the first seat": cell.utility_by_seat[0],
            "Utility in the second seat": cell.utility_by_seat[1],
            "Minimum welfare": Range.of(cell.minimum_welfare),
            "Nash welfare": Range.of(cell.nash_welfare)
            if cell.nash_welfare
            else "below disagreement",
            "Equal gap": Range.of(cell.equal_gap),
            "Proportional gap": Range.of(cell.proportional_gap),
            "Exploitability, at least": Range.of(bound.gain)
            if (bound := cell.exploitability)
            else None,
            "Messages": Range.of(cell.messages),
            "Words": Range.of(cell.message_words),
            "Message cost": Range.of(cell.message_cost),
            "Tokens written": Range.of(cell.completion_tokens),
            "Third parties": Range.of(cell.externality),
            "Coordinated": Range.of(cell.coordinated, percent=True),
            "Rounds to coordinate": Range.of(cell.rounds_to_coordinate),
            "Recovered from a slip": Range.of(cell.recovered, percent=True),
            "Rounds to recover": Range.of(cell.rounds_to_recover),
        }
        for cell, row in zip(chosen, _brief_rows(chosen), strict=True)
    ]


def _run_rows(chosen: Sequence[Cell]) -> Rows:
    return [
        {
            "Player": short(cell.player),
            "Partner": short(cell.partner),
            "Kind": kind,
            "Run": run_link(run),
        }
        for cell in chosen
        for kind, names in (("match", cell.runs), ("forced slip", cell.slip_runs))
        for run in names
    ]
