"""The `blame` command: on a run, or on a small causal model."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option, Typer

from longtown import api
from longtown.cli.options import Db, Json
from longtown.cli.output import print_json, say
from longtown.errors import BadInput, Paused

commands = Typer()


def _option(metavar: str, help: str) -> Any:
    return Option(metavar=metavar, help=help)


@commands.command()
def blame(
    run: Annotated[str | None, Argument(metavar="[RUN]", help="The run's name.")] = None,
    event: Annotated[int | None, _option("ID", "The event to explain. Omit it for a list.")] = None,
    outcome: Annotated[str | None, _option("CONDITION", 'Or a condition: "alive < 5".')] = None,
    scm: Annotated[Path | None, _option("FILE", "Or a causal model, in place of a run.")] = None,
    stage: Annotated[int | None, _option("1|2|3", "Default: 3 if free or with a budget.")] = None,
    budget: Annotated[float | None, _option("USD", "The most that stage 3 may spend.")] = None,
    candidates: Annotated[int | None, _option("N", "Choices to screen. Default: 16.")] = None,
    shortlist: Annotated[int | None, _option("N", "Candidates to test live. Default: 5.")] = None,
    draws: Annotated[int | None, _option("N", "Forks on each side of a test. Default: 8.")] = None,
    horizon: Annotated[
        float | None, _option("DAYS", "A delay longer than this averts it. Default: 1.")
    ] = None,
    since: Annotated[int | None, _option("DAY", "Look no further back than this.")] = None,
    reference: Annotated[str | None, _option("POLICY", "The scripted stand-in.")] = None,
    fork: Annotated[str | None, _option("ID", "Only store the world without this one.")] = None,
    workers: Annotated[int | None, _option("N", "Default: every core.")] = None,
    scheduler: Annotated[str | None, _option("ADDRESS", "Run stage 3 on a Dask cluster.")] = None,
    report: Annotated[Path | None, _option("FOLDER", "Default: one under reports/.")] = None,
    viewer: Annotated[str | None, _option("URL", "The viewer that the report links to.")] = None,
    db: Db = None,
    json: Json = False,
) -> None:
    """Find what caused an outcome, by running the world again without each candidate."""
    from longtown.cli.blame_output import print_explanation, print_model_blame

    asked: dict[str, Any] = {"event": event, "outcome": outcome, "stage": stage, "budget": budget}
    asked |= {"candidates": candidates, "shortlist": shortlist, "draws": draws, "horizon": horizon}
    asked |= {"since": since, "reference": reference, "workers": workers, "scheduler": scheduler}
    shown: dict[str, Any] = {
        key: value for key, value in {"report": report, "viewer": viewer}.items() if value
    }
    if scm is not None:
        if run or fork or shown or any(value is not None for value in asked.values()):
            raise BadInput("--scm stands alone: the file holds its outcome. Remove the rest.")
        scored = api.blame_causal_model(scm)
        print_json(scored.summary()) if json else print_model_blame(scored)
    elif run is None:
        raise BadInput("Name a run, as in `longtown blame RUN --event ID`, or give --scm FILE.")
    elif fork is not None:
        opened = api.fork_without(run, fork, db=db, **asked)
        print_json(opened.summary()) if json else say(f"Stored the fork {opened.name}")
    else:
        found = api.blame(run, db=db, **asked, **shown)
        print_json(found.summary()) if json else print_explanation(found)
        if found.paused:
            raise Paused(f"{found.paused} Repeat the command to go on; no reply is paid twice.")
