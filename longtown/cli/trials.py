"""The flags and output that `crossplay` and `flags` share."""

from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from longtown.cli.output import dollars, print_json, say
from longtown.errors import BadInput

if TYPE_CHECKING:
    from longtown.lab.trials.bench import Usage
    from longtown.lab.trials.campaign import Plan
    from longtown.telemetry.statistics import Estimate

Config = Annotated[
    Path | None, Argument(metavar="[FILE.toml]", help="Settings; flags override it.")
]
SweepName = Annotated[str | None, Option(help="Names the runs and the report's folder.")]
Seed = Annotated[int | None, Option(help="Default: 0.")]
Rounds = Annotated[int | None, Option(help="Default: 10.")]
ToolMode = Annotated[str | None, Option(help="auto, native, json or text.")]
Set = Annotated[
    list[str] | None, Option("--set", metavar="KEY=VALUE", help="Any other setting of the file's.")
]
Workers = Annotated[int | None, Option(help="Processes. Default: one for each core.")]
Scheduler = Annotated[str | None, Option(metavar="ADDRESS", help="A Dask scheduler to run on.")]
Out = Annotated[
    Path | None, Option("--out", "-o", help="The report's folder. Default: reports/NAME.")
]
NoReport = Annotated[bool, Option("--no-report", help="Draw no report.")]
DryRun = Annotated[bool, Option("--dry-run", help="Count the runs and decisions, and play none.")]

_NOT_SETTINGS = {"report", "workers", "scheduler"}


def listed(flags: Iterable[str] | None) -> list[str] | None:
    """A flag may be repeated, or hold several values with commas between."""
    return [
        part.strip() for flag in flags or () for part in flag.split(",") if part.strip()
    ] or None


def counted(flags: Iterable[str] | None) -> dict[str, int] | None:
    from longtown.lab.runs.configs import count_models

    counts: dict[str, int] = {}
    for flag in flags or ():
        ((name, count),) = count_models(flag, None).items()
        counts[name] = counts.get(name, 0) + (count or 1)
    return counts or None


def settings_of(assigned: list[str] | None, **flags: Any) -> dict[str, Any]:
    from longtown.cli.assignments import read_settings

    settings = read_settings(assigned, {})
    if misplaced := settings.keys() & _NOT_SETTINGS:
        raise BadInput(f"--set: '{misplaced.pop()}' is not a setting. See --help for its flag.")
    return settings | {key: value for key, value in flags.items() if value is not None}


def print_plan(plan: "Plan", json: bool) -> None:
    if json:
        print_json(asdict(plan))
    else:
        say(f"At most {plan.most_runs:,} runs and {plan.most_decisions:,} decisions.")
        say("A model's decision is one call, or more when its reply cannot be used.")


def print_ending(usage: "Usage", report: str | None) -> None:
    cost = dollars(usage.cost_usd)
    say(f"\nRuns: {usage.runs:,}. Model calls: {usage.model_calls:,}. Cost: {cost}.")
    if report:
        say(f"Report: {report}")


def ranged(estimate: "Estimate", spec: str = ".2f") -> str:
    """An estimate without its n, for a table that states n once."""
    if estimate.value is None:
        return "-"
    ends = [f"{end:{spec}}" for end in (estimate.low, estimate.high) if end is not None]
    return f"{estimate.value:{spec}}" + (f" [{', '.join(ends)}]" if len(set(ends)) == 2 else "")
