"""The commands that run a study and report on it."""

from collections import Counter
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Exit, Option, Typer

from longtown import api
from longtown.cli.options import Budget, Db, Json
from longtown.cli.output import notice, print_json, print_table, say
from longtown.errors import LongtownError, Paused
from longtown.lab.reporting.text import dollars

if TYPE_CHECKING:
    from longtown.lab.study.handle import Study
    from longtown.lab.study.projection import Projection

commands = Typer()


@commands.command()
def study(
    file: Annotated[Path, Argument(metavar="STUDY.toml", help="The study file.")],
    seeds: Annotated[int | None, Option(help="How many seeds in all, overriding the file.")] = None,
    days: Annotated[float | None, Option(help="Days in each run, overriding the file.")] = None,
    budget: Budget = None,
    pilot: Annotated[
        bool, Option("--pilot", help="Run and keep one day of each condition; project the rest.")
    ] = False,
    dry_run: Annotated[
        bool, Option("--dry-run", help="Check the file and estimate its cost, with no paid call.")
    ] = False,
    workers: Annotated[int | None, Option(help="Runs at once. Default: one per core.")] = None,
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="Use this Dask scheduler's workers.")
    ] = None,
    db: Db = None,
    json: Json = False,
) -> None:
    """Run every condition with every seed. Repeat it to resume a study, or to grow one."""
    shared: dict[str, Any] = {"seeds": seeds, "days": days, "budget": budget, "workers": workers}
    if dry_run:
        notice("Rehearsing each condition with scripted agents. This can take a minute or two.")
        projection = api.estimate_study(file, **shared)
        print_json(asdict(projection)) if json else _show_projection(projection)
        return
    try:
        result = api.study(file, pilot=pilot, scheduler=scheduler, db=db, **shared)
    except KeyboardInterrupt:
        notice("Interrupted. Repeat the command to go on.")
        raise Exit(130) from None
    if json:
        print_json(result.summary())
    elif result.projection:
        _show_projection(result.projection)
    else:
        _show_study(result, db)
    if result.status == "paused":
        more = " with a higher --budget" * ("budget of $" in (result.reason or ""))
        raise Paused(f"{result.reason or 'Runs remain.'} To go on, repeat the command{more}.")
    if result.status == "failed":
        raise LongtownError(f"A run failed: {result.reason}. Repeat the command to try it again.")


@commands.command()
def report(
    name: Annotated[str, Argument(metavar="STUDY", help="The study's name.")],
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="FOLDER", help="Default: reports/STUDY.")
    ] = None,
    plugin: Annotated[
        list[str] | None, Option(metavar="FILE", help="Also measure this plugin's metrics.")
    ] = None,
    viewer: Annotated[
        str | None, Option(metavar="URL", help="Where `longtown view` runs, for the links.")
    ] = None,
    db: Db = None,
    json: Json = False,
) -> None:
    """Write a study's report: one HTML page, with figures as SVG and PDF and tables as CSV."""
    written = api.report(name, output, plugins=plugin or (), viewer=viewer, db=db)
    if json:
        print_json(written.summary())
        return
    for line in written.highlights:
        say(line)
    say(f"\nWrote {written.path}")


def _show_study(result: "Study", db: str | None) -> None:
    from longtown.lab.runs.advancing import command_for
    from longtown.store.database import Database

    rows: list[list[Any]] = []
    for condition in dict.fromkeys(each.condition for each in result.runs):
        own = [each for each in result.runs if each.condition == condition]
        endings = Counter(
            (each.run.outcome if each.run and each.status == "finished" else None)
            or f"run {each.status}"
            for each in own
        )
        rows.append([condition, len(own), ", ".join(f"{e}: {n}" for e, n in endings.most_common())])
    print_table(["condition", "runs", "endings"], rows)
    models = {m for each in result.runs if each.run for m in each.run.config.get("models", ())}
    scripted = any(model.partition("/")[0] in ("scripted", "mock") for model in models)
    say(
        f"\nStudy '{result.name}' {result.status}: {len(result.complete_seeds)} complete seeds, "
        f"{dollars(result.cost_usd)}{', with scripted agents' * scripted}."
    )
    with Database(db) as database:
        say(f"Next: {command_for(database.label, 'report', result.name)}")


def _show_projection(projection: "Projection") -> None:
    rows: list[tuple[str, Any]] = [(each.condition, each) for each in projection.conditions]
    print_table(
        ["condition", "runs", "model calls", "tokens", "cost"],
        [
            [name, f"{of.runs:,}", f"{of.model_calls:,}", f"{of.tokens:,}", dollars(of.cost_usd)]
            for name, of in [*rows, ("all", projection)]
        ],
    )
    say(f"\nCost of one seed across all conditions: {dollars(projection.cost_usd_per_seed)}.")
    if projection.seeds_in_budget is not None:
        say(f"A budget of {dollars(projection.budget)} buys {projection.seeds_in_budget} seeds.")
    elif projection.cost_usd:
        say("Give a --budget to see how many seeds it buys.")
    if projection.hours is not None:
        hours = projection.hours
        span = f"{hours:,.1f} hours" if hours >= 1 else f"{60 * hours:.1f} minutes"
        say(f"Time: about {span} with these workers and rate limits.")
    if projection.basis == "pilot":
        say(
            "This scales up each condition's first day, which is kept. Prompts grow while memories "
            "fill, and worlds that die early cost less. Drop --pilot to go on."
        )
    else:
        say("No model was called: scripted agents stood in. --pilot measures the real thing.")
