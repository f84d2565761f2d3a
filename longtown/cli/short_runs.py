"""The flags and output that `crossplay`, `flags` and `trace` share."""

import inspect
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import wraps
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

from typer import Option

from longtown.cli import options
from longtown.cli.output import print_json, print_table, say
from longtown.files.numbers import dollars

if TYPE_CHECKING:
    from longtown.experiments.estimate import RunsEstimate
    from longtown.experiments.short_runs import ShortRunSettings, ShortRunsResult
    from longtown.telemetry.statistics import Estimate

Spec = TypeVar("Spec", bound="ShortRunSettings")
Result = TypeVar("Result", bound="ShortRunsResult")

_SETTINGS = ("rounds", "record", "name", "seed", "api_base", "tool_mode", "concurrency", "budget")
_REHEARSED = (
    "This is all of the work, were nothing stored yet and no game or search to end early.\n"
    "Scripted agents stood in for the models. Real ones write more: set --budget."
)


@dataclass(frozen=True)
class SharedFlags:
    config: options.Config = None
    rounds: Annotated[int | None, Option(metavar="N", help="In each game. Default: 10.")] = None
    record: Annotated[
        bool | None,
        Option(
            "--record/--no-record",
            help="Store every run, or none. Default: all, unless every player is scripted.",
        ),
    ] = None
    name: Annotated[
        str | None, Option("--name", metavar="NAME", help="Names the runs and the report's folder.")
    ] = None
    seed: options.Seed = None
    api_base: options.ApiBase = None
    tool_mode: options.ToolMode = None
    concurrency: options.Concurrency = None
    budget: options.Budget = None
    set_: options.Set = None
    dry_run: options.DryRun = False
    workers: options.Workers = None
    scheduler: options.Scheduler = None
    output: options.ReportFolder = None
    no_report: options.NoReport = False
    db: options.Db = None
    json: options.Json = False

    def read(self, kind: type[Spec], model: list[str] | None, **own: Any) -> Spec:
        """The config file with these flags, and the command's own, laid over it."""
        from longtown.cli.setting_flags import read_settings
        from longtown.experiments.short_runs import load_settings

        flags = {name: getattr(self, name) for name in _SETTINGS} | own
        return load_settings(kind, self.config, model, read_settings(self.set_, flags))

    def carry_out(
        self,
        spec: "ShortRunSettings",
        estimate: Callable[..., "RunsEstimate"],
        play: Callable[..., Result],
        show: Callable[[Result], None],
    ) -> None:
        config = spec.model_dump(exclude_unset=True)
        if self.dry_run:
            estimated = estimate(config, workers=self.workers)
            print_json(estimated.summary()) if self.json else print_estimate(estimated, _REHEARSED)
            return
        report = options.report_choice(self.output, self.no_report)
        result = play(
            config, report=report, workers=self.workers, scheduler=self.scheduler, db=self.db
        )
        print_result(result, show, self.json)


def with_shared_flags(command: Callable[..., None]) -> Callable[..., None]:
    """Typer sees the command's own flags and then the shared ones, which arrive as `shared`."""
    own = list(inspect.signature(command).parameters.values())[1:]
    shared = inspect.signature(SharedFlags).parameters

    @wraps(command)
    def with_all(**given: Any) -> None:
        command(SharedFlags(**{name: given.pop(name) for name in shared}), **given)

    parameters = [*own, *shared.values()]
    with_all.__dict__["__signature__"] = inspect.Signature(parameters)
    with_all.__annotations__ = {each.name: each.annotation for each in parameters}
    return with_all


def listed(flags: Iterable[str] | None) -> list[str] | None:
    """A flag may be repeated, or hold several values with commas between."""
    parts = (part.strip() for flag in flags or () for part in flag.split(","))
    return list(filter(None, parts)) if flags else None


def print_result(result: Result, show: Callable[[Result], None], json: bool) -> None:
    if json:
        print_json(result.summary())
        return
    show(result)
    for caution in result.cautions:
        say(caution)
    calls = f"Model calls: {result.model_calls:,}. Cost: {dollars(result.cost_usd)}."
    say(f"\nRuns: {result.runs:,}. {calls}")
    if result.report:
        say(f"Report: {result.report}")


def ranged(estimate: "Estimate", spec: str = ".2f") -> str:
    """An estimate without its n, for a table that states n once."""
    if estimate.value is None:
        return "-"
    ends = [f"{end:z{spec}}" for end in (estimate.low, estimate.high) if end is not None]
    return f"{estimate.value:z{spec}}" + (f" [{', '.join(ends)}]" if len(set(ends)) == 2 else "")


def print_costs(heading: str, rows: Iterable[tuple[str, Any]], *more: str) -> None:
    """A table of estimates, each under its name. `more` are other counts that they have."""
    counts = (*more, "model_calls", "prompt_tokens", "completion_tokens")
    costs = ("cost_usd_cached", "cost_usd")
    print_table(
        [heading, *(count.replace("_", " ") for count in counts), "cost", "with no cache"],
        [
            [
                name,
                *(f"{getattr(of, n):,}" for n in counts),
                *(dollars(getattr(of, n)) for n in costs),
            ]
            for name, of in rows
        ],
    )


def print_estimate(estimate: "RunsEstimate", basis: str) -> None:
    if not estimate.models:
        say(f"At most {estimate.runs:,} runs. No model plays, so there is no model call.")
        return
    say(f"At most {estimate.runs:,} runs. No model was called.\n")
    rows: list[tuple[str, Any]] = [(each.model, each) for each in estimate.models]
    print_costs("model", rows + [("all", estimate)] * (len(rows) > 1))
    if estimate.cost_usd is None:
        say("\nA price is unknown. Give it under [endpoints] to see a cost.")
    say(f"\n{basis}")
