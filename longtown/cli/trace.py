"""The `trace` command."""

from typing import TYPE_CHECKING, Annotated

from typer import Typer

from longtown import api
from longtown.cli import options
from longtown.cli.options import option
from longtown.cli.output import print_json, print_table, say
from longtown.cli.short_runs import print_estimate, print_result, ranged

if TYPE_CHECKING:
    from longtown.scenarios.town.tracing.plan import Trace

commands = Typer()

_HOW_TO_FORK = "--removals N forks the run without each of N tellers."
_FROM_THE_RECORD = (
    "This is all of the forks, were none stored yet and each to ask what the run did after the\n"
    "planting. A fork goes its own way: set --budget."
)


@commands.command()
def trace(
    run: options.RunName,
    item: Annotated[
        int | None, option("N", "The shock's number, if several planted something.")
    ] = None,
    removals: Annotated[
        int | None, option("N", "Tellers to fork without. Default: 3, or 0 with real models.")
    ] = None,
    seeds: Annotated[int, option("N", "New seeds for each removal. Default: 5.")] = 5,
    budget: options.Budget = None,
    dry_run: options.DryRun = False,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
    output: options.ReportFolder = None,
    no_report: options.NoReport = False,
    db: options.Db = None,
    json: options.Json = False,
) -> None:
    """Follow a planted rumour: who told whom, and who was needed."""
    if dry_run:
        estimate = api.estimate_trace(run, item=item, removals=removals, seeds=seeds, db=db)
        if json:
            print_json(estimate.summary())
        elif estimate.runs:
            print_estimate(estimate, _FROM_THE_RECORD)
        else:
            why = "The record has no teller to remove." if removals else _HOW_TO_FORK
            say(f"No fork would be played, so it is free. {why}")
        return
    found = api.trace_belief(
        run,
        item=item,
        removals=removals,
        seeds=seeds,
        budget=budget,
        report=options.report_choice(output, no_report),
        workers=workers,
        scheduler=scheduler,
        db=db,
    )
    print_result(found, _print, json)


def _print(found: "Trace") -> None:
    reached = len(found.stages["saw"])
    say(f'"{found.text}" reached {reached} of {found.population} ({found.played_by}).')
    say(f"First to have it: {', '.join(found.first_holders) or 'nobody'}.")
    if found.chain:
        say()
        print_table(
            ["tick", "from", "to", "by"],
            [[p.tick, p.passer, p.receiver, p.kind] for p in found.chain],
        )
    if found.removals:
        say(f"\nOthers told, without one teller (n = {found.removals[0].change.n} new seeds):")
        print_table(
            ["removed", "with", "predicted without", "without", "change, new seeds", "stopped"],
            [
                [
                    r.agent,
                    r.told_with,
                    r.predicted,
                    r.told_without,
                    ranged(r.change, ".1f"),
                    ranged(r.stopped),
                ]
                for r in found.removals
            ],
        )
    elif found.tellers:
        say(f"\nNo removal was tested. {_HOW_TO_FORK}")
