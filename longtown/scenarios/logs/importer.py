"""Bringing in logs made elsewhere: one as a run, or many as a study."""

import logging
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import chain, count
from pathlib import Path
from typing import Any

from longtown.errors import BadInput, did_you_mean
from longtown.experiments.runs.handle import Run, handle_of
from longtown.experiments.study.design import name_part
from longtown.files import StrPath
from longtown.files.numbers import counted
from longtown.files.spellings import field_name, label_key
from longtown.scenarios.logs.conversion import Conversion, what_it_can_tell
from longtown.scenarios.logs.mapping import SHIPPED, UNITS, LogMapping, MappingSource, read_mapping
from longtown.scenarios.logs.metrics import analysis_from
from longtown.scenarios.logs.reader import LogReader
from longtown.scenarios.logs.sources import (
    Log,
    base_folder,
    check_columns,
    find_files,
    logs_in,
    recognise,
)
from longtown.scenarios.logs.survey import survey
from longtown.store.database import Database, Location
from longtown.store.imports import store_import
from longtown.store.runs import (
    StoredRun,
    check_name_is_free,
    delete_run,
    find_run,
    get_run,
    update_run,
)
from longtown.store.studies import add_member, delete_study, find_study, members
from longtown.telemetry.daily import Meter
from longtown.telemetry.outcomes import OutcomeRules
from longtown.telemetry.records import read_days
from longtown.world.text import clean_text

_log = logging.getLogger("longtown")
_MOST_NAMED = 5
_REPEAT, _UNFINISHED = "an exact repeat", "unfinished"


@dataclass(frozen=True)
class Imported:
    """The new `runs`, their `conditions` by name, and why each log in `left_out` was."""

    study: str | None
    runs: list[Run]
    conditions: dict[str, str]
    left_out: dict[str, str]
    is_many: bool = field(repr=False)

    def __str__(self) -> str:
        if not self.runs:
            return f"Nothing new to import into the study '{self.study}'."
        conditions = counted(len(set(self.conditions.values())), "condition")
        where = f" in {conditions} into the study '{self.study}'" if self.study else ""
        collapsed = sum(run.collapse_day is not None for run in self.runs)
        ended = f" {collapsed} collapsed." if any(run.outcome for run in self.runs) else ""
        return f"Imported {counted(len(self.runs), 'run')}{where}.{ended}"

    def summary(self) -> dict[str, Any]:
        return {
            "study": self.study,
            "n_runs": len(self.runs),
            "n_conditions": len(set(self.conditions.values())),
            "n_collapsed": sum(run.collapse_day is not None for run in self.runs),
            "runs": [r.summary() | {"condition": self.conditions.get(r.name)} for r in self.runs],
            "left_out": self.left_out,
        }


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
    """Store the JSON, JSON Lines or CSV log of one run, and measure it.

    `days` is how long the world ran, if longer than its log. With `study`, the run joins that study
    under a `condition` and a `seed`.
    """
    job = _Import([file], mapping, name, model, days, study, condition, seed)
    return job.store(db, only_one=True).runs[0]


def import_logs(
    files: StrPath | Sequence[StrPath],
    *,
    name: str | None = None,
    mapping: MappingSource = None,
    model: str | None = None,
    days: float | None = None,
    study: str | None = None,
    condition: str | None = None,
    seed: int | None = None,
    db: Location = None,
) -> Imported:
    """Store the runs in some files, folders or patterns as a study: all of them, or none.

    One file that holds one run is stored as `import_log` stores it.
    """
    given = [files] if isinstance(files, str) or not isinstance(files, Sequence) else files
    return _Import(given, mapping, name, model, days, study, condition, seed).store(db)


@dataclass
class _Import:
    given: Sequence[StrPath]
    source: MappingSource
    name: str | None
    model: str | None
    days: float | None
    study: str | None
    condition: str | None
    seed: int | None
    _runs: list[StoredRun] = field(default_factory=list)
    _conditions: dict[str, str] = field(default_factory=dict)
    _left_out: dict[str, str] = field(default_factory=dict)
    _notices: dict[str, None] = field(default_factory=dict)
    _tools: set[str] = field(default_factory=set)

    def store(self, location: Location, *, only_one: bool = False) -> Imported:
        if not self.given:
            raise BadInput("Name a file, a folder or a pattern to import.")
        source = recognise(self.given) if self.source is None else self.source
        self._shipped = next((name for name in SHIPPED if name == str(source).casefold()), None)
        mapping = LogMapping() if source is None else read_mapping(source)
        files = find_files(self.given, mapping)
        is_one_file = [file.path for file in files] == [*map(Path, self.given)][:1]
        if source is not None and not self._shipped:
            check_columns(files, mapping)
        logs = (log for file in files for log in logs_in(file, mapping))
        first = next(logs)
        self._is_many = not is_one_file or first.part is not None
        if self._is_many and only_one:
            raise BadInput(f"{self.given[0]} may hold several runs. Use longtown.import_logs().")
        if self._is_many:
            only = Path(self.given[0]) if len(self.given) == 1 else None
            folder = only if only and only.exists() else base_folder([f.path for f in files])
            whole = folder.resolve().name.partition(".")[0] or "imported"
            self.study = self.study or self.name or self._shipped or name_part(whole)
        _check_place(self.study, self.condition, self.seed)
        with Database(location, create=True) as db, self._all_or_none(db):
            for log in chain([first], logs):
                self._add(db, log)
            runs = [handle_of(db, run) for run in self._runs]
        self._explain(mapping)
        return Imported(self.study, runs, self._conditions, self._left_out, self._is_many)

    @contextmanager
    def _all_or_none(self, db: Database) -> Iterator[None]:
        study = self.study
        record = find_study(db, study) if study else None
        if record:
            raise BadInput(f"The study '{study}' was run from a file. Choose another --study.")
        peers = members(db, study) if study and record is not None else []
        self._cells = Counter((each.condition, each.seed) for each in peers)
        self._spellings = {label_key(each.condition): each.condition for each in peers}
        self._known = {each.run.config.get("digest"): each.run for each in peers}
        # Two conditions may well play alike, so among new logs only a condition's own can repeat.
        self._new: dict[tuple[str, str], StoredRun] = {}
        try:
            yield
        except BaseException:
            for run in self._runs:
                delete_run(db, run)
            if study and record is None and find_study(db, study) == {} and not members(db, study):
                delete_study(db, study)
            raise

    def _add(self, db: Database, log: Log) -> None:
        reader, mapping = LogReader(log), log.mapping
        analysis = analysis_from(mapping)
        condition, seed, model = self._place(log)
        check_name_is_free(db, name := self._name(db, log, condition, seed))
        seen = survey(reader, self.days)
        config: dict[str, Any] = {
            "file": log.label,
            "digest": seen.digest,
            "mapping": mapping.model_dump(mode="json", exclude_defaults=True),
            "can_tell": what_it_can_tell(reader),
            "outcome": mapping.outcome.model_dump(mode="json"),
        }
        twin = self._known.get(seen.digest) or self._new.get((condition, seen.digest))
        if self._is_many and twin:
            if twin.config["mapping"] != config["mapping"]:
                raise BadInput(
                    f"{log.label} is already in the study '{self.study}', read with another "
                    "mapping. Choose another --study, or remove that one with `longtown rm`."
                )
            self._left_out[log.label] = f"{_REPEAT} of {twin.name}"
            return
        rows = Conversion(reader, seen, model)
        run = store_import(
            db,
            rows,
            **{"name": name, "scenario": "import", "config": config, "seed": seed},
            **{"tick": seen.last_tick, "planned_ticks": seen.last_tick},
            **{"ticks_per_day": seen.ticks_per_day, "agents": len(seen.last_seen)},
            analysis=analysis.model_dump_json(),
        )
        self._runs.append(run)
        # Who is alive, and how many there are, may then be known only from later records.
        config["hindsight"] = seen.has_latecomers or bool(rows.inferred)
        meter = Meter(db, run, analysis.metrics, 1)
        days = [{"day": each.day} | meter.measure(each) for each in read_days(db, run)]
        ending = OutcomeRules.of(analysis, config, run.agents).ending(days)
        ended = {"outcome": ending.label, "collapse_day": ending.collapse_day}
        update_run(db, run, alive=rows.alive, actions=rows.actions, config=config, **ended)
        run = self._runs[-1] = get_run(db, name)
        if self._is_many and run.days < (mapping.runs.days or 0) and not run.collapse_day:
            delete_run(db, self._runs.pop())
            planned = counted(mapping.runs.days or 0, analysis.unit)
            self._left_out[log.label] = f"{_UNFINISHED}: it has {run.days:g} of {planned}"
            return
        if self.study:
            self._cells[condition, seed] += 1
            add_member(db, self.study, run, condition, seed, repeat=self._cells[condition, seed])
            self._conditions[name], self._new[condition, seen.digest] = condition, run
        if log.part and not self._shipped:
            keys = (mapping.columns.run, mapping.columns.condition, mapping.columns.seed)
            self._notices[f"Files were split into runs by: {', '.join(filter(None, keys))}."] = None
        self._tools.update(map(field_name, seen.tools))
        self._notices |= dict.fromkeys(self._notices_of(reader, rows))

    def _place(self, log: Log) -> tuple[str, int | None, str | None]:
        """The flags come first, then what the log's path, records and settings say."""
        found = log.place(strictly=self._is_many and not self.condition)
        model = clean_text(self.model) if self.model else found.get("model")
        condition = self.condition or found["condition"] or log.folder or model or "imported"
        condition = self._spellings.setdefault(label_key(condition), condition)
        seed, text = self.seed, found["seed"]
        if seed is None and text is not None:
            digits = text.removesuffix(".0")
            if digits.isdecimal() and len(digits) < 20 and int(digits) < 2**63:
                seed = int(digits)
            elif self._is_many:
                raise BadInput(
                    f"{log.file.path}: its seed is {text[:60]!r}. A seed is a whole number from 0 "
                    "to 2^63 - 1. Pass --seed, or set `seed` under [runs] in a mapping."
                )
        return (self.condition or condition)[:200], seed, model

    def _name(self, db: Database, log: Log, condition: str, seed: int | None) -> str:
        stem = log.file.path.name.partition(".")[0]
        if not self._is_many:
            return self.name or stem
        own = f"s{seed}" if seed is not None else f"{stem} {log.part or ''}"
        name = name_part(f"{self.study}-{condition}"[:120] + f"-{own[:60]}")
        names = (name if n == 1 else f"{name}-r{n}" for n in count(1))
        return next(each for each in names if not find_run(db, each))

    def _notices_of(self, reader: LogReader, rows: Conversion) -> Iterator[str]:
        mapping = reader.mapping
        if reader.skipped:
            yield (
                f"Skipped {reader.skipped} records with no agent or no time, the first in "
                f"{reader.first_skipped}."
            )
        if not self._shipped and (unread := reader.unread_columns()):
            yield (
                f"These columns were not read: {', '.join(map(repr, unread[:30]))}. To use one, "
                "name it under [columns] or [metrics] in --mapping."
            )
            for step in sorted(set(UNITS) & set(unread)) if not mapping.time.steps_per_day else ():
                yield (
                    f"Days are counted by the clock in '{mapping.columns.time}'. For a row of "
                    f'metrics each {step}, set time = "{step}" under [columns] in --mapping.'
                )
        if rows.inferred or (mapping.infer_death_after_hours and self.days is None):
            yield (
                f"Deaths inferred from silence to the log's end: {len(rows.inferred)}. If the "
                "world ran on after its last record, pass --days."
            )
        for name in sorted(reader.measured.keys() - rows.measured):
            yield f"A log has no value for the metric '{name}'. Is its state file missing?"
        if not (mapping.tools or mapping.categories or mapping.metrics):
            yield "No tool or metric is mapped, so little is measured. See --mapping."
        elif not all(reader.can_judge(rule) for rule in reader.rules.values() if rule.counts_as):
            yield (
                "The mapping cannot tell which calls succeeded, so what they did is null. If all "
                'did, set otherwise = "success" under [success].'
            )

    def _explain(self, mapping: LogMapping) -> None:
        notices = list(self._notices)[: 4 * _MOST_NAMED]
        lists = [mapping.tools, *mapping.categories.values()]
        named = {field_name(tool) for tools in lists for tool in tools}
        counted_tools = {field_name(tool) for r in mapping.metrics.values() for tool in r.count}
        unused = (named | counted_tools) - self._tools if self._runs and not self._shipped else ()
        for tool in sorted(unused):
            if (hint := did_you_mean(tool, self._tools - named)) or tool in counted_tools:
                notices.append(f"The mapping names the tool '{tool}', which no log uses.{hint}")
        for why in (_REPEAT, _UNFINISHED):
            if logs := [log for log, reason in self._left_out.items() if reason.startswith(why)]:
                listed = "; ".join(logs[:_MOST_NAMED]) + "; …" * (len(logs) > _MOST_NAMED)
                what = "that repeat another exactly" if why == _REPEAT else "that stop early"
                notices.append(f"Left out, as logs {what} ({len(logs)}): {listed}")
        for notice in notices:
            _log.warning("%s", notice)


def _check_place(study: str | None, condition: str | None, seed: int | None) -> None:
    if condition and not study:
        raise BadInput("--condition places a run in a study. Add --study NAME.")
    for flag, label in (("--study", study), ("--condition", condition)):
        if label and not (label.isprintable() and len(label) <= 200):
            raise BadInput(f"{flag} must be one line of at most 200 characters.")
    if seed is not None and not 0 <= seed < 2**63:
        raise BadInput("--seed must be a whole number from 0 to 2^63 - 1.")
