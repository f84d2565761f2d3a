"""The `blame` command: on a run, or on a small causal model."""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any

from typer import Typer

from longtown import api
from longtown.cli import options
from longtown.cli.options import argument, option
from longtown.cli.output import print_json, say
from longtown.errors import BadInput

commands = Typer()
_NOT_FOR_A_FORK = ("stage", "shortlist", "draws", "workers", "scheduler", "viewer", "output")


@commands.command()
def blame(
    run: Annotated[str | None, argument("RUN", "The run's name.")] = None,
    event: Annotated[int | None, option("ID", "The event to explain. Omit it for a list.")] = None,
    outcome: Annotated[str | None, option("EXPRESSION", 'Or metrics: "alive < 5".')] = None,
    scm: Annotated[Path | None, option("FILE", "Or a causal model, in place of a run.")] = None,
    stage: Annotated[
        int | None, option("N", "The last stage. Default: 3 if free or with a budget, else 2.")
    ] = None,
    budget: options.Budget = None,
    candidates: Annotated[int | None, option("N", "Choices to screen. Default: 16.")] = None,
    shortlist: Annotated[int | None, option("N", "Candidates to test live. Default: 5.")] = None,
    draws: Annotated[
        int | None,
        option("N", "Forks on each side of a test, at first. Default: 8."),
    ] = None,
    grace: Annotated[
        float | None, option("DAYS", "How late the outcome may come and still count. Default: 1.")
    ] = None,
    since: Annotated[int | None, option("DAY", "The first day to look at. Default: 1.")] = None,
    reference: Annotated[
        str | None, option("POLICY", "The scripted policy that stands in for an agent.")
    ] = None,
    fork: Annotated[
        str | None, option("ID", "Only store the world without this candidate.")
    ] = None,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
    output: options.ReportFolder = None,
    no_report: options.NoReport = False,
    viewer: options.ViewerUrl = None,
    trust_plugins: options.TrustPlugins = False,
    db: options.Db = None,
    json: options.Json = False,
) -> None:
    """Find what caused an outcome, by playing the run again without it."""
    from longtown.cli.blame_output import print_causal_model, print_explanation
    from longtown.experiments.budget import add_resume_hint

    flags: dict[str, Any] = {"event": event, "outcome": outcome, "stage": stage, "budget": budget}
    flags |= {"candidates": candidates, "shortlist": shortlist, "draws": draws, "grace": grace}
    flags |= {"since": since, "reference": reference, "workers": workers, "scheduler": scheduler}
    flags |= {
        "viewer": viewer,
        "output": output,
        "fork": fork,
        "trust_plugins": trust_plugins or None,
    }
    given = {name: value for name, value in flags.items() if value is not None}
    if scm is not None:
        if run is not None:
            raise BadInput("Give either a run or --scm FILE, not both.")
        _refuse(given, "--scm")
        scored = api.blame_causal_model(scm)
        print_json(scored.summary()) if json else print_causal_model(scored)
    elif run is None:
        raise BadInput("Name a run, as in `longtown blame RUN --event ID`, or give --scm FILE.")
    elif fork is not None:
        _refuse((name for name in given if name in _NOT_FOR_A_FORK), "--fork")
        forked = api.fork_without(run, given.pop("fork"), db=db, **given)
        print_json(forked.summary()) if json else say(f"Stored the fork {forked.name}")
    else:
        report = options.report_choice(given.pop("output", None), no_report)
        found = api.blame(run, report=report, db=db, **given)
        print_json(found.summary()) if json else print_explanation(found)
        if found.pause:
            raise add_resume_hint(found.pause)


def _refuse(names: Iterable[str], beside: str) -> None:
    for name in names:
        raise BadInput(f"--{name} has no effect with {beside}. Remove it.")
