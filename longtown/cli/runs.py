"""The commands that advance or verify a world."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated, Any

from typer import Exit, Option, Typer

from longtown import api
from longtown.cli import options
from longtown.cli.options import option, repeatable
from longtown.cli.output import notice, print_json, say
from longtown.errors import BadInput, Paused
from longtown.experiments.progress import reporting_to

if TYPE_CHECKING:
    from longtown.experiments.runs.handle import Run

commands = Typer()

Name = Annotated[str | None, option("NAME", "The new run's name.", "--name")]
Realtime = Annotated[
    float | None, option("SPEED", "Simulated minutes per real minute: 1 keeps to the wall clock.")
]
Unset = Annotated[
    list[str] | None, repeatable("KEY", "Remove a setting, such as budget or realtime.")
]


@commands.command()
def run(
    config: options.Config = None,
    name: Name = None,
    days: options.Days = None,
    agents: Annotated[int | None, option("N", "Agents at the start. Default: 10.")] = None,
    seed: options.Seed = None,
    model: Annotated[
        list[str] | None,
        repeatable(
            "NAME[=COUNT]", "A litellm model, scripted/POLICY, mock/POLICY, agent/NAME or outside."
        ),
    ] = None,
    api_base: options.ApiBase = None,
    tool_mode: options.ToolMode = None,
    concurrency: options.Concurrency = None,
    budget: options.Budget = None,
    realtime: Realtime = None,
    set_: options.Set = None,
    dry_run: options.DryRun = False,
    db: options.Db = None,
    json: options.Json = False,
) -> None:
    """Run one world: by default 10 scripted agents for 15 days."""
    from longtown.cli.setting_flags import read_settings

    flags = {"days": days, "agents": agents, "seed": seed, "api_base": api_base}
    flags |= {"tool_mode": tool_mode, "concurrency": concurrency}
    flags |= {"budget": budget, "realtime": realtime}
    settings = read_settings(set_, flags)
    if dry_run:
        estimate = api.estimate(config, model=model, db=db, **settings)
        print_json(estimate.summary()) if json else say(str(estimate))
        return
    _play(
        lambda: api.run(config, name=name, model=model, db=db, **settings),
        db,
        json,
    )


@commands.command()
def resume(
    name: options.RunName,
    days: options.Days = None,
    budget: options.Budget = None,
    api_base: options.ApiBase = None,
    concurrency: options.Concurrency = None,
    realtime: Realtime = None,
    set_: options.Set = None,
    unset: Unset = None,
    trust_plugins: options.TrustPlugins = False,
    db: options.Db = None,
    json: options.Json = False,
) -> None:
    """Go on with a run that stopped, or lengthen one that finished."""
    from longtown.cli.setting_flags import read_settings

    flags = {"days": days, "budget": budget, "api_base": api_base}
    settings = read_settings(set_, flags | {"concurrency": concurrency, "realtime": realtime})
    settings["trust_plugins"] = trust_plugins
    _play(lambda: api.resume(name, unset=unset or (), db=db, **settings), db, json)


@commands.command()
def replay(
    name: options.RunName,
    trust_plugins: options.TrustPlugins = False,
    db: options.Db = None,
    json: options.Json = False,
) -> None:
    """Verify a run by executing it again from its records."""
    from longtown.cli.live_display import LiveDisplay

    with LiveDisplay() as shown, reporting_to(shown):
        result = api.replay(name, trust_plugins=trust_plugins, db=db)
    print_json(result.summary()) if json else say("\n".join(result.describe()))
    if result.difference:
        raise Exit(1)


@commands.command()
def fork(
    parent: options.RunName,
    day: Annotated[int | None, option("N", "Branch at the end of this day.")] = None,
    tick: Annotated[int | None, option("N", "Or at the end of this tick.")] = None,
    name: Name = None,
    days: options.Days = None,
    seed: Annotated[int | None, option("N", "New luck from here on; no reply is reused.")] = None,
    resample: Annotated[bool, Option("--resample", help="Ask the models again.")] = False,
    model: Annotated[
        list[str] | None, repeatable("[AGENTS=]NAME", "Another model, as in Ada,Bram=openai/x.")
    ] = None,
    rule: Annotated[
        list[str] | None, repeatable("RULE=VALUE", "Change a rule, as in crime.theft_limit=3.")
    ] = None,
    remember: Annotated[list[str] | None, repeatable("AGENTS=TEXT", "Plant a memory.")] = None,
    forget: Annotated[
        list[str] | None, repeatable("AGENTS=WORDS", "Erase the memories with these words.")
    ] = None,
    decide: Annotated[
        list[str] | None,
        repeatable("AGENT=CALL", 'Replace its next decision, as in Ada=\'say {"text": "No."}\'.'),
    ] = None,
    shock: Annotated[
        list[str] | None,
        repeatable(
            "FILE_OR_TABLE", 'A TOML file of shocks, or one, as in \'kind="news", text="…"\'.'
        ),
    ] = None,
    api_base: Annotated[str | None, option("URL", "The address of --model.")] = None,
    budget: options.Budget = None,
    set_: options.Set = None,
    unset: Unset = None,
    trust_plugins: options.TrustPlugins = False,
    db: options.Db = None,
    json: options.Json = False,
) -> None:
    """Branch a run, change something, and play on. The parent is untouched."""
    from longtown.cli.setting_flags import read_changes, read_settings
    from longtown.files.settings import merge

    shocks = read_changes(model, rule, remember, forget, decide, shock)
    settings = read_settings(set_, {"days": days, "budget": budget})
    if misplaced := settings.keys() & {"shocks", "seed"}:
        raise BadInput(f"--set cannot change a fork's {misplaced.pop()}. Use --shock or --seed.")
    if api_base:
        models = [str(change["model"]) for change in shocks if "model" in change]
        if not models:
            raise BadInput("--api-base is the address of a new --model. Give that too.")
        key = {name: settings.pop(name) for name in ("api_key_env", "headers") if name in settings}
        addresses = {each: {"api_base": api_base, **key} for each in models}
        settings = merge(settings, {"endpoints": addresses})
    settings |= {"day": day, "tick": tick, "name": name, "seed": seed, "resample": resample}
    settings["trust_plugins"] = trust_plugins
    _play(lambda: api.fork(parent, shocks=shocks, unset=unset or (), db=db, **settings), db, json)


@commands.command()
def intervene(
    name: options.RunName,
    shock: Annotated[
        list[str],
        repeatable(
            "FILE_OR_TABLE", 'A TOML file of shocks, or one, as in \'kind="news", text="…"\'.'
        ),
    ],
    trust_plugins: options.TrustPlugins = False,
    db: options.Db = None,
    json: options.Json = False,
) -> None:
    """Apply a shock to a running or paused world, at a tick's boundary."""
    from longtown.cli.setting_flags import read_changes
    from longtown.experiments.runs.execution import command_for
    from longtown.store.database import label_of

    shocks = read_changes(None, None, None, None, None, shock)
    sent = api.intervene(name, shocks, trust_plugins=trust_plugins, db=db)
    if json:
        print_json(sent.summary())
        return
    kinds = ", ".join(str(v) for each in shocks for k, v in each.items() if k.casefold() == "kind")
    say(f"Sent to '{sent.run}', which is at tick {sent.tick}: {kinds}.")
    if sent.status == "running":
        say("It enters when the tick under way has ended.")
    else:
        say(f"It enters when the run goes on: {command_for(label_of(db), 'resume', sent.run)}")


def _play(work: Callable[[], "Run"], db: str | None, json: bool) -> None:
    from longtown.cli.live_display import LiveDisplay
    from longtown.cli.story import print_story
    from longtown.experiments.runs.execution import command_for
    from longtown.store.database import StorageDown, label_of

    shown = LiveDisplay()
    try:
        with shown, reporting_to(shown):
            finished = work()
    except (Paused, KeyboardInterrupt) as stop:
        if shown.run and isinstance(stop, KeyboardInterrupt):
            notice(f"Stopped. To go on: {command_for(label_of(db), 'resume', shown.run.name)}")
        if shown.run and json:
            unreadable = isinstance(stop, StorageDown)
            known = shown.run.name
            print_json(_paused(known) if unreadable else _summary(api.open_run(known, db=db)))
        raise
    print_json(_summary(finished)) if json else print_story(finished, db)


def _summary(run: "Run") -> dict[str, Any]:
    return run.summary() | {"cautions": run.cautions()}


def _paused(name: str) -> dict[str, Any]:
    """The summary of a run whose database cannot be read."""
    from longtown.experiments.runs.handle import SUMMARY_KEYS

    return dict.fromkeys([*SUMMARY_KEYS, "cautions"]) | {"name": name, "status": "paused"}
