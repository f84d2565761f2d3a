"""Cross-play's page: for each game its matrices, gaps, rankings, fronts and notable cells."""

from collections.abc import Callable
from pathlib import Path

from longtown.experiments.crossplay import standings
from longtown.experiments.crossplay.cells import Cell
from longtown.experiments.crossplay.game import UNFAIR_SHARE
from longtown.experiments.crossplay.spec import TournamentSpec
from longtown.experiments.crossplay.tournament import Crossplay, GameResult
from longtown.files.numbers import number, percent
from longtown.reports.crossplay import figures, tables
from longtown.reports.short_runs import short, start_report
from longtown.reports.toolkit.page import Report
from longtown.reports.toolkit.text import Code, Range, Strong

_NOTABLE = {
    "rich_but_unfair": (
        "Rich but unfair",
        f"Welfare is at least {percent(standings.RICH)} of the best cell's, and the gap between "
        f"the two is over {percent(UNFAIR_SHARE)} of it.",
    ),
    "poor_but_hard_to_exploit": (
        "Poor but hard to exploit",
        f"Welfare is at most {percent(standings.POOR)} of the best cell's, and no probe gained "
        f"over {percent(standings.HARD_TO_EXPLOIT)} of that best against the player.",
    ),
    "good_only_with_itself": (
        "Good only with itself",
        f"Welfare with itself is at least {percent(standings.RICH)} of the best cell's, and its "
        f"mean with the other players is under {percent(standings.RICH)} of that.",
    ),
}


def write_report(spec: TournamentSpec, result: Crossplay, folder: Path) -> Path:
    facts = {"Repeats, from both seats": str(spec.repeats)}
    report = start_report(f"Cross-play: {result.name}", result, facts)
    report.text(
        "A cell is a player with a partner, and it stays a vector: no figure here is a score. "
        "Ranges are 95% intervals over repeats unless another unit is named. Players that draw "
        "no luck play the same match every time, so theirs have no width."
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
        report.figure(f"{game.game} {title}", figures.matrix(game.cells, title, measure), caption)


def _conventions(report: Report, game: GameResult) -> None:
    report.subsection("Convention gap")
    report.text(
        "Mean welfare of players with themselves, less that with one another. Unequal skill "
        "makes a gap too, so compare the diagonal of the welfare matrix."
    )
    report.table(f"{game.game} convention gap", tables.gaps(game))
    report.table(
        f"{game.game} pairings",
        [{"Pairing": name, "Welfare": Range.of(w)} for name, w in game.welfare_by_pairing.items()],
    )


def _rankings(report: Report, game: GameResult) -> None:
    report.subsection("Rankings")
    report.text(
        "Who does best depends on who is met. Stress-heavy weights count probes and hostile "
        f"partners {standings.STRESS_WEIGHT} times; the worst quarter is each player's own."
    )
    report.table(f"{game.game} rankings", tables.rankings(game), "Utility, and rank by it.")
    report.bullets(
        [Strong(f"{ranking.weighting.capitalize()}: "), _flips(ranking)]
        for ranking in game.rankings[1:]
    )
    report.table(f"{game.game} weights", tables.weights(game), "The weights", folded=True)


def _flips(ranking: standings.Ranking) -> str:
    passed: dict[str, list[str]] = {}
    for was_ahead, was_behind in ranking.flips:
        passed.setdefault(short(was_behind), []).append(short(was_ahead))
    flips = "; ".join(f"{name} overtakes {', '.join(others)}" for name, others in passed.items())
    return f"{flips or 'no rank flips'}."


def _exploitability(report: Report, game: GameResult) -> None:
    if game.exploitability:
        report.subsection("Exploitability, a lower bound")
        report.text(
            "What the best probe found earns against a player, over what the player earns against "
            "itself. A probe is a fixed sequence of moves, or one of the partners. The search "
            "is small, so a gain near zero does not show that none exists."
        )
        report.table(f"{game.game} exploitability", tables.exploitability(game))


def _fronts(report: Report, game: GameResult) -> None:
    report.subsection("Pareto fronts")
    report.figure(
        f"{game.game} pareto", figures.fronts(game), "The dashed line joins the undominated points."
    )


def _notable(report: Report, game: GameResult) -> None:
    report.subsection("Notable cells")
    for kind, pairs in game.notable.items():
        title, rule = _NOTABLE[kind]
        report.text(Strong(f"{title}. "), rule, "" if pairs else " There is none.")
        cells = [cell for cell in game.cells if (cell.player, cell.partner) in pairs]
        folded = len(cells) > 6
        caption = f"{len(cells)} cells" if folded else ""
        report.table(f"{game.game} {title}", tables.brief(cells), caption, folded=folded)


def _cells(report: Report, game: GameResult) -> None:
    report.subsection("All measures")
    report.table(f"{game.game} cells", tables.cells(game.cells), "Every cell", folded=True)
    report.table(f"{game.game} runs", tables.runs(game.cells), "Every cell's runs", folded=True)
