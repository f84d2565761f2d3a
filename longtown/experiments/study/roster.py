"""Which runs a study has or is yet to have, and which of its seeds are complete."""

import itertools
from dataclasses import dataclass

from longtown.experiments.study.design import Cell, cells_of
from longtown.experiments.study.record import StudyRecord
from longtown.experiments.study.spec import StudySpec
from longtown.store.database import Database
from longtown.store.runs import StoredRun
from longtown.store.spending import balance
from longtown.store.studies import account_of, get_study, members
from longtown.telemetry.outcomes import up_to
from longtown.world.clock import Clock

FINISHED, FAILED, PAUSED, WAITING = "finished", "failed", "paused", "waiting"


@dataclass(frozen=True)
class Entry:
    cell: Cell
    status: str
    """Finished, failed, paused or waiting; paused stands for any run that is part-way."""
    run: StoredRun | None = None


@dataclass(frozen=True)
class Roster:
    record: StudyRecord
    entries: list[Entry]
    conditions: list[str]
    complete_seeds: list[int]
    asked_for: list[Entry]
    """The entries whose seed and condition the study file still names."""
    cost_usd: float | None
    """Of all that it has paid for, in runs that are gone too. None if some price is unknown."""


def read_roster(db: Database, study: str) -> Roster:
    """A run stays on it even when the study file no longer names its seed or its condition."""
    record = StudyRecord.model_validate(get_study(db, study))
    origins = {
        item.control_of(name): name for name, items in record.planted.items() for item in items
    }
    entries: dict[Cell, Entry] = {}
    spare_seeds = itertools.count(-1, -1)
    for member in members(db, study):
        # Logs that came with no seed cannot be paired, so each gets one that nothing shares.
        seed = next(spare_seeds) if member.seed is None else member.seed
        cell = Cell(member.condition, seed, member.feed_seed, member.repeat)
        while cell in entries:
            cell = Cell(cell.condition, seed, cell.feed_seed, cell.repeat + 1)
        condition = record.conditions.get(origins.get(cell.condition, cell.condition), {})
        entries[cell] = _entry(db, cell, member.run, condition.get("days"))
    expected = _expected(record.spec, record, entries, origins) if record.spec else list(entries)
    for cell in expected:
        entries.setdefault(cell, Entry(cell, WAITING))
    named = dict.fromkeys([*record.conditions, *(cell.condition for cell in entries)])
    used = {cell.condition for cell in entries} - origins.keys()
    places = {name: place for place, name in enumerate(named)}
    ordered = sorted(
        entries.values(),
        key=lambda e: (e.cell.seed, places[e.cell.condition], e.cell.feed_seed or 0, e.cell.repeat),
    )
    open_seeds = {cell.seed for cell in expected if entries[cell].status not in (FINISHED, FAILED)}
    complete = sorted({cell.seed for cell in entries} - open_seeds)
    seeds = set(record.spec.seeds) if record.spec else None
    asked_for = [entries[cell] for cell in expected if seeds is None or cell.seed in seeds]
    imported = any(entry.run and entry.run.status == "imported" for entry in ordered)
    cost = None if imported else balance(db, account_of(study)).cost_usd
    conditions = [name for name in named if name in used]
    return Roster(record, ordered, conditions, complete, asked_for, cost)


def _entry(db: Database, cell: Cell, run: StoredRun, days: float | None) -> Entry:
    """A run that was resumed beyond the study's length counts as it stood at that length."""
    wanted = Clock(24 * 60 // run.ticks_per_day).ticks_in(days) if days else 0
    run = up_to(db, run, wanted) if wanted else run
    if run.status in ("finished", "imported"):
        return Entry(cell, PAUSED if run.planned_ticks < wanted else FINISHED, run)
    return Entry(cell, {"failed": FAILED, "new": WAITING}.get(run.status, PAUSED), run)


def _expected(
    spec: StudySpec, record: StudyRecord, known: dict[Cell, Entry], origins: dict[str, str]
) -> list[Cell]:
    controls = [name for name, origin in origins.items() if origin in record.current]
    conditions = [*record.current, *(controls if spec.control_forks else ())]
    seeds = {*spec.seeds, *({cell.seed for cell in known} & set(record.seed_order))}
    failed = {cell for cell, entry in known.items() if entry.status == FAILED}
    return [
        cell
        for seed in sorted(seeds)
        for cell in cells_of(spec, conditions, seed)
        # A run that failed gets no fork.
        if Cell(origins.get(cell.condition, ""), seed, cell.feed_seed, cell.repeat) not in failed
    ]
