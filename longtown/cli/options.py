"""The arguments and flags that several commands share. Each means one thing everywhere."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from longtown.errors import BadInput


def argument(metavar: str, help: str) -> Any:
    return Argument(metavar=metavar, help=help)


def option(metavar: str, help: str, *flags: str) -> Any:
    """Without `flags` it is named after its parameter, unless `metavar` is that name too."""
    return Option(*flags, metavar=metavar, help=help)


def repeatable(metavar: str, help: str, *flags: str) -> Any:
    return option(metavar, f"{help} May be repeated.", *flags)


RunName = Annotated[str, argument("RUN", "The run's name.")]
StudyName = Annotated[str, argument("STUDY", "The study's name.")]
Config = Annotated[Path | None, argument("CONFIG", "A TOML file. Flags override its settings.")]

Seed = Annotated[int | None, option("N", "Fixes all luck. Default: 0.", "--seed")]
Seeds = Annotated[int | None, option("N", "How many seeds in all.", "--seeds")]
Days = Annotated[
    float | None, option("DAYS", "A run's length in all, in simulated days.", "--days")
]
Set = Annotated[
    list[str] | None,
    repeatable("KEY=VALUE", "Any other setting, as in retries.outage_seconds=60.", "--set"),
]

ApiBase = Annotated[str | None, option("URL", "The model server's address.", "--api-base")]
ToolMode = Annotated[
    str | None, option("MODE", "How models call tools: auto, native, json or text.", "--tool-mode")
]
Concurrency = Annotated[
    int | None,
    option(
        "N", "Requests in flight per endpoint. Default: as many as it can take.", "--concurrency"
    ),
]
Budget = Annotated[
    float | None, option("USD", "Pause once this much has been spent in all.", "--budget")
]
DryRun = Annotated[
    bool, Option("--dry-run", help="Check the settings and estimate the work, with no paid call.")
]

Workers = Annotated[
    int | None, option("N", "Processes at once. Default: up to one per core.", "--workers")
]
Scheduler = Annotated[
    str | None, option("ADDRESS", "Use this Dask scheduler's workers.", "--scheduler")
]
Plugins = Annotated[
    list[str] | None, repeatable("FILE", "Also measure this plugin's metrics.", "--plugin")
]

ReportFolder = Annotated[
    Path | None,
    option("FOLDER", "The report's folder. Default: one in reports/.", "--output", "-o"),
]
NoReport = Annotated[bool, Option("--no-report", help="Write no report.")]
ViewerUrl = Annotated[
    str | None, option("URL", "Where `longtown view` runs, for the report's links.", "--viewer")
]

Db = Annotated[
    str | None,
    option(
        "PATH_OR_URL",
        "A SQLite file or a postgresql:// URL. Default: $LONGTOWN_DB, else longtown.db.",
        "--db",
    ),
]
TrustPlugins = Annotated[
    bool, Option("--trust-plugins", help="Run the plugins of someone else's run.")
]
Json = Annotated[bool, Option("--json", help="Print one JSON document.")]


def report_choice(output: Path | None, no_report: bool) -> Path | bool:
    """The `report` argument that `--output` and `--no-report` stand for."""
    if output and no_report:
        raise BadInput("--output names the report's folder, but --no-report writes none. Drop one.")
    return output or not no_report
