"""The flags that many commands share."""

from typing import Annotated

from typer import Argument, Option

Db = Annotated[
    str | None,
    Option(
        "--db",
        metavar="PATH_OR_URL",
        help="A SQLite file or a postgresql:// URL. Default: $LONGTOWN_DB, else longtown.db.",
    ),
]
Json = Annotated[bool, Option("--json", help="Print one JSON document.")]
RunName = Annotated[str, Argument(metavar="RUN", help="The run's name.")]
Budget = Annotated[
    float | None, Option(metavar="USD", help="Pause once this much has been spent in all.")
]
