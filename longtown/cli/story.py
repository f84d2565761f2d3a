"""A run's closing summary, read from its records: what happened, and what to try next."""

import textwrap
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from longtown.agents.settings import STAND_INS
from longtown.cli.output import print_table, say
from longtown.experiments.played_by import route_of
from longtown.experiments.runs.execution import command_for
from longtown.experiments.runs.handle import Run, opened
from longtown.experiments.runs.narration import narrated
from longtown.files.numbers import dollars, during
from longtown.store.database import Database
from longtown.store.names import names_at_birth
from longtown.store.reads import Row, models_at, read_rows
from longtown.store.runs import StoredRun, all_runs
from longtown.store.setups import read_setups
from longtown.store.spending import bills_by_model
from longtown.store.totals import troubles_by_model
from longtown.telemetry.analysis import Analysis, analysis_of
from longtown.telemetry.daily import read_metrics
from longtown.telemetry.outcomes import charted_measures, metric_in

_MOST_SHOCKS = 5
_TOLD = 12
_BARS = "▁▂▃▄▅▆▇█"
_WIDEST_CHART = 45


@dataclass(frozen=True)
class Story:
    analysis: Analysis
    cast: Counter[str]  # Agents by model.
    scripted: int  # How many of them no model plays.
    days: list[Row]  # The world's metrics.
    turning_points: list[Row]
    untold: int  # Turning points left out.
    first_death: Row | None
    collapse: Row | None  # The event, in a scenario that records one.
    bills: list[Row]
    troubles: dict[str, Counter[str]]
    forks: list[StoredRun]
    setups: list[Row]


def story_of(db: Database, run: StoredRun) -> Story:
    analysis = analysis_of(run)
    kinds = analysis.turning_points
    events = list(read_rows(db, run, "events", kind=kinds))
    weightiest = sorted(events, key=lambda event: kinds.index(event["kind"]))[:_TOLD]
    # However much else happened, the first of each kind is told.
    firsts = {event["kind"]: event for event in reversed(events)}
    weightiest += [event for event in firsts.values() if event not in weightiest]
    names = names_at_birth(db, run)
    weightiest = [event | {"text": narrated(event, names)} for event in weightiest]
    cast = Counter(models_at(db, run, run.tick).values())
    return Story(
        analysis=analysis,
        cast=cast,
        scripted=sum(
            count for label, count in cast.items() if route_of(run.config, label) in STAND_INS
        ),
        days=list(read_metrics(db, run, "world")),
        turning_points=sorted(weightiest, key=lambda event: event["id"]),
        untold=len(events) - len(weightiest),
        first_death=next((event for event in events if event["kind"] == "death"), None),
        collapse=firsts.get("collapse"),
        bills=bills_by_model(db, run),
        troubles=troubles_by_model(db, run),
        forks=[each for each in all_runs(db) if each.parent_uid == run.uid],
        setups=list(read_setups(db, run)),
    )


def print_story(run: Run, db: str | None) -> None:
    with opened(run.name, db) as (database, stored):
        story, label = story_of(database, stored), database.label
    scripted = story.scripted == story.cast.total()
    say(f"{run.name}: {_headline(run, story)}", "bold")
    for caution in run.cautions():
        say(caution, "bold yellow")
    if story.cast.keys() - {"unknown"}:
        cast = ", ".join(f"{count} {model}" for model, count in story.cast.most_common(8))
        say(f"Played by {cast}.")
        if story.scripted:
            who = "These" if scripted else f"{story.scripted} of them"
            say(f"{who} are scripted agents: they say nothing about any language model.", "dim")
    if run.reason:
        say(run.reason, "yellow")
    _print_days(story)
    _print_turning_points(story)
    _print_bills(story)
    _print_provenance(run, story)
    _print_next_steps(run, story, label, scripted)


def _headline(run: Run, story: Story) -> str:
    alive = "" if run.alive is None else f"{run.alive} alive (from {run.agents}), "
    unit = story.analysis.unit
    length = f"{round(run.days, 2):g} {unit}{'s' * (run.days != 1)}"
    facts = f"{alive}{run.actions:,} actions in {length}."
    if not run.outcome:
        return f"{run.status}. {facts}"
    ending = story.analysis.endings.get(run.outcome)
    when = f" {during(unit, run.collapse_day)}" if run.collapse_day else ""
    return f"{ending or run.outcome}{when}. {facts}"


def _print_days(story: Story) -> None:
    charted, lines = charted_measures(story.analysis), []
    totals = {metric_in(measure): measure.startswith("total ") for measure in charted}
    for name, in_all in totals.items() if len(story.days) > 1 else ():
        if values := [day[name] for day in story.days if day.get(name) is not None]:
            first, last = (f"{round(v, 3):,g}" for v in (values[0], values[-1]))
            figure = f"{round(sum(values), 3):,} in all" if in_all else f"{first} to {last}"
            lines.append(f"  {name:<{max(7, *map(len, totals))}} {_chart(values)}  {figure}")
    if lines:
        say(f"\n{story.analysis.unit.capitalize()} by {story.analysis.unit}", "bold")
        say("\n".join(lines))


def _chart(values: Sequence[float]) -> str:
    step = -(-len(values) // _WIDEST_CHART)
    peaks = [max(values[start : start + step]) for start in range(0, len(values), step)]
    low = min(0, *peaks)
    span = max(peaks) - low or 1
    return "".join(_BARS[round((peak - low) / span * (len(_BARS) - 1))] for peak in peaks)


def _print_turning_points(story: Story) -> None:
    if story.turning_points:
        say("\nWhat happened", "bold")
    for event in story.turning_points:
        text = textwrap.shorten(event["text"], 110, placeholder="…")
        say(f"  {story.analysis.unit} {event['day']:<3} {text}")
    if story.untold:
        say(f"  and {story.untold} more", "dim")


def _print_bills(story: Story) -> None:
    if story.bills:
        say()
        counts = ("calls", "prompt_tokens", "cached_tokens", "completion_tokens")
        print_table(
            ("model", "calls", "tokens in", "cached", "tokens out", "cost"),
            (
                (bill["model"], *(f"{bill[name]:,}" for name in counts), dollars(bill["cost_usd"]))
                for bill in story.bills
            ),
        )
    for model, troubles in story.troubles.items():
        counted = ", ".join(f"{count} {trouble}" for trouble, count in troubles.most_common())
        say(f"Trouble with the replies of {model}: {counted}.", "yellow")
    if suspect := sum(day.get("deaths_after_trouble") or 0 for day in story.days):
        say(f"{suspect} of the deaths followed such trouble, and may not be behaviour.", "yellow")


def _print_provenance(run: Run, story: Story) -> None:
    if run.parent or story.forks or run.state_hash:
        say()
    if run.parent:
        say(f"Forked from {run.parent} at the end of tick {run.fork_tick}.")
    if story.forks:
        say(f"Forks: {', '.join(f'{fork.name} (tick {fork.fork_tick})' for fork in story.forks)}")
    if run.state_hash:
        first = story.setups[0]["version"] if story.setups else run.version
        say(f"Seed {run.seed}, Longtown {first}", "dim")
        _print_changes(story.setups)
        say(f"Initial hash {run.initial_hash}, state hash {run.state_hash}", "dim")


def _print_changes(setups: Sequence[Row]) -> None:
    """A new length alone is not worth a line."""
    for before, setup in pairwise(setups):
        news = []
        if setup["version"] != before["version"]:
            news.append(f"Longtown {setup['version']}")
        if setup["rules_version"] != before["rules_version"]:
            news.append(f"version {setup['rules_version']} of the rules")
        changes = setup["changes"]
        added = _added_shocks(changes["shocks"]) if "shocks" in changes else []
        news += [textwrap.shorten(text, 160, placeholder="…") for text in added[:_MOST_SHOCKS]]
        if len(added) > _MOST_SHOCKS:
            news.append(f"{len(added) - _MOST_SHOCKS} more")
        told = ("days", "shocks") if added else ("days",)
        if keys := [key for key in changes if key not in told]:
            news.append(textwrap.shorten(f"changed {', '.join(keys)}", 160, placeholder="…"))
        if news:
            say(f"From tick {setup['tick']}: {'; '.join(news)}", "dim")


def _added_shocks(change: Row) -> list[str]:
    added = []
    for written in (each for each in change["to"] or () if each not in (change["from"] or ())):
        shock = {key.casefold(): value for key, value in written.items()}
        named = shock.get("agents") or ()
        who = named if isinstance(named, str) else ", ".join(map(str, named))
        if "model" in shock:
            text = f"{shock['model']} plays {who or 'everyone'}"
        elif "rule" in shock:
            text = f"{shock['rule']} = {shock.get('value')}"
        else:
            text = f"{shock.get('kind')} shock" + f" for {who}" * bool(who)
        time = ", ".join(f"{key} {shock[key]}" for key in ("day", "hour", "tick") if key in shock)
        added.append(f"{text} ({time})")
    return added


def _print_next_steps(run: Run, story: Story, db: str, scripted: bool) -> None:
    steps: list[tuple[tuple[str, ...], str]] = []
    if run.status in ("paused", "interrupted", "failed", "new"):
        budget = run.config.get("budget")
        more = ("--budget", "USD") if budget is not None and (run.cost_usd or 0) >= budget else ()
        steps.append((("resume", run.name, *more), "go on from the last tick"))
    steps.append((("view", run.name), "watch it, and see why each agent acted"))
    if run.status != "imported":
        if story.first_death:
            event = str(story.first_death["id"])
            steps.append(
                (("blame", run.name, "--event", event), "find what led to the first death")
            )
        if story.collapse:
            event = str(story.collapse["id"])
            steps.append((("blame", run.name, "--event", event), "find what led to the collapse"))
        if run.days >= 2:
            # New luck after a collapse could not avert it.
            day, seed = str((run.collapse_day or int(run.days)) // 2), str((run.seed or 0) + 1)
            steps.append((("fork", run.name, "--day", day, "--seed", seed), "was it luck?"))
        steps.append((("replay", run.name), "verify it, tick by tick"))
    commands = [(command_for(db, *words), why) for words, why in steps]
    if scripted and run.scenario == "town":
        commands.append(("longtown run --model PROVIDER/NAME --dry-run", "price a real model"))
    width = max(len(command) for command, _ in commands)
    say("\nTry next", "bold")
    for command, why in commands:
        say(f"  {command:<{width}}  # {why}")
