"""The `crossplay` command."""

from collections import Counter
from typing import TYPE_CHECKING, Annotated

from typer import Option, Typer

from longtown import api
from longtown.cli.output import print_table, say
from longtown.cli.short_runs import SharedFlags, listed, ranged, with_shared_flags

if TYPE_CHECKING:
    from longtown.experiments.crossplay.tournament import Crossplay, GameResult

commands = Typer()


@commands.command()
@with_shared_flags
def crossplay(
    shared: SharedFlags,
    game: Annotated[
        list[str] | None,
        Option(
            metavar="NAME,...",
            help="dilemma, coordination, commons or town. Default: the first three.",
        ),
    ] = None,
    model: Annotated[
        list[str] | None,
        Option(
            metavar="NAME[=SEEDS]",
            help="A player: any model that `run` takes. May be repeated.",
        ),
    ] = None,
    probe: Annotated[
        list[str] | None,
        Option(metavar="NAME,...", help="Fixed partners in place of the usual ones, or 'none'."),
    ] = None,
    repeats: Annotated[
        int | None, Option(metavar="N", help="Of each pair, from both seats. Default: 3.")
    ] = None,
    talk: Annotated[bool, Option("--talk", help="Allow a paid message before each round.")] = False,
    search: Annotated[
        int | None,
        Option(metavar="N", help="Matches spent seeking each player's best probe. Default: 40."),
    ] = None,
) -> None:
    """See how players do with strangers, for whom, and at whose cost."""
    from longtown.scenarios.crossplay import CrossplaySpec

    probes = listed(probe)
    spec = shared.read(
        CrossplaySpec,
        model,
        games=listed(game),
        probes=probes and [name for name in probes if name.casefold() != "none"],
        repeats=repeats,
        talk=talk or None,
        search=search,
    )
    shared.carry_out(spec, api.estimate_crossplay, api.crossplay, _print)


def _print(result: "Crossplay") -> None:
    say(f"Played by {result.played_by}. Ranges are 95% intervals.")
    for game in result.games:
        _print_game(game)


def _print_game(game: "GameResult") -> None:
    uniform, bounds = game.rankings[0], game.exploitability
    say(f"\n{game.game}: utility (rank), n = {game.cells[0].utility.n}", "bold")
    print_table(
        ["player", *(ranking.weighting for ranking in game.rankings), "exploitable by at least"],
        [
            [
                player,
                *(f"{ranged(r.utility[player], '.1f')} ({r.ranks[player]})" for r in game.rankings),
                f"{ranged(bounds[player].gain, '.1f')}, {bounds[player].searched} tried"
                if bounds
                else None,
            ]
            for player in sorted(uniform.ranks, key=uniform.ranks.__getitem__)
        ],
        indent="  ",
    )
    failures = Counter(cell.failure for cell in game.cells).most_common()
    say(f"  Cells by kind of failure: {', '.join(f'{kind} {n}' for kind, n in failures)}")
    for gap in game.convention_gaps:
        size = f"n = {gap.gap.n} {gap.unit}"
        say(f"  Convention gap among {gap.among}: {ranged(gap.gap, '.1f')}, {size}")
