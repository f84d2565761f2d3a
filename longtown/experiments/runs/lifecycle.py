"""Running, resuming, replaying, copying and removing one world."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from longtown.agents.consent import remember_named
from longtown.engine import replay as replaying
from longtown.engine.blocking import run_blocking
from longtown.engine.registry import stored_config
from longtown.engine.replay import Verdict
from longtown.engine.shocks import read_shocks
from longtown.engine.sources import as_stored, trust_plugins_of
from longtown.errors import BadInput
from longtown.experiments.budget import budget_over
from longtown.experiments.progress import current_progress
from longtown.experiments.runs.configs import (
    ConfigSource,
    ModelChoice,
    continued_scenario,
    load_config,
    require_executable,
    scenario_of,
)
from longtown.experiments.runs.execution import (
    advance,
    caution_idle_shocks,
    caution_late_shocks,
    caution_outranked_settings,
    caution_unpriced_calls,
    create,
)
from longtown.experiments.runs.handle import Run, handle_of, opened
from longtown.store import copies
from longtown.store.database import Database, Location
from longtown.store.runs import check_name_is_free, delete_run


def run(
    config: ConfigSource = None,
    *,
    name: str | None = None,
    model: ModelChoice = None,
    db: Location = None,
    **settings: Any,
) -> Run:
    """Run a new world to its end.

    `config` is a TOML file or a mapping, and `settings`, such as `days=3`, override its keys.
    `model` is a name, a list of "NAME=COUNT", or a mapping of names to counts.
    """
    checked = load_config(config, model, **settings)
    remember_named(checked)
    caution_outranked_settings(settings, checked)
    with Database(db, create=True) as database:
        stored = run_blocking(create(database, checked, name))
        scenario = scenario_of(stored)
        shocks = read_shocks(checked.shocks, scenario.shock_types)
        caution_late_shocks(shocks, checked)
        played = run_blocking(advance(database, stored, scenario, progress=current_progress()))
        caution_idle_shocks(database, played, shocks, checked)
        return handle_of(database, played)


def resume(
    run: str | Run,
    *,
    unset: Sequence[str] = (),
    trust_plugins: bool = False,
    db: Location = None,
    **settings: Any,
) -> Run:
    """Go on with a run. `days` is its new length in all, and `budget` its new cap in all.

    The keys in `unset`, such as "budget" or "realtime", go back to their defaults. A study's run
    stays within the study's budget, unless you give `budget`.
    """
    with opened(run, db) as (database, stored):
        if trust_plugins:
            trust_plugins_of(database, stored)
        scenario = continued_scenario(stored, settings, unset)
        if scenario.config.ticks < stored.tick:
            raise BadInput(
                f"'{stored.name}' has already run {stored.days} days, and days is its length in "
                "all. Give more, or fork it at an earlier day."
            )
        if stored.status == "finished" and scenario.config == load_config(
            stored_config(stored.config)
        ):
            as_stored(database, stored, scenario)
            return handle_of(database, stored)
        caution_outranked_settings(settings, scenario.config)
        caution_unpriced_calls(stored, scenario.config)
        shared = budget_over(database, stored) if settings.get("budget") is None else None
        playing = advance(database, stored, scenario, progress=current_progress(), budget=shared)
        return handle_of(database, run_blocking(playing))


@dataclass(kw_only=True)
class Replay(Verdict):
    """What a replay found. Its JSON is the run's summary, with these keys added.

    matches: Whether the replay agrees with the record.
    state_hash, recorded_hash: The last hash that the replay reached, and the run's own.
    difference: The first `tick` and `field` that differ, with the values `recorded` and `replayed`.
    rules_differ, replays_with: Whether the rules have changed, and the release that replays it.
    checked_from: The first tick checked. Earlier ones need a plugin's stored source.
    decisions_from, reworded: If wording has changed, the tick from which the recorded decisions
        were applied, and the fields whose words differ.
    """

    run: Run

    def describe(self) -> Iterator[str]:
        name, last = self.run.name, self.run.tick
        if found := self.difference:
            yield f"'{name}' differs from its record first at tick {found.tick}: {found.field}"
            yield f"  recorded: {found.recorded!r:.300}\n  replayed: {found.replayed!r:.300}"
        elif self.checked_from:
            yield (
                f"Ticks {self.checked_from} to {last} of '{name}' match the record. The earlier "
                "ones were played before a plugin was edited; --trust-plugins checks them too."
            )
        else:
            yield f"All {last} ticks of '{name}' match the record, with no model call."
        if self.decisions_from is not None:
            yield (
                f"Wording has changed (in {', '.join(self.reworded) or 'the prompts'}). From tick "
                f"{self.decisions_from} on, the recorded decisions were applied, and what happened "
                "was compared in place of the hashes."
            )
        elif not found:
            yield f"State hash: {self.state_hash}"
        if self.rules_differ:
            yield f"It was played under another version of the {self.run.scenario} rules."
        if self.replays_with:
            yield (
                f"Longtown {self.replays_with} replays it, from a database that no later release "
                "has upgraded. An upgraded SQLite file leaves one beside it, as NAME.format-N."
            )

    def summary(self) -> dict[str, Any]:
        verdict = asdict(self)
        del verdict["run"]
        recorded = {"recorded_hash": self.run.state_hash, "matches": self.matches}
        return self.run.summary() | verdict | recorded


def replay(run: str | Run, *, trust_plugins: bool = False, db: Location = None) -> Replay:
    """Execute a run again from its records and check every tick. It calls no model.

    It loads only plugins that you have run on this machine. `trust_plugins` runs the stored source.
    """
    shown = current_progress()
    with opened(run, db) as (database, stored):
        require_executable(stored)
        shown.started(stored, stored.tick)
        verdict = run_blocking(replaying.replay(database, stored, trust_plugins, shown.ticked))
        return Replay(run=handle_of(database, stored), **vars(verdict))


def remove_run(run: str | Run, *, db: Location = None) -> None:
    """Delete a run and all its records. Its forks hold their own copies, and stay."""
    with opened(run, db) as (database, stored):
        if stored.status == "running":
            raise BadInput(f"'{stored.name}' is running. Stop it first.")
        delete_run(database, stored)


def copy_run(run: str | Run, to: Location, *, name: str | None = None, db: Location = None) -> Run:
    """Copy a run, whole, into another database, which is made if need be."""
    with opened(run, db) as (source, stored), Database(to, create=True) as target:
        name = stored.name if name is None else name
        check_name_is_free(target, name)
        return handle_of(target, copies.copy_run(source, stored, target, name))
