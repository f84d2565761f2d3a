"""Running, resuming and replaying one world."""

from dataclasses import dataclass
from typing import Any

from longtown.engine import replay as replaying
from longtown.engine.blocking import run_blocking
from longtown.engine.replay import Difference
from longtown.engine.shocks import read_shocks
from longtown.errors import BadInput
from longtown.lab.progress import current_progress
from longtown.lab.runs.advancing import advance, create
from longtown.lab.runs.cautions import caution_late_shocks, caution_outranked_settings
from longtown.lab.runs.configs import (
    ConfigSource,
    ModelChoice,
    continued_scenario,
    load_config,
    rules_warning,
    scenario_of,
)
from longtown.lab.runs.handle import Run, handle_of, opened
from longtown.store.database import Database, Location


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
    caution_outranked_settings(settings, checked)
    with Database(db, create=True) as database:
        stored = create(database, checked, name)
        scenario = scenario_of(stored)
        caution_late_shocks(read_shocks(checked.shocks, scenario.shock_types), checked)
        return handle_of(database, advance(database, stored, scenario, progress=current_progress()))


def resume(run: str | Run, *, db: Location = None, **settings: Any) -> Run:
    """Go on with a run. `days` is its new length in all, and `budget` its new cap in all."""
    with opened(run, db) as (database, stored):
        scenario = continued_scenario(stored, settings)
        if scenario.config.ticks < stored.tick:
            raise BadInput(
                f"'{stored.name}' has already run {stored.days} days, and days is its length in "
                "all. Give more, or fork it at an earlier day."
            )
        if stored.status == "finished" and scenario.config.ticks == stored.planned_ticks:
            return handle_of(database, stored)
        caution_outranked_settings(settings, scenario.config)
        return handle_of(database, advance(database, stored, scenario, progress=current_progress()))


@dataclass(frozen=True)
class Replay:
    run: Run
    state_hash: str  # The last that the replay reached.
    difference: Difference | None  # The first tick and field that differ from the record.
    warning: str | None  # Set when the run was made under other rules.

    @property
    def matches(self) -> bool:
        return self.difference is None


def replay(run: str | Run, *, db: Location = None) -> Replay:
    """Execute a run again from its recorded inputs and check every tick. It calls no model."""
    shown = current_progress()
    with opened(run, db) as (database, stored):
        scenario = scenario_of(stored)
        shown.started(stored, stored.tick)
        reached = run_blocking(replaying.replay(database, stored, scenario, shown.ticked))
        return Replay(handle_of(database, stored), *reached, rules_warning(stored, scenario))
