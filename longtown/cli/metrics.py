"""The commands for daily metrics and for logs made elsewhere."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option, Typer

from longtown import api
from longtown.cli.options import Db, Json, Plugins
from longtown.cli.output import print_json, print_table, say

commands = Typer()


@commands.command("import")
def import_log(
    file: Annotated[Path, Argument(metavar="FILE", help="A JSON, JSON Lines or CSV action log.")],
    name: Annotated[
        str | None,
        Option("--name", metavar="NAME", help="The new run's name. Default: the file's."),
    ] = None,
    mapping: Annotated[
        str | None,
        Option(metavar="FILE", help="What its columns and tools mean. Emergence World needs none."),
    ] = None,
    model: Annotated[
        str | None, Option("--model", metavar="NAME", help="The model that played every agent.")
    ] = None,
    days: Annotated[
        float | None,
        Option("--days", metavar="DAYS", help="How long the world ran, if longer than its log."),
    ] = None,
    study: Annotated[
        str | None, Option(metavar="NAME", help="A study to put the run in; made if new.")
    ] = None,
    condition: Annotated[
        str | None, Option(metavar="NAME", help="Its condition in that study.")
    ] = None,
    seed: Annotated[
        int | None, Option(metavar="N", help="Its seed, which pairs it across conditions.")
    ] = None,
    db: Db = None,
    json: Json = False,
) -> None:
    """Bring in a log made elsewhere."""
    from longtown.cli.story import print_story

    place: dict[str, Any] = {"study": study, "condition": condition, "seed": seed}
    run = api.import_log(file, name=name, mapping=mapping, model=model, days=days, db=db, **place)
    print_json(run.summary()) if json else print_story(run, db)


@commands.command()
def metrics(
    run: Annotated[str | None, Argument(metavar="RUN", help="Leave out for definitions.")] = None,
    scope: Annotated[
        str, Option("--scope", metavar="SCOPE", help="world, model or agent.")
    ] = "world",
    metric: Annotated[
        list[str] | None, Option(metavar="NAME", help="Show only this one. May be repeated.")
    ] = None,
    plugin: Plugins = None,
    db: Db = None,
    json: Json = False,
) -> None:
    """Show a run's daily metrics, or what each metric means."""
    if run is None:
        rows = api.list_metrics(plugins=plugin or ())
    else:
        rows = api.metrics(run, scope=scope, names=metric or (), plugins=plugin or (), db=db)
    if json:
        print_json(rows)
    elif not rows:
        say("No day has been measured yet.")
    elif run is None or metric:
        print_table(list(rows[0]), ([_shown(value) for value in row.values()] for row in rows))
    else:
        _print_by_day(rows, "agent" if "agent" in rows[0] else "model")


def _print_by_day(rows: list[dict[str, object]], scope: str) -> None:
    """There are too many metrics for a column each, so each gets a line, and each day a column."""
    for subject in dict.fromkeys(row.get(scope) for row in rows):
        own = [row for row in rows if row.get(scope) == subject]
        names = [name for name in own[0] if name not in ("day", "agent", "model")]
        print_table(
            [str(subject or "day"), *(str(row["day"]) for row in own)],
            ([name, *(_shown(row[name]) for row in own)] for name in names),
        )
        say()


def _shown(value: object) -> object:
    if isinstance(value, list):
        return ", ".join(value)
    if isinstance(value, float):
        return f"{value:.0f}" if abs(value) >= 100 else f"{value:.3g}"
    return value
