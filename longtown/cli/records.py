"""The commands that read, import, copy and remove what is stored, and start a config."""

import shlex
from collections import Counter
from pathlib import Path
from typing import Annotated, Any

from typer import Option, Typer

from longtown import api
from longtown.cli.options import Db, Json, Plugins, RunName, argument, option, repeatable
from longtown.cli.output import notice, print_json, print_table, say
from longtown.cli.studies import print_studies, study_names
from longtown.errors import BadInput
from longtown.files.numbers import counted, dollars

commands = Typer()
# Sweeps make many runs named PREFIX/…, and studies many named STUDY-….
_UNFOLDED = 12


@commands.command()
def ls(
    prefix: Annotated[str, argument("PREFIX", "Only the runs whose names start like this.")] = "",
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
    name: Annotated[str, argument("RUN", "The name of a run, or of a study.")],
    table: Annotated[
        str,
        option(
            "NAME",
            "actions, decisions, events, memories, model_calls, inputs, setups, agents, "
            "labels, interviews, relationships, proposals, votes, metrics, "
            "agent_metrics or model_metrics.",
        ),
    ] = "actions",
    format: Annotated[
        str | None,
        option("NAME", "jsonl, json, csv, parquet or inspect. Default: by the file's ending."),
    ] = None,
    output: Annotated[
        Path | None, option("FILE", "Where to write. Default: standard output.", "--output", "-o")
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
    to: Annotated[str, argument("TO", "The other database: a file or a URL.")],
    new_name: Annotated[str | None, option("NAME", "Its name there.", "--name")] = None,
    db: Db = None,
    json: Json = False,
) -> None:
    """Copy a run into another database, such as a file to publish."""
    copied = api.copy_run(name, to, name=new_name, db=db)
    print_json(copied.summary()) if json else say(f"Copied '{name}' ({copied.state_hash}).")


@commands.command()
def rm(
    name: Annotated[str, argument("NAME", "A run, or PREFIX/ for all runs under it.")],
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
    agent: Annotated[str | None, argument("AGENT", "Whom to answer.")] = None,
    text: Annotated[str | None, argument("TEXT", "The answer.")] = None,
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
        Path | None, argument("CONFIG", "A TOML file, for its scenario and plugins.")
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
    to: Annotated[Path, argument("FILE", "The file to write.")] = Path("world.toml"),
    scenario: Annotated[str, option("NAME", "town, games, flags or investment.")] = "town",
    json: Json = False,
) -> None:
    """Write a commented config with every default."""
    written = api.init(to, scenario=scenario)
    done = f"Wrote {written}. Next: longtown run {shlex.quote(str(written))}"
    print_json({"file": written}) if json else say(done)


@commands.command("import")
def import_logs(
    files: Annotated[
        list[str],
        argument("FILE", "JSON, JSON Lines or CSV logs, a folder, or 'logs/{condition}/*.csv'."),
    ],
    name: Annotated[
        str | None, option("NAME", "The new run's name. Default: the file's.", "--name")
    ] = None,
    mapping: Annotated[
        str | None,
        option("FILE", "A mapping file, or agora-12, emergence-world, escalaition or govsim."),
    ] = None,
    model: Annotated[str | None, option("NAME", "The model that played every agent.")] = None,
    days: Annotated[
        float | None, option("DAYS", "How long the world ran, if longer than its log.", "--days")
    ] = None,
    study: Annotated[str | None, option("NAME", "A study to put the runs in; made if new.")] = None,
    condition: Annotated[str | None, option("NAME", "Their condition in that study.")] = None,
    seed: Annotated[
        int | None, option("N", "The seed, which pairs runs across conditions.")
    ] = None,
    db: Db = None,
    json: Json = False,
) -> None:
    """Bring in logs made elsewhere: one as a run, or many as a study."""
    from longtown.cli.story import print_story
    from longtown.experiments.runs.execution import command_for
    from longtown.store.database import label_of

    place: dict[str, Any] = {"study": study, "condition": condition, "seed": seed}
    new = api.import_logs(files, name=name, mapping=mapping, model=model, days=days, db=db, **place)
    if not new.is_many:
        print_json(new.runs[0].summary()) if json else print_story(new.runs[0], db)
    elif json:
        print_json(new.summary())
    else:
        say(str(new), "bold")
        say(f"Next: {command_for(label_of(db), 'report', str(new.study))}")


@commands.command()
def metrics(
    run: Annotated[str | None, argument("RUN", "Leave out for definitions.")] = None,
    scope: Annotated[str, option("SCOPE", "world, model or agent.", "--scope")] = "world",
    metric: Annotated[list[str] | None, repeatable("NAME", "Show only this one.")] = None,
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
