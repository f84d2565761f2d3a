"""The arguments and flags that several commands share. Each means one thing everywhere."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from longtown.errors import BadInput

RunName = Annotated[str, Argument(metavar="RUN", help="The run's name.")]
StudyName = Annotated[str, Argument(metavar="STUDY", help="The study's name.")]
Config = Annotated[
    Path | None, Argument(metavar="CONFIG", help="A TOML file. Flags override its settings.")
]

Seed = Annotated[int | None, Option("--seed", metavar="N", help="Fixes all luck. Default: 0.")]
Seeds = Annotated[int | None, Option("--seeds", metavar="N", help="How many seeds in all.")]
Days = Annotated[
    float | None, Option("--days", metavar="DAYS", help="A run's length in all, in simulated days.")
]
Set = Annotated[
    list[str] | None,
    Option(
        "--set",
        metavar="KEY=VALUE",
        help="Any other setting, as in retries.outage_seconds=60. May be repeated.",
    ),
]

ApiBase = Annotated[
    str | None, Option("--api-base", metavar="URL", help="The model server's address.")
]
ToolMode = Annotated[
    str | None,
    Option(
        "--tool-mode", metavar="MODE", help="How models call tools: auto, native, json or text."
    ),
]
Concurrency = Annotated[
    int | None, Option("--concurrency", metavar="N", help="Requests in flight per endpoint.")
]
Budget = Annotated[
    float | None,
    Option("--budget", metavar="USD", help="Pause once this much has been spent in all."),
]
DryRun = Annotated[
    bool, Option("--dry-run", help="Check the settings and estimate the work, with no paid call.")
]

Workers = Annotated[
    int | None, Option("--workers", metavar="N", help="Processes at once. Default: one per core.")
]
Scheduler = Annotated[
    str | None, Option("--scheduler", metavar="ADDRESS", help="Use this Dask scheduler's workers.")
]
Plugins = Annotated[
    list[str] | None,
    Option("--plugin", metavar="FILE", help="Also measure this plugin's metrics. May be repeated."),
]

ReportFolder = Annotated[
    Path | None,
    Option(
        "--output", "-o", metavar="FOLDER", help="The report's folder. Default: one in reports/."
    ),
]
NoReport = Annotated[bool, Option("--no-report", help="Write no report.")]
ViewerUrl = Annotated[
    str | None,
    Option("--viewer", metavar="URL", help="Where `longtown view` runs, for the report's links."),
]

Db = Annotated[
    str | None,
    Option(
        "--db",
        metavar="PATH_OR_URL",
        help="A SQLite file or a postgresql:// URL. Default: $LONGTOWN_DB, else longtown.db.",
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
