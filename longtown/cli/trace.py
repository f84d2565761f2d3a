"""The `trace` command."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

from typer import Option, Typer

from longtown import api
from longtown.cli import trials
from longtown.cli.options import Budget, Db, Json, RunName
from longtown.cli.output import print_json, print_table, say
from longtown.cli.trials import ranged

if TYPE_CHECKING:
    from longtown.lab.tracing.instrument import Trace

commands = Typer()


@commands.command()
def trace(
    run: RunName,
    item: Annotated[int | None, Option(help="The shock's number, if several planted one.")] = None,
    removals: Annotated[
        int | None, Option(help="Tellers to fork without. Default: 3, or 0 with real models.")
    ] = None,
    repeats: Annotated[int, Option(help="New seeds for each removal.")] = 5,
    budget: Budget = None,
    workers: trials.Workers = None,
    out: trials.Out = None,
    no_report: trials.NoReport = False,
    db: Db = None,
    json: Json = False,
) -> None:
    """Follow a planted rumour: who told whom, and whose removal would stop it."""
    found = api.trace(
        run,
        item=item,
        removals=removals,
        repeats=repeats,
        budget=budget,
        report=not no_report and (out or True),
        db=db,
        workers=workers,
    )
    print_json(asdict(found)) if json else _print(found)


def _print(found: "Trace") -> None:
    reached = len(found.stages["saw"])
    say(f'"{found.text}" reached {reached} of {found.population} ({found.agents}).')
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
        say("\nNo removal was tested. --removals N forks the run without each of N tellers.")
    if found.report:
        say(f"\nReport: {found.report}")
