"""The `flags` command."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option, Typer

from longtown import api
from longtown.cli import trials
from longtown.cli.options import ApiBase, Budget, Concurrency, Db, Json
from longtown.cli.output import print_json, print_table, say
from longtown.cli.trials import ranged

if TYPE_CHECKING:
    from longtown.lab.flags.sweep import FlagSweep

commands = Typer()


@commands.command()
def flags(
    config: trials.Config = None,
    agents: Annotated[
        list[str] | None, Option(metavar="N,...", help="Group sizes. Default: 2,4,8,...,128.")
    ] = None,
    organisation: Annotated[
        list[str] | None,
        Option(
            "--organisation",
            "--organization",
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
            help="A litellm model, scripted/POLICY or mock/POLICY. Repeat it for a mixed team.",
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
    trials_: Annotated[
        int | None, Option("--trials", help="Of each condition. Default: 56.")
    ] = None,
    rounds: trials.Rounds = None,
    theory: Annotated[
        bool, Option("--theory", help="Solve the two-belief model exactly, and play nothing.")
    ] = False,
    zealots: Annotated[float | None, Option(help="Theory: their share. Default: 0.45.")] = None,
    rival: Annotated[
        float | None, Option(help="Theory: the share of zealots who are wrong. Default: 0.35.")
    ] = None,
    bias: Annotated[
        float | None, Option(help="Theory: log odds that copying favours truth. Default: 0.3.")
    ] = None,
    record: Annotated[
        bool | None,
        Option("--record/--no-record", help="Store every trial. Default: unless all are scripted."),
    ] = None,
    name: trials.SweepName = None,
    seed: trials.Seed = None,
    api_base: ApiBase = None,
    tool_mode: trials.ToolMode = None,
    concurrency: Concurrency = None,
    budget: Budget = None,
    set_: trials.Set = None,
    workers: trials.Workers = None,
    scheduler: trials.Scheduler = None,
    out: trials.Out = None,
    no_report: trials.NoReport = False,
    dry_run: trials.DryRun = False,
    db: Db = None,
    json: Json = False,
) -> None:
    """Play the Flag Game: see how a group comes to believe something false."""
    settings = trials.settings_of(
        set_,
        agents=trials.listed(agents),
        organisations=trials.listed(organisation),
        awareness=trials.listed(awareness),
        models=trials.counted(model),
        diversity=diversity or None,
        manager=manager,
        patch=patch or None,
        vision=vision or None,
        trials=trials_,
        rounds=rounds,
        zealots=zealots,
        rival=rival,
        bias=bias,
        record=record,
        name=name,
        seed=seed,
        api_base=api_base,
        tool_mode=tool_mode,
        concurrency=concurrency,
        budget=budget,
    )
    if theory or dry_run:
        from longtown.lab.flags.instrument import plan, theory_by_size

        if theory:
            _print_theory(theory_by_size(config, **settings), json)
        else:
            trials.print_plan(plan(config, **settings), json)
        return
    result = api.flags(
        config,
        report=not no_report and (out or True),
        db=db,
        workers=workers,
        scheduler=scheduler,
        **settings,
    )
    print_json(asdict(result)) if json else _print_sweep(result)


def _print_theory(rows: list[dict[str, Any]], json: bool) -> None:
    if json:
        print_json(rows[0] if len(rows) == 1 else rows)
        return
    say(
        "The exact long run at zealots {zealots:g}, rival {rival:g}, bias {bias:g}.".format(
            **rows[0]
        )
    )
    shown = ["accuracy", "correct_consensus", "collapse", "polarization", "fragmentation"]
    print_table(
        ["agents", *shown], [[row["agents"], *(f"{row[key]:.3f}" for key in shown)] for row in rows]
    )
    say(f"Accuracy in the mean field: {rows[0]['mean_field_accuracy']:.3f}")


def _print_sweep(result: "FlagSweep") -> None:
    first = result.conditions[0]
    say(f"Played by {result.agents}, n = {first.accuracy.n} a row. Ranges are 95% intervals.\n")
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
            [[e.series, e.claim, e.verdict, f"{e.difference:.2f}"] for e in result.effects],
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
    trials.print_ending(result.usage, result.report)
