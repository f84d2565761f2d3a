"""The early-warning commands."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from longtown import api
from longtown.cli.options import Db, Json, RunName
from longtown.cli.output import print_json, say

commands = Typer(help="Forecast collapse from a world's first days.", no_args_is_help=True)


@commands.command()
def fit(
    study: Annotated[str | None, Argument(metavar="[STUDY]", help="The study's name.")] = None,
    table: Annotated[
        Path | None,
        Option(metavar="FILE", help="Instead, a table with run, day, collapsed and signals."),
    ] = None,
    day: Annotated[int, Option(help="The last day that the forecast may see.")] = 7,
    horizon: Annotated[
        int | None, Option(help="Forecast collapse by this day. Default: the runs' last.")
    ] = None,
    within: Annotated[int, Option(help="How many days the rolling forecast looks ahead.")] = 3,
    signal: Annotated[
        list[str] | None, Option(metavar="NAME", help="Use only these signals. Repeatable.")
    ] = None,
    outcome: Annotated[
        str | None, Option(metavar="RULE", help="Forecast this instead, such as 'gini > 0.6'.")
    ] = None,
    classifier: Annotated[str, Option(help="logistic or boosting.")] = "logistic",
    false_alarms: Annotated[float, Option(help="The false-alarm rate to aim at.")] = 0.1,
    permutations: Annotated[int, Option(help="Refits on shuffled outcomes.")] = 199,
    save: Annotated[
        Path | None, Option("--save", "-o", help="The model's file. Default: NAME.warning.json.")
    ] = None,
    report: Annotated[bool, Option(help="Write reports/NAME-warning/index.html.")] = True,
    db: Db = None,
    json: Json = False,
) -> None:
    """Fit an early warning, test it against chance and baselines, and save it."""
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
        save=save,
        report=report,
        db=db,
    )
    print_json(fitted.summary()) if json else say(str(fitted))


@commands.command()
def score(
    run: RunName,
    model: Annotated[
        Path | None,
        Option(metavar="FILE", help="Default: the run's own, its study's, or the only one here."),
    ] = None,
    db: Db = None,
    json: Json = False,
) -> None:
    """Give a run's risk on each day, with reasons."""
    scored = api.score_warning(run, model=model, db=db)
    print_json(scored.summary()) if json else say(str(scored))
