"""The `flags` command."""

from typing import TYPE_CHECKING, Annotated

from typer import Option, Typer

from longtown import api
from longtown.cli.output import print_json, print_table, say
from longtown.cli.short_runs import SharedFlags, listed, ranged, with_shared_flags

if TYPE_CHECKING:
    from longtown.scenarios.flags.analysis.results import FlagSweep
    from longtown.scenarios.flags.analysis.spec import FlagSpec

commands = Typer()


@commands.command()
@with_shared_flags
def flags(
    shared: SharedFlags,
    agents: Annotated[
        list[str] | None, Option(metavar="N,...", help="Group sizes. Default: 2,4,8,...,128.")
    ] = None,
    organisation: Annotated[
        list[str] | None,
        Option(
            metavar="NAME,...",
            help="pairwise, broadcast, manager or alone. Default: pairwise.",
        ),
    ] = None,
    awareness: Annotated[
        list[str] | None,
        Option(metavar="A,...", help="How far to trust peers, from 0 to 1. Default: not told."),
    ] = None,
    model: Annotated[
        list[str] | None,
        Option(
            metavar="NAME[=PARTS]",
            help="A litellm model, scripted/POLICY or mock/POLICY in the team. May be repeated.",
        ),
    ] = None,
    diversity: Annotated[
        bool, Option("--diversity", help="Compare the mixed team with each of its models alone.")
    ] = False,
    manager: Annotated[str | None, Option(metavar="NAME", help="The manager's model.")] = None,
    patch: Annotated[
        bool, Option("--patch", help="Predict who matters most, and test it by patching.")
    ] = False,
    vision: Annotated[bool, Option("--vision", help="Send each crop as an image.")] = False,
    trials: Annotated[
        int | None, Option(metavar="N", help="Of each condition. Default: 56.")
    ] = None,
    theory: Annotated[
        bool, Option("--theory", help="Solve the two-belief model exactly, and play nothing.")
    ] = False,
    zealots: Annotated[
        float | None, Option(metavar="SHARE", help="Theory: those who never change. Default: 0.45.")
    ] = None,
    rival: Annotated[
        float | None,
        Option(metavar="SHARE", help="Theory: the zealots who are wrong. Default: 0.35."),
    ] = None,
    bias: Annotated[
        float | None,
        Option(metavar="LOG_ODDS", help="Theory: how far copying favours truth. Default: 0.3."),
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
        say(f"In one condition, {worst:.0%} of the agents gave no valid final answer.")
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
