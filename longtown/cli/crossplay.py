"""The `crossplay` command."""

from collections import Counter
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

from typer import Option, Typer

from longtown import api
from longtown.cli import trials
from longtown.cli.options import ApiBase, Budget, Concurrency, Db, Json
from longtown.cli.output import print_json, print_table, say
from longtown.cli.trials import ranged

if TYPE_CHECKING:
    from longtown.lab.crossplay.tournament import GameResult

commands = Typer()


@commands.command()
def crossplay(
    config: trials.Config = None,
    game: Annotated[
        list[str] | None,
        Option(help="dilemma, coordination, commons or town. Default: the first three."),
    ] = None,
    model: Annotated[
        list[str] | None,
        Option(
            "--model",
            "--player",
            metavar="NAME[=SEEDS]",
            help="A player: a litellm model, scripted/POLICY or mock/POLICY. Repeat it.",
        ),
    ] = None,
    probe: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="A fixed partner, in place of the usual ones; or 'none'."),
    ] = None,
    repeats: Annotated[
        int | None, Option(help="Of each pair, from both seats. Default: 3.")
    ] = None,
    rounds: trials.Rounds = None,
    talk: Annotated[bool, Option("--talk", help="Allow a paid message before each round.")] = False,
    search: Annotated[
        int | None, Option(help="Matches spent seeking each player's best probe. Default: 40.")
    ] = None,
    record: Annotated[
        bool | None,
        Option(
            "--record/--no-record",
            help="Store all matches, or none. Default: all, but one repeat of scripted players'.",
        ),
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
    """See how players do with strangers, for whom, and at whose cost."""
    settings = trials.settings_of(
        set_,
        games=trials.listed(game),
        models=trials.counted(model),
        probes=[] if probe == ["none"] else trials.listed(probe),
        repeats=repeats,
        rounds=rounds,
        talk=talk or None,
        search=search,
        record=record,
        name=name,
        seed=seed,
        api_base=api_base,
        tool_mode=tool_mode,
        concurrency=concurrency,
        budget=budget,
    )
    if dry_run:
        from longtown.lab.crossplay.instrument import plan

        trials.print_plan(plan(config, **settings), json)
        return
    result = api.crossplay(
        config,
        report=not no_report and (out or True),
        db=db,
        workers=workers,
        scheduler=scheduler,
        **settings,
    )
    if json:
        print_json(asdict(result))
        return
    say(f"Played by {result.agents}. Ranges are 95% intervals.")
    for each in result.games:
        _print_game(each)
    trials.print_ending(result.usage, result.report)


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
        say(f"  Convention gap among {gap.among}: {gap.gap:.1f} {gap.unit}")
