"""The commands that read what agents said, and ask them about it."""

from dataclasses import asdict
from typing import Annotated, Any

from typer import Option, Typer

from longtown import api
from longtown.cli.options import (
    ApiBase,
    Budget,
    Db,
    DryRun,
    Json,
    RunName,
    Set,
    argument,
    option,
)
from longtown.cli.output import notice, print_json, say
from longtown.files.numbers import counted, dollars

commands = Typer()


@commands.command()
def transcript(
    name: RunName,
    day: Annotated[int | None, option("N", "Only this day, or round.")] = None,
    agent: Annotated[str | None, option("NAME", "Only what this agent did and perceived.")] = None,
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


@commands.command()
def ask(
    name: RunName,
    question: Annotated[str, argument("QUESTION", "What to ask.")],
    agent: Annotated[str | None, option("NAME", "Whom to ask. Default: all who are alive.")] = None,
    day: Annotated[int | None, option("N", "Ask at the end of this day. Default: of each.")] = None,
    model: Annotated[
        str | None, option("NAME", "Who answers. Default: the agent's own model.")
    ] = None,
    api_base: ApiBase = None,
    set: Set = None,
    budget: Budget = None,
    dry_run: DryRun = False,
    db: Db = None,
    json: Json = False,
) -> None:
    """Ask agents a question, with the memories that they had on a day."""
    from longtown.cli.setting_flags import read_settings

    settings = read_settings(set, {"api_base": api_base, "budget": budget})
    asked: dict[str, Any] = {**settings, "agent": agent, "day": day, "model": model, "db": db}
    if dry_run:
        quote = api.estimate_ask(name, question, **asked)
        text = (
            f"{counted(quote.calls, 'call')} still to make, with {quote.prompt_tokens:,} tokens "
            f"in. Cost: about {dollars(quote.cost_usd)}, at most {dollars(quote.most_usd)}."
        )
        print_json(asdict(quote)) if json else say(text)
        return
    interview = api.ask(name, question, **asked)
    if json:
        print_json(interview.summary())
        return
    for row in interview.answers:
        stood_in = f", in place of {row['played_by']}" * (row["played_by"] != row["model"])
        say(f"{row['agent']}, day {row['day']} ({row['model']}{stood_in})", "bold")
        lines = (row["answer"] or f"(No answer: {row['problem']}.)").splitlines()
        say("".join(f"  {line}\n" for line in lines))
    notice(
        f"Stored in the table `interviews`. This question has cost {dollars(interview.cost_usd)}."
    )
