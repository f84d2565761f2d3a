"""The commands that read, copy and remove what is stored, and start a config."""

import shlex
from collections import Counter
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from longtown import api
from longtown.cli.options import Db, Json, RunName
from longtown.cli.output import notice, print_json, print_table, say
from longtown.cli.studies import print_studies, study_names
from longtown.errors import BadInput
from longtown.files.numbers import counted, dollars

commands = Typer()
# Sweeps make many runs named PREFIX/…, and studies many named STUDY-….
_UNFOLDED = 12


@commands.command()
def ls(
    prefix: Annotated[
        str, Argument(metavar="PREFIX", help="Only the runs whose names start like this.")
    ] = "",
    studies: Annotated[bool, Option("--studies", help="List the studies instead.")] = False,
    db: Db = None,
    json: Json = False,
) -> None:
    """List the runs, or the studies."""
    if studies:
        print_studies([s for s in api.list_studies(db=db) if s.name.startswith(prefix)], json)
        return
    runs = [run for run in api.list_runs(db=db) if run.name.startswith(prefix)]
    named = study_names(db) if runs and not (json or prefix) else []
    families = Counter(run.name.partition("/")[0] + "/" for run in runs if "/" in run.name)
    families.update(f"{s}-" for s in named for run in runs if run.name.startswith(f"{s}-"))
    folded = {name: n for name, n in families.items() if n > _UNFOLDED and not prefix}
    if json:
        print_json([run.summary() for run in runs])
    elif not runs and prefix:
        say(f"No run's name starts with '{prefix}'.")
    elif not runs:
        say("No runs yet. Start one with `longtown run`.")
    else:
        rows = [
            (
                *(run.name, run.status, f"{run.days:g}/{run.planned_days:g}"),
                f"{'?' if run.alive is None else run.alive}/{run.agents}",
                *(f"{run.actions:,}", dollars(run.cost_usd), run.outcome),
                run.parent and f"{run.parent} at tick {run.fork_tick}",
            )
            for run in runs
            if not run.name.startswith(tuple(folded))
        ]
        if rows:
            print_table(
                ("name", "status", "days", "alive", "actions", "cost", "outcome", "forked from"),
                rows,
            )
        for name, count in folded.items():
            say(f"{count} runs under {name}, which `longtown ls {shlex.quote(name)}` lists")
        if named:
            say(f"Studies, which `longtown ls --studies` lists: {', '.join(named)}")


@commands.command()
def show(name: RunName, db: Db = None, json: Json = False) -> None:
    """Tell what happened in a run."""
    from longtown.cli.story import print_story

    run = api.open_run(name, db=db)
    if json:
        print_json(run.summary() | {"cautions": run.cautions(), "config": run.config})
    else:
        print_story(run, db)


@commands.command()
def export(
    name: Annotated[str, Argument(metavar="RUN", help="The name of a run, or of a study.")],
    table: Annotated[
        str,
        Option(
            metavar="NAME",
            help="actions, decisions, events, memories, model_calls, inputs, setups, agents, "
            "labels, interviews, relationships, proposals, votes, metrics, "
            "agent_metrics or model_metrics.",
        ),
    ] = "actions",
    format: Annotated[
        str | None,
        Option(
            metavar="NAME",
            help="jsonl, json, csv, parquet or inspect. Default: by the file's ending.",
        ),
    ] = None,
    output: Annotated[
        Path | None,
        Option("--output", "-o", metavar="FILE", help="Where to write. Default: standard output."),
    ] = None,
    db: Db = None,
    json: Json = False,
) -> None:
    """Write a table of a run or a study, or a log for Inspect."""
    if json and not output and format not in (None, "json", "jsonl", "inspect"):
        raise BadInput(f"--json and --format {format} both want standard output. Add -o FILE.")
    as_list = json and not output and format != "inspect"
    api.export(name, table, to=output, format="json" if as_list else format, db=db)
    if output:
        print_json({"file": output, "table": table}) if json else notice(f"Wrote {output}.")


@commands.command()
def copy(
    name: RunName,
    to: Annotated[str, Argument(metavar="TO", help="The other database: a file or a URL.")],
    new_name: Annotated[
        str | None, Option("--name", metavar="NAME", help="Its name there.")
    ] = None,
    db: Db = None,
    json: Json = False,
) -> None:
    """Copy a run into another database, such as a file to publish."""
    copied = api.copy_run(name, to, name=new_name, db=db)
    print_json(copied.summary()) if json else say(f"Copied '{name}' ({copied.state_hash}).")


@commands.command()
def rm(
    name: Annotated[str, Argument(metavar="NAME", help="A run, or PREFIX/ for all runs under it.")],
    study: Annotated[
        bool, Option("--study", help="NAME is a study: delete it with all its runs.")
    ] = False,
    db: Db = None,
    json: Json = False,
) -> None:
    """Delete a run or a study for good. Forks stay."""
    if study:
        names = api.remove_study(name, db=db)
        removed = f"study '{name}' and its {counted(len(names), 'run')}"
    else:
        family = [run.name for run in api.list_runs(db=db) if run.name.startswith(name)]
        if name not in family and name in study_names(db):
            raise BadInput(f"'{name}' is a study. To delete it with all its runs, add --study.")
        names = family if family and name.endswith("/") else [name]
        for each in names:
            api.remove_run(each, db=db)
        removed = f"'{name}'" if names == [name] else f"{len(names)} runs"
    print_json({"removed": names}) if json else say(f"Removed {removed}.")


@commands.command()
def answer(
    name: RunName,
    agent: Annotated[str | None, Argument(metavar="AGENT", help="Whom to answer.")] = None,
    text: Annotated[str | None, Argument(metavar="TEXT", help="The answer.")] = None,
    db: Db = None,
    json: Json = False,
) -> None:
    """List what agents have asked the operator, or answer one."""
    if agent:
        api.answer_question(name, agent=agent, text=text or "", db=db)
        print_json({"sent": True}) if json else say("Sent. It arrives after the next tick.")
        return
    asked = api.list_questions(name, db=db)
    if json:
        print_json(asked)
    elif asked:
        rows = (
            (q["day"], q["agent"], "yes" if q["answered"] else "no", q["question"]) for q in asked
        )
        print_table(("day", "agent", "answered", "question"), rows)
    else:
        say("Nobody has asked anything.")


@commands.command()
def tools(
    config: Annotated[
        Path | None, Argument(metavar="CONFIG", help="A TOML file, for its scenario and plugins.")
    ] = None,
    json: Json = False,
) -> None:
    """List the tools that agents can find."""
    found = api.list_tools(config)
    if json:
        print_json(found)
        return
    ordered = sorted(found, key=lambda tool: tool["category"])
    print_table(
        ("name", "tier", "category", "gate"),
        ((tool["name"], tool["tier"], tool["category"], tool["gate"]) for tool in ordered),
    )
    notice(f"{len(found)} tools. --json adds their descriptions and arguments.")


@commands.command()
def init(
    to: Annotated[Path, Argument(metavar="FILE", help="The file to write.")] = Path("world.toml"),
    scenario: Annotated[
        str, Option(metavar="NAME", help="town, games, flags or investment.")
    ] = "town",
    json: Json = False,
) -> None:
    """Write a commented config with every default."""
    written = api.init(to, scenario=scenario)
    done = f"Wrote {written}. Next: longtown run {shlex.quote(str(written))}"
    print_json({"file": written}) if json else say(done)
