"""What the database remembers of a study: its design, how that may change, and its runs."""

import itertools
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from pydantic import BaseModel

from longtown.agents.settings import ACCESS, ACCESS_OF_ENDPOINT
from longtown.engine.config import RunConfig
from longtown.engine.registry import read_config, stored_config
from longtown.errors import BadInput
from longtown.experiments.study.design import (
    Cell,
    Design,
    Plan,
    Planted,
    StudySpec,
    cells_of,
    flatten,
    shocks_of,
)
from longtown.store.database import Database
from longtown.store.runs import StoredRun
from longtown.store.spending import balance
from longtown.store.studies import Member, account_of, get_study, members
from longtown.telemetry.outcomes import up_to
from longtown.world.clock import Clock

# Settings that say how a run is carried out and paid for, and not what happens in it.
OPERATIONAL = ("days", "budget", "warning", *ACCESS)
FINISHED, FAILED, PAUSED, WAITING = "finished", "failed", "paused", "waiting"


class StudyRecord(BaseModel):
    """A study that only groups imported logs has none of these."""

    spec: StudySpec | None = None
    conditions: dict[str, dict[str, Any]] = {}
    current: list[str] = []
    """The conditions that the study file still names."""
    planted: dict[str, list[Planted]] = {}
    seed_order: list[int] = []
    """Every seed it has had. A seed's place here fixes its rotation, however the list changes."""
    first_plan: Plan = Plan()
    """The plan as it stood before any run finished. What is added later is exploratory."""
    pilot_seconds: dict[str, float] = {}
    file_budget: float | None = None
    """The budget in the study file, where `spec` has the one in force."""


def revise(old: StudyRecord, design: Design, started: Collection[str], seen: bool) -> StudyRecord:
    """The record after a launch. Refuses a change to a condition that has `started` its runs.

    Once a result has been `seen`, the first plan stays.
    """
    spec = design.spec
    for name in started:
        if change := change_to(old, design, name):
            raise BadInput(
                f"{design.source}: {change} has changed since study '{spec.name}' began, so old "
                "and new runs could not be compared. Change it back, or give the study or the "
                "condition a new name."
            )
    conditions = {name: _stored(config) for name, config in design.conditions.items()}
    return old.model_copy(
        update={
            "spec": spec,
            "conditions": conditions | old.conditions | conditions,
            "current": list(conditions),
            "planted": old.planted | design.planted,
            "seed_order": list(dict.fromkeys([*(old.seed_order if started else ()), *spec.seeds])),
            "first_plan": old.first_plan if seen else spec.plan,
        }
    )


def change_to(old: StudyRecord, design: Design, condition: str) -> str | None:
    """The first setting by which a condition's worlds would now differ from those recorded."""
    if old.spec and old.spec.rotate != design.spec.rotate:
        return "'rotate'"
    if old.spec and bool(old.spec.feed_seeds) != bool(design.spec.feed_seeds):
        return "'feed_seeds'"
    if condition not in old.conditions or condition not in design.conditions:
        return None
    # Reading it again fills in the settings that Longtown has gained since.
    configs = (read_config(stored_config(old.conditions[condition])), design.conditions[condition])
    before, after = (shaping(_stored(config)) for config in configs)
    # Models are dealt in the order listed, which == on two tables would ignore.
    for settings in (before, after):
        settings["models"] = list(settings["models"].items())
    changed = (key for key in before | after if before.get(key) != after.get(key))
    return next((f"'{key}' of condition '{condition}'" for key in changed), None)


def shaping(config: Mapping[str, Any]) -> dict[str, Any]:
    """The settings that shape a world, by dotted name. An alarm does, if it has shocks."""
    acts = bool(config.get("warning", {}).get("shocks"))
    operational = set(OPERATIONAL) - ({"warning"} if acts else set())
    return {
        key: value
        for key, value in flatten(config, whole=("models",)).items()
        if (key.partition(".")[0] not in operational or key == "retries.tries")
        and not (key.startswith("endpoints.") and _is_operational(key, value))
    }


def prompt_budgets(configs: Iterable[Mapping[str, Any]]) -> set[tuple[int | None, ...]]:
    """Each distinct allowance of context and of memories among these configs' models."""
    budgets = set()
    for config in configs:
        for model in (each for each in config["models"] if not each.startswith("scripted")):
            own = config["endpoints"].get(model, {})
            prompts = config["prompts"] | (own.get("prompts") or {})
            memories = (value for key, value in prompts.items() if key.endswith("_tokens"))
            budgets.add((own.get("context_tokens") or config["context_tokens"], *memories))
    return budgets


def _is_operational(key: str, value: object) -> bool:
    return value is None or any(f".{name}." in f"{key}." for name in ACCESS_OF_ENDPOINT)


def _stored(config: RunConfig) -> dict[str, Any]:
    """With its shocks spelt one way, so that equal settings compare equal."""
    shocks = [
        {"kind": shock.kind} | shock.model_dump(mode="json", by_alias=True, exclude_defaults=True)
        for shock in shocks_of(config)
    ]
    return config.model_dump(mode="json") | {"shocks": shocks}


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


def read_roster(db: Database, study: str, *, measure: bool = True) -> Roster:
    """A run stays on it even when the study file no longer names its seed or its condition."""
    record = StudyRecord.model_validate(get_study(db, study))
    origins = _origins(record)
    entries: dict[Cell, Entry] = {}
    spare_seeds = itertools.count(-1, -1)
    for member in members(db, study):
        # Logs that came with no seed cannot be paired, so each gets one that nothing shares.
        seed = next(spare_seeds) if member.seed is None else member.seed
        cell = Cell(member.condition, seed, member.feed_seed, member.repeat)
        while cell in entries:
            cell = Cell(cell.condition, seed, cell.feed_seed, cell.repeat + 1)
        entries[cell] = _entry(db, cell, member.run, _length(record, member), measure)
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


def members_at_length(db: Database, study: str) -> list[Member]:
    """Each with its run as it stood at the study's length. Nothing is written."""
    record = StudyRecord.model_validate(get_study(db, study))
    return [
        replace(each, run=up_to(db, each.run, ticks, measure=False))
        if (ticks := _length(record, each))
        else each
        for each in members(db, study)
    ]


def _origins(record: StudyRecord) -> dict[str, str]:
    """The condition of which each control is a fork."""
    return {item.control_of(name): name for name, items in record.planted.items() for item in items}


def _length(record: StudyRecord, member: Member) -> int:
    """In ticks, or 0 if the study sets none."""
    condition = _origins(record).get(member.condition, member.condition)
    days = record.conditions.get(condition, {}).get("days")
    return Clock(24 * 60 // member.run.ticks_per_day).ticks_in(days) if days else 0


def _entry(db: Database, cell: Cell, run: StoredRun, wanted: int, measure: bool) -> Entry:
    """A run that was resumed beyond the study's length counts as it stood at that length."""
    run = up_to(db, run, wanted, measure=measure) if wanted else run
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
