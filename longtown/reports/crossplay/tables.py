"""The rows of cross-play's tables."""

from collections.abc import Sequence

from longtown.experiments.crossplay.cells import Cell
from longtown.experiments.crossplay.tournament import GameResult
from longtown.reports.short_runs import run_link, short
from longtown.reports.toolkit import text
from longtown.reports.toolkit.text import Range

Rows = list[dict[str, text.Cell]]


def gaps(game: GameResult) -> Rows:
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


def rankings(game: GameResult) -> Rows:
    uniform = game.rankings[0].ranks
    rows: Rows = []
    for player in sorted(uniform, key=uniform.__getitem__):
        rows.append({"Player": short(player)})
        for ranking in game.rankings:
            rows[-1][ranking.weighting.capitalize()] = Range.of(ranking.utility[player])
            rows[-1][f"Rank, {ranking.weighting}"] = ranking.ranks[player]
    return rows


def weights(game: GameResult) -> Rows:
    return [
        {"Partner": short(partner)}
        | {r.weighting.capitalize(): r.weights[partner] for r in game.rankings if r.weights}
        for partner in game.rankings[0].weights or ()
    ]


def exploitability(game: GameResult) -> Rows:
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


def brief(chosen: Sequence[Cell]) -> Rows:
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


def cells(chosen: Sequence[Cell]) -> Rows:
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
        for cell, row in zip(chosen, brief(chosen), strict=True)
    ]


def runs(chosen: Sequence[Cell]) -> Rows:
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
