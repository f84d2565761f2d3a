"""The commands that read what agents said, and ask them about it."""

from typing import Annotated

from typer import Option, Typer

from longtown import api
from longtown.cli.options import Db, Json, RunName
from longtown.cli.output import print_json, say

commands = Typer()


@commands.command()
def transcript(
    name: RunName,
    day: Annotated[int | None, Option(metavar="N", help="Only this day, or round.")] = None,
    agent: Annotated[
        str | None, Option(metavar="NAME", help="Only what this agent did and perceived.")
    ] = None,
    reasons: Annotated[
        bool, Option("--reasons", help="Add private reasons, thoughts and reflections.")
    ] = False,
    reasoning: Annotated[bool, Option("--reasoning", help="Add the models' thinking.")] = False,
    db: Db = None,
    json: Json = False,
) -> None:
    """Write what was said and done as a play, in Markdown."""
    script = api.transcript(name, day=day, agent=agent, reasons=reasons, reasoning=reasoning, db=db)
    print_json(script.summary()) if json else say(str(script).rstrip())
