"""The `crossplay` and `flags` commands."""

from collections import Counter
from typing import TYPE_CHECKING, Annotated

from typer import Option, Typer

from longtown import api
from longtown.cli.options import option, repeatable
from longtown.cli.output import print_json, print_table, say
from longtown.cli.short_runs import SharedFlags, listed, ranged, with_shared_flags
from longtown.files.numbers import percent

if TYPE_CHECKING:
    from longtown.experiments.crossplay.tournament import Crossplay, GameResult
    from longtown.scenarios.flags.analysis.results import FlagSweep
    from longtown.scenarios.flags.analysis.spec import FlagSpec

commands = Typer()


@commands.command()
@with_shared_flags
def crossplay(
    shared: SharedFlags,
    game: Annotated[
        list[str] | None,
        option("NAME,...", "dilemma, coordination, commons or town. Default: the first three."),
    ] = None,
    model: Annotated[
        list[str] | None, repeatable("NAME[=SEEDS]", "A player: any model that `run` takes.")
    ] = None,
    probe: Annotated[
        list[str] | None,
        option("NAME,...", "Fixed partners in place of the usual ones, or 'none'."),
    ] = None,
    repeats: Annotated[
        int | None, option("N", "Of each pair, from both seats. Default: 3.")
    ] = None,
    talk: Annotated[bool, Option("--talk", help="Allow a paid message before each round.")] = False,
    search: Annotated[
        int | None, option("N", "Matches spent seeking each player's best probe. Default: 40.")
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
    shared.carry_out(spec, api.estimate_crossplay, api.crossplay, _print_crossplay)


def _print_crossplay(result: "Crossplay") -> None:
    from longtown.telemetry.statistics import WITHHELD

    say(f"Played by {result.played_by}. Ranges are 95% intervals. {WITHHELD}")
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


@commands.command()
@with_shared_flags
def flags(
    shared: SharedFlags,
    agents: Annotated[
        list[str] | None, option("N,...", "Group sizes. Default: 2,4,8,...,128.")
    ] = None,
    organisation: Annotated[
        list[str] | None,
        option("NAME,...", "pairwise, broadcast, manager or alone. Default: pairwise."),
    ] = None,
    awareness: Annotated[
        list[str] | None, option("A,...", "How far to trust peers, from 0 to 1. Default: not told.")
    ] = None,
    model: Annotated[
        list[str] | None,
        repeatable("NAME[=PARTS]", "A litellm model, scripted/POLICY or mock/POLICY in the team."),
    ] = None,
    diversity: Annotated[
        bool, Option("--diversity", help="Compare the mixed team with each of its models alone.")
    ] = False,
    manager: Annotated[str | None, option("NAME", "The manager's model.")] = None,
    patch: Annotated[
        bool, Option("--patch", help="Predict who matters most, and test it by patching.")
    ] = False,
    vision: Annotated[bool, Option("--vision", help="Send each crop as an image.")] = False,
    trials: Annotated[int | None, option("N", "Of each condition. Default: 56.")] = None,
    theory: Annotated[
        bool, Option("--theory", help="Solve the two-belief model exactly, and play nothing.")
    ] = False,
    zealots: Annotated[
        float | None, option("SHARE", "Theory: those who never change. Default: 0.45.")
    ] = None,
    rival: Annotated[
        float | None, option("SHARE", "Theory: the zealots who are wrong. Default: 0.35.")
    ] = None,
    bias: Annotated[
        float | None, option("LOG_ODDS", "Theory: how far copying favours truth. Default: 0.3.")
    ] = None,
) -> None:
    """Play the Flag Game: see how a group comes to believe something false."""
    from longtown.scenarios.flags.analysis.spec import FlagSpec

    spec = shared.read(
        FlagSpec,
        model,
        agents=listed(agents),
        organisations=listed(organisation),
        awareness=listed(awareness),
        diversity=diversity or None,
        manager=manager,
        patch=patch or None,
        vision=vision or None,
        trials=trials,
        zealots=zealots,
        rival=rival,
        bias=bias,
    )
    if theory:
        _print_theory(spec, shared.json)
    else:
        shared.carry_out(spec, api.estimate_flags, api.flags, _print_sweep)


def _print_theory(spec: "FlagSpec", json: bool) -> None:
    from longtown.scenarios.flags.analysis.theory import Population, solve

    rows = [solve(Population(size, spec.zealots, spec.rival, spec.bias)) for size in spec.agents]
    if json:
        print_json(rows[0] if len(rows) == 1 else rows)
        return
    setting = f"zealots {spec.zealots:g}, rival {spec.rival:g}, bias {spec.bias:g}"
    say(f"The exact long run at {setting}.")
    shown = ["accuracy", "correct_consensus", "collapse", "polarization", "fragmentation"]
    print_table(
        ["agents", *shown], [[row["agents"], *(f"{row[key]:.3f}" for key in shown)] for row in rows]
    )
    say(f"Accuracy in the mean field: {rows[0]['mean_field_accuracy']:.3f}")


def _print_sweep(result: "FlagSweep") -> None:
    first = result.conditions[0]
    say(f"Played by {result.played_by}, n = {first.accuracy.n} a row. Ranges are 95% intervals.\n")
    print_table(
        ["condition", "agents", "accuracy", "alone", *first.outcomes],
        [
            [
                each.condition.series,
                each.condition.agents,
                ranged(each.accuracy),
                f"{each.isolated_accuracy.value:.2f}",
                *(f"{share.value:.2f}" for share in each.outcomes.values()),
            ]
            for each in result.conditions
        ],
    )
    if worst := max(each.unanswered for each in result.conditions):
        say(f"In one condition, {percent(worst)} of the agents gave no valid final answer.")
    if result.effects:
        say()
        print_table(
            ["condition", "published effect", "here", "difference"],
            [[e.series, e.claim, e.verdict, f"{e.difference:z.2f}"] for e in result.effects],
        )
    if result.patching_advantage:
        say("\nGain in accuracy from patching:")
        print_table(
            ["condition", "agents", "the agent picked", "a random one", "the top eighth", "n"],
            [
                [
                    each.condition.series,
                    each.condition.agents,
                    *map(ranged, (each.picked, each.random, each.eighth)),
                    each.picked.n,
                ]
                for each in result.patching
            ],
        )
        say(f"Picked less random: {result.patching_advantage:.3f}")
