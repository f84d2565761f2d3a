"""Bringing in a log made elsewhere."""

import logging
from pathlib import Path

from longtown.errors import BadInput, did_you_mean
from longtown.experiments.runs.handle import Run, handle_of
from longtown.files import StrPath
from longtown.files.spellings import field_name
from longtown.scenarios.town.logs.conversion import Conversion, what_it_can_tell
from longtown.scenarios.town.logs.mapping import MappingSource, open_log
from longtown.scenarios.town.logs.reader import LogReader
from longtown.scenarios.town.logs.survey import TICKS_PER_DAY, Survey, survey
from longtown.store.database import Database, Location
from longtown.store.imports import store_import
from longtown.store.runs import check_name_is_free, delete_run, get_run, update_run
from longtown.store.studies import add_member, find_study, members
from longtown.telemetry.watch import Watch
from longtown.world.text import clean_text

_log = logging.getLogger("longtown")


def import_log(
    file: StrPath,
    *,
    name: str | None = None,
    mapping: MappingSource = None,
    model: str | None = None,
    days: float | None = None,
    study: str | None = None,
    condition: str | None = None,
    seed: int | None = None,
    db: Location = None,
) -> Run:
    """Store a JSON, JSON Lines or CSV action log as a run, and measure it.

    Emergence World's logs need no `mapping`. `days` is how long the world ran, if longer than its
    log. With `study`, the run joins that study under a `condition` and a `seed`.
    """
    path = Path(file)
    name = name or path.name.partition(".")[0]
    _check_place(study, condition, seed)
    reader = LogReader(*open_log(path, mapping))
    with Database(db, create=True) as database:
        check_name_is_free(database, name)
        if study and find_study(database, study):
            raise BadInput(f"The study '{study}' was run from a file. Choose another --study.")
        seen = survey(reader, days)
        rows = Conversion(reader, seen, model and clean_text(model))
        config = {
            "file": clean_text(path.name),
            "mapping": reader.mapping.model_dump(mode="json", exclude_defaults=True),
            "can_tell": what_it_can_tell(reader),
            "outcome": reader.mapping.outcome.model_dump(mode="json"),
        }
        run = store_import(
            database,
            rows,
            **{"name": name, "scenario": "import", "config": config, "seed": seed},
            **{"tick": seen.last_tick, "planned_ticks": seen.last_tick},
            **{"ticks_per_day": TICKS_PER_DAY, "agents": len(seen.last_seen)},
            actions=len(seen.ids),
        )
        try:
            update_run(database, run, alive=rows.alive)
            Watch(database, run).at_end()
            if study:
                condition = condition or model or "imported"
                peers = members(database, study) if find_study(database, study) is not None else []
                repeat = 1 + sum((m.condition, m.seed) == (condition, seed) for m in peers)
                add_member(database, study, run, condition, seed, repeat=repeat)
        except BaseException:
            delete_run(database, run)
            raise
        _explain(reader, seen, rows, named_tools=mapping is not None, has_length=days is not None)
        return handle_of(database, get_run(database, name))


def _check_place(study: str | None, condition: str | None, seed: int | None) -> None:
    if condition and not study:
        raise BadInput("--condition places a run in a study. Add --study NAME.")
    for flag, label in (("--study", study), ("--condition", condition)):
        if label and not (label.isprintable() and len(label) <= 200):
            raise BadInput(f"{flag} must be one line of at most 200 characters.")
    if seed is not None and not 0 <= seed < 2**63:
        raise BadInput("--seed must be a whole number from 0 to 2^63 - 1.")


def _explain(
    reader: LogReader, seen: Survey, rows: Conversion, *, named_tools: bool, has_length: bool
) -> None:
    if reader.skipped:
        _log.warning(
            "Skipped %d records with no agent or no time, the first in %s.",
            *(reader.skipped, reader.first_skipped),
        )
    if unread := reader.unread_columns():
        _log.warning(
            "These columns were not read: %s. To use one, name it under [columns] in --mapping.",
            ", ".join(map(repr, unread[:30])),
        )
    if rows.inferred or (reader.mapping.infer_death_after_hours and not has_length):
        _log.warning(
            "Deaths inferred from silence to the log's end: %d. If the world ran on after "
            "its last record, pass --days.",
            len(rows.inferred),
        )
    logged = {field_name(tool) for tool in seen.tools}
    for tool in sorted(reader.rules.keys() - logged) if named_tools else ():
        if hint := did_you_mean(tool, logged - reader.rules.keys()):
            _log.warning("The mapping names the tool '%s', which the log never uses.%s", tool, hint)
    if not reader.rules:
        _log.warning("No tool is mapped, so crimes, votes and the like are null. See --mapping.")
    elif not all(reader.can_judge(rule) for rule in reader.rules.values() if rule.counts_as):
        _log.warning(
            "The mapping cannot tell which calls succeeded, so what they did is null. If all "
            'did, set otherwise = "success" under [success].'
        )
