"""The commands that run a study, report on it, and fit an early warning to it."""

from collections import Counter
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Exit, Option, Typer

from longtown import api
from longtown.cli import options
from longtown.cli.options import (
    Db,
    Json,
    NoReport,
    ReportFolder,
    RunName,
    argument,
    option,
    repeatable,
    report_choice,
)
from longtown.cli.output import notice, print_json, print_table, say
from longtown.cli.short_runs import print_costs, print_estimate
from longtown.errors import BadInput, LongtownError
from longtown.files.numbers import counted, dollars

if TYPE_CHECKING:
    from longtown.experiments.study.handle import Study
    from longtown.experiments.study.projection import Projection

commands = Typer()

_WORKERS_NEED = ("longtown.experiments.study.launch", "longtown.scenarios.town.scenario")
warn = Typer(name="warn", help="Forecast collapse from a world's first days.", no_args_is_help=True)


@commands.command()
def study(
    config: Annotated[
        Path, argument("CONFIG", "The study's TOML file. Flags override its settings.")
    ],
    seeds: options.Seeds = None,
    days: options.Days = None,
    budget: options.Budget = None,
    pilot: Annotated[
        bool, Option("--pilot", help="Run and keep one day of each condition; project the rest.")
    ] = False,
    dry_run: options.DryRun = False,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
    db: options.Db = None,
    json: options.Json = False,
) -> None:
    """Run every condition of a study with every seed.

    Repeat the command to resume a study, or to grow one.
    """
    from longtown.experiments.pools import starting_early

    shared: dict[str, Any] = {"seeds": seeds, "days": days, "budget": budget, "workers": workers}
    if dry_run and pilot:
        raise BadInput("--pilot makes paid calls, and --dry-run makes none. Drop one.")
    if dry_run:
        projection = api.estimate_study(config, **shared)
        print_json(projection.summary()) if json else _show_projection(projection)
        return
    try:
        with nullcontext() if scheduler else starting_early(workers, *_WORKERS_NEED):
            result = api.study(config, pilot=pilot, scheduler=scheduler, db=db, **shared)
    except KeyboardInterrupt:
        notice("Interrupted. Repeat the command to go on.")
        raise Exit(130) from None
    if json:
        print_json(result.summary())
    elif result.projection:
        _show_projection(result.projection)
    else:
        _show_study(result, db)
    _raise_if_unfinished(result)


def _raise_if_unfinished(result: "Study") -> None:
    from longtown.experiments.budget import add_resume_hint
    from longtown.experiments.study.handle import pause_of

    if result.status == "paused":
        raise add_resume_hint(pause_of(result))
    if result.status == "failed":
        reason = (result.reason or "no reason is on record").removesuffix(".")
        raise LongtownError(f"A run failed: {reason}. Repeat the command to try it again.")


@commands.command()
def report(
    name: options.StudyName,
    output: options.ReportFolder = None,
    plugins: options.Plugins = None,
    viewer: options.ViewerUrl = None,
    db: options.Db = None,
    json: options.Json = False,
) -> None:
    """Write a study's report, with its figures and tables."""
    written = api.report(name, output, plugins=plugins or (), viewer=viewer, db=db)
    if json:
        print_json(written.summary())
        return
    for line in (*written.cautions, *written.highlights):
        say(line)
    say(f"\nWrote {written.report}")


def study_names(db: str | None) -> list[str]:
    from longtown.store.listing import or_default, studies_at_rest

    names = studies_at_rest(Path(or_default(db)).resolve())
    return [each.name for each in api.list_studies(db=db)] if names is None else names


def print_studies(studies: "list[Study]", json: bool) -> None:
    if json:
        print_json([each.summary() for each in studies])
        return
    if not studies:
        say("No studies yet. Start one with `longtown study`.")
        return
    print_table(
        ("study", "status", "conditions", "complete seeds", "runs finished", "cost"),
        (
            (
                *(each.name, each.status, len(each.conditions), len(each.complete_seeds)),
                *(f"{each.counts['finished']}/{len(each.runs)}", dollars(each.cost_usd)),
            )
            for each in studies
        ),
    )


def _show_study(result: "Study", db: str | None) -> None:
    from longtown.experiments.runs.execution import command_for
    from longtown.store.database import label_of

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
    cost = "cost unknown" if result.cost_usd is None else dollars(result.cost_usd)
    say(
        f"\nStudy '{result.name}' {result.status}: "
        f"{counted(len(result.complete_seeds), 'complete seed')}, {cost}"
        f"{f', with {result.played_by}' if result.played_by else ''}."
    )
    say(f"Next: {command_for(label_of(db), 'report', result.name)}")


def _show_projection(projection: "Projection") -> None:
    rows: list[tuple[str, Any]] = [(each.condition, each) for each in projection.conditions]
    print_costs("condition", [*rows, ("all", projection)], "runs")
    say(f"\nCost of one seed across all conditions: {dollars(projection.cost_usd_per_seed)}.")
    if projection.seeds_in_budget is not None:
        seeds = counted(projection.seeds_in_budget, "seed")
        say(f"A budget of {dollars(projection.budget)} buys {seeds}.")
    elif projection.cost_usd:
        say("Give a --budget to see how many seeds it buys.")
    if projection.hours is not None:
        hours, minutes = projection.hours, max(1, round(60 * projection.hours))
        span = counted(round(hours, 1), "hour") if hours >= 1 else counted(minutes, "minute")
        say(f"Time: about {span} with these workers and rate limits.")
    if projection.basis == "pilot":
        say(
            "This scales up each condition's first day, which is kept. Prompts grow while memories "
            "fill, and worlds that die early cost less. Drop --pilot to go on."
        )
    else:
        say("No model was called: scripted agents stood in. --pilot measures the real thing.")


@warn.command()
def fit(
    study: Annotated[str | None, argument("STUDY", "The study's name.")] = None,
    table: Annotated[
        Path | None, option("FILE", "In place of a study: a table with a row per run and day.")
    ] = None,
    day: Annotated[int, option("N", "The last day that the forecast may see.")] = 7,
    horizon: Annotated[
        int | None, option("N", "Forecast collapse by this day. Default: the runs' last.")
    ] = None,
    within: Annotated[int, option("N", "Days that the rolling forecast looks ahead.")] = 3,
    signal: Annotated[list[str] | None, repeatable("NAME", "Use only this signal.")] = None,
    outcome: Annotated[
        str | None, option("EXPRESSION", "Forecast this instead, such as 'gini > 0.6'.")
    ] = None,
    classifier: Annotated[str, option("NAME", "Either logistic or boosting.")] = "logistic",
    false_alarms: Annotated[float, option("SHARE", "The false-alarm rate to aim at.")] = 0.1,
    permutations: Annotated[int, option("N", "Refits on shuffled outcomes.")] = 199,
    save: Annotated[
        Path | None, option("FILE", "Where to save the warning. Default: NAME.warning.json.")
    ] = None,
    output: ReportFolder = None,
    no_report: NoReport = False,
    db: Db = None,
    json: Json = False,
) -> None:
    """Fit an early warning, test it against the best baseline, and save it."""
    fitted = api.fit_warning(
        study,
        table=table,
        day=day,
        horizon=horizon,
        within=within,
        signals=signal or (),
        outcome=outcome,
        classifier=classifier,
        false_alarms=false_alarms,
        permutations=permutations,
        to=save,
        report=report_choice(output, no_report),
        db=db,
    )
    print_json(fitted.summary()) if json else say(str(fitted))


@warn.command()
def score(
    run: RunName,
    warning: Annotated[
        Path | None,
        option(
            "FILE", "A saved warning. Default: the run's own, its study's, or the only one here."
        ),
    ] = None,
    condition: Annotated[
        str | None, option("NAME", "The training condition that it is of. Default: its study's.")
    ] = None,
    db: Db = None,
    json: Json = False,
) -> None:
    """Give a run's risk on each day, with reasons."""
    scored = api.score_warning(run, warning, condition=condition, db=db)
    print_json(scored.summary()) if json else say(str(scored))


@warn.command()
def effect(
    source: Annotated[str, argument("STUDY_OR_RUN", "A study or a run that had interventions.")],
    draws: Annotated[
        int | None,
        option(
            "N", "Pairs of forks with new luck, for each run. Default: 0, or 10 for a lone run."
        ),
    ] = None,
    outcome: Annotated[
        str | None, option("EXPRESSION", "Count this instead of collapse, such as 'gini > 0.6'.")
    ] = None,
    budget: options.Budget = None,
    dry_run: options.DryRun = False,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
    output: ReportFolder = None,
    no_report: NoReport = False,
    db: Db = None,
    json: Json = False,
) -> None:
    """Count the collapses that interventions prevented, and what false alarms cost."""
    if dry_run:
        estimate = api.estimate_intervention_effect(source, draws=draws, outcome=outcome, db=db)
        basis = "Each fork is taken to ask what its run did. It goes its own way: set --budget."
        print_json(estimate.summary()) if json else print_estimate(estimate, basis)
        return
    found = api.intervention_effect(
        source,
        draws=draws,
        outcome=outcome,
        budget=budget,
        workers=workers,
        scheduler=scheduler,
        report=report_choice(output, no_report),
        db=db,
    )
    print_json(found.summary()) if json else say(str(found))
