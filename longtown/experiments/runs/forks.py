"""Branching a run: a copy up to a tick, and shocks that change what follows."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from numbers import Integral
from typing import Any

from longtown.engine.blocking import run_blocking
from longtown.engine.shocks import ModelShock, SeedShock, read_shocks, timed
from longtown.engine.sources import accept_edits, trust_plugins_of
from longtown.engine.startup import check_run, forks_key, recorder_before_start
from longtown.errors import BadInput
from longtown.experiments.progress import current_progress
from longtown.experiments.runs.configs import continued_scenario, require_changeable, scenario_of
from longtown.experiments.runs.execution import advance, caution_idle_shocks, caution_late_shocks
from longtown.experiments.runs.handle import Run, handle_of, opened
from longtown.store.copies import branch_run
from longtown.store.database import Database, Location
from longtown.store.records import InputRecord
from longtown.store.runs import StoredRun, check_name_is_free, free_name, get_run
from longtown.store.spending import open_account
from longtown.store.states import read_checkpoint
from longtown.store.writer import RunWriter


def fork(
    run: str | Run,
    *,
    day: int | None = None,
    tick: int | None = None,
    name: str | None = None,
    seed: int | None = None,
    resample: bool = False,
    shocks: Sequence[Mapping[str, Any]] = (),
    unset: Sequence[str] = (),
    trust_plugins: bool = False,
    db: Location = None,
    **settings: Any,
) -> Run:
    """Branch a run at the end of a day or a tick, and play the branch to the parent's length.

    `shocks` are as in a config; one with no time of its own applies at once. While a request is the
    same as in the parent its reply is reused, unless there is a new `seed` or `resample` is set.
    `settings` and `unset` are as for `resume`.
    """
    if (day is None) == (tick is None) or not isinstance(tick if day is None else day, Integral):
        raise BadInput("Say where to fork: give either a day or a tick, as a whole number.")
    if not all(isinstance(shock, Mapping) for shock in shocks):
        raise BadInput('shocks is a list of mappings, such as [{"kind": "news", "text": "Rain."}].')
    require_changeable(key for key, value in settings.items() if value is not None)
    changes: list[Mapping[str, Any]] = [
        *([{"kind": "seed", "seed": seed}] if seed is not None else []),
        *([{"kind": "resample"}] if resample else []),
        *shocks,
    ]
    with opened(run, db) as (database, stored):
        if trust_plugins:
            trust_plugins_of(database, stored)
        at = int((day or 0) * stored.ticks_per_day if tick is None else tick)
        branched = run_blocking(
            branch(database, stored, at, name, changes, unset=unset, **settings)
        )
        scenario = scenario_of(branched)
        accept_edits(database, branched, scenario)
        added = read_shocks(branched.config["shocks"], scenario.shock_types)[::-1][: len(changes)]
        caution_late_shocks(added, scenario.config)
        played = run_blocking(advance(database, branched, scenario, progress=current_progress()))
        caution_idle_shocks(database, played, added, scenario.config)
        return handle_of(database, played)


async def branch(
    db: Database,
    parent: StoredRun,
    tick: int,
    name: str | None = None,
    shocks: Sequence[Mapping[str, Any]] = (),
    *,
    inherited: Sequence[Mapping[str, Any]] | None = None,
    probe: bool = True,
    account: str | None = None,
    unset: Sequence[str] = (),
    **settings: Any,
) -> StoredRun:
    """Store a fork without playing it. `inherited` replaces the parent's own shocks."""
    if not 0 <= tick <= parent.tick:
        raise BadInput(
            f"'{parent.name}' can be forked from day 0 to day {parent.days} (tick {parent.tick})."
        )
    name = free_name(db, f"{parent.name[:180]}-fork") if name is None else name
    check_name_is_free(db, name)
    added = [timed(shock, tick + 1) for shock in shocks]
    kept = parent.config.get("shocks", ()) if inherited is None else inherited
    # A fork is a question about the past, so it does not wait for the wall clock.
    unpaced = replace(parent, config={**parent.config, "realtime": None})
    scenario = continued_scenario(unpaced, settings, unset, shocks=[*kept, *added])
    if scenario.config.ticks < tick:
        raise BadInput("days is the fork's length in all, so it cannot end before it branches.")
    clock, changes = scenario.config.clock, read_shocks(added, scenario.shock_types)
    for shock in changes:
        if shock.due_tick(clock) <= tick:
            raise BadInput(
                f"The {shock.kind} shock comes before the fork. Fork earlier, or move it."
            )
    seeds = [shock for shock in changes if isinstance(shock, SeedShock)]
    if seeds:
        # A later seed of the parent's would bring the parent's luck back.
        fresh_from = min(shock.due_tick(clock) for shock in seeds)
        pairs = zip(kept, read_shocks(map(dict, kept), scenario.shock_types), strict=True)
        kept = [
            written
            for written, shock in pairs
            if not (isinstance(shock, SeedShock) and shock.due_tick(clock) > fresh_from)
        ]
        scenario = continued_scenario(unpaced, settings, unset, shocks=[*kept, *added])
    own_account = open_account(db, name, account)
    recorder = recorder_before_start(db, own_account, scenario.config.budget, None)
    probe = probe and any(isinstance(shock, ModelShock) for shock in changes)
    checkpoint = read_checkpoint(db, parent, tick)
    _, config = await check_run(db, scenario, recorder, checkpoint, probe)
    branched = branch_run(
        db,
        parent,
        tick,
        name=name,
        account=own_account,
        config=config.model_dump(mode="json"),
        planned_ticks=config.ticks,
        seed=seeds[-1].seed if seeds else parent.seed,
    )
    _store_probes(db, branched, recorder.take_pending())
    return get_run(db, name)


def _store_probes(db: Database, run: StoredRun, probes: list[InputRecord]) -> None:
    """A model that is new to the fork was probed, and that was paid for."""
    if probes:
        with RunWriter(db, run) as writer:
            writer.store_probes([replace(each, key=forks_key(each.key, run)) for each in probes])
