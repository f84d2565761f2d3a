"""`warn fit`: read a study or a table, follow the early-warning protocol, and save what it fits."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from longtown.errors import BadInput, require_extra
from longtown.experiments.played_by import played_by, route_of
from longtown.experiments.study.handle import Study, opened_study
from longtown.experiments.study.record import read_roster
from longtown.files import StrPath
from longtown.files.numbers import counted
from longtown.files.settings import validate
from longtown.reports.toolkit.folder import ReportChoice, report_folder
from longtown.reports.toolkit.text import slug
from longtown.reports.warning.summary import WarningFit
from longtown.store.database import Database, Location
from longtown.store.reads import read_rows
from longtown.store.runs import StoredRun, parent_of
from longtown.telemetry.analysis import Analysis, default_analysis, shared_analysis
from longtown.telemetry.daily import read_metrics
from longtown.telemetry.metric import Metric
from longtown.telemetry.outcomes import endings_of
from longtown.telemetry.participation import cautions_for_runs
from longtown.telemetry.standard import ENDPOINT_FAMILIES
from longtown.telemetry.warning.cases import MANY_WORLDS, fixed_day_cases
from longtown.telemetry.warning.history import (
    History,
    require_signals,
    signals_in,
    usual_horizon,
    with_outcome,
)
from longtown.telemetry.warning.model import RunKind, check_replaceable
from longtown.telemetry.warning.table import read_table

_HINDSIGHT = (
    "These logs tell who is alive on a day only from later days: a death is inferred from "
    "silence, or an agent first acts after day 1."
)
MODEL_SUFFIX = ".warning.json"


@dataclass(frozen=True)
class Source:
    name: str
    histories: list[History]
    kind: RunKind
    analysis: Analysis
    notes: list[str]
    has_hindsight: bool = False  # Whether who lives on a day was read from later days.
    played_by: str | None = None
    has_mapped_signals: bool = False  # An import's mapping named them, so they hold at any size.

    @property
    def baselines(self) -> dict[str, str]:
        """The scenario's, with their labels. Failing those, its first metrics of its own."""
        analysis = self.analysis
        names = analysis.baselines or list(analysis.own_metrics)[:3] or ["alive"]
        return {name: analysis.label_of(name) for name in names if not self.sees_future(name)}

    def sees_future(self, signal: str) -> bool:
        return self.has_hindsight and _counts_heads(self.analysis.metrics.get(signal))

    def signals(self, named: Sequence[str], worlds: int) -> list[str]:
        """The signals to forecast from, when so many worlds are left to learn from."""
        present, metrics = signals_in(self.histories), self.analysis.metrics
        of_endpoints = {
            name for name, metric in metrics.items() if metric.family in ENDPOINT_FAMILIES
        }
        leaking = [name for name in present if self.sees_future(name)]
        if named:
            chosen = require_signals(named, present, "--signal")
            for name in sorted(set(leaking).intersection(chosen)):
                raise BadInput(f"--signal: '{name}' sees the future. {_HINDSIGHT} Choose another.")
            for name in sorted(of_endpoints.intersection(chosen)):
                raise BadInput(f"--signal: '{name}' gives the model away. Choose a behaviour.")
            return chosen
        if leaking:
            self.notes.append(f"{_HINDSIGHT} Signals that count the living are left out.")
            present = [name for name in present if name not in leaking]
        is_study = self.kind != RunKind()
        if is_study and (worlds < MANY_WORLDS or self.has_mapped_signals):
            own = list(self.analysis.own_metrics)
            beforehand = self.analysis.signals or (own if len(own) <= 3 else ())
            if beforehand and set(beforehand) <= set(present):
                return list(beforehand)
        if not is_study and (withheld := sorted(of_endpoints.intersection(present))):
            self.notes.append(f"Left out, as they give the model away: {', '.join(withheld)}.")
        if not (chosen := [name for name in present if name not in of_endpoints]):
            raise BadInput(f"{self.name} has no signal. Add a column of numbers.")
        return chosen


def _counts_heads(metric: Metric | None) -> bool:
    if metric is None or metric.name == "active_agents":
        return False
    by_family = metric.family in ("population", "social fabric")
    return by_family or "per_agent" in metric.name or metric.per == "agents_present"


def _has_hindsight(run: StoredRun, history: History) -> bool:
    if run.status != "imported":
        return False
    if "hindsight" in run.config:
        return bool(run.config["hindsight"])
    inferred = any(day.get("deaths_inferred") for day in history.days.values())
    return inferred or history.days.get(1, {}).get("active_agents") != run.agents


def table_source(path: StrPath, *, has_outcome: bool) -> Source:
    histories, texts = read_table(path, has_outcome=has_outcome)
    notes = [f"Left out, as they hold text: {', '.join(texts)}."] if texts else []
    return Source(Path(path).name, histories, RunKind(), default_analysis(), notes)


def study_source(db: Database, study: str) -> Source:
    everyone = [(entry.cell, entry.run) for entry in read_roster(db, study).entries if entry.run]
    usable = [(cell, run) for cell, run in everyone if run.status != "failed"]
    runs = [run for _, run in usable]
    # The roster gives a log with no seed a negative one.
    seeds = {run.uid: cell.seed if cell.seed >= 0 else None for cell, run in usable}
    families = _families(db, seeds, runs)
    histories = [
        replace(history, condition=cell.condition, family=families[run.uid])
        for (cell, run), history in zip(usable, histories_of(db, runs), strict=True)
    ]
    kind = RunKind.of(runs, (model for run in runs for model in models_of(db, run)))
    notes = cautions_for_runs(db, runs)
    if failed := len(everyone) - len(usable):
        notes.append(f"Left out: {counted(failed, 'failed run')}.")
    if unfinished := sum(run.status not in ("finished", "imported") for run in runs):
        notes.append(
            f"Unfinished: {counted(unfinished, 'run')}. Worlds that collapse finish first, so "
            "finish the study before you trust the base rate."
        )
    has_hindsight = any(map(_has_hindsight, runs, histories))
    analysis = shared_analysis(runs)
    mapped = bool(analysis.own_metrics and analysis.signals)
    mapped = mapped and all(run.status == "imported" for run in runs)
    return Source(
        study, histories, kind, analysis, notes, has_hindsight, who_played(db, runs), mapped
    )


def who_played(db: Database, runs: Sequence[StoredRun]) -> str | None:
    own = (run for run in runs if run.status != "imported")
    return played_by(route_of(run.config, model) for run in own for model in models_of(db, run))


def models_of(db: Database, run: StoredRun) -> set[str]:
    return {row["model"] for row in read_rows(db, run, "seats", columns=["model"])}


def histories_of(db: Database, runs: Sequence[StoredRun], *, measure: bool = True) -> list[History]:
    """Each run's days. One that is paused midway through a day has not yet lived it."""
    days = [
        [
            row
            for row in read_metrics(db, run, measure=measure)
            if run.status in ("finished", "imported") or row["day"] * run.ticks_per_day <= run.tick
        ]
        for run in runs
    ]
    return [
        History(
            name=run.name,
            days={row["day"]: {k: v for k, v in row.items() if k != "day"} for row in rows},
            collapse_day=ending.collapse_day,
            condition="",
            family="",
            outcome_known=ending.known,
            ended_by_rule=run.status == "finished" and run.tick < run.planned_ticks,
        )
        for run, rows, ending in zip(runs, days, endings_of(db, runs, days), strict=True)
    ]


def _families(db: Database, seeds: dict[str, int | None], runs: list[StoredRun]) -> dict[str, str]:
    """By run. A fork belongs with its oldest ancestor, and that with the others of its seed."""
    families = {}
    for run in runs:
        root = run
        while parent := parent_of(db, root):
            root = parent
        seed = seeds.get(root.uid, root.seed)
        families[run.uid] = f"run {root.parent_uid or root.uid}" if seed is None else f"seed {seed}"
    return families


def fit_warning(
    study: str | Study | None = None,
    *,
    table: StrPath | None = None,
    day: int = 7,
    horizon: int | None = None,
    within: int = 3,
    signals: Sequence[str] = (),
    outcome: str | None = None,
    classifier: str = "logistic",
    false_alarms: float = 0.1,
    permutations: int = 199,
    to: StrPath | None = None,
    report: ReportChoice = True,
    db: Location = None,
) -> WarningFit:
    """Fit and test an early warning of collapse, on a study or on a per-day `table`.

    It asks two questions: from `day`, will a world have collapsed by `horizon`; and on any day,
    will it collapse `within` so many days? `outcome` is a rule over the metrics that replaces
    collapse. The warning is saved `to` a file, by default NAME.warning.json.

    The result's `summary()` has the fixed-day answer, and the other under `rolling`:

    - `beats_baseline` and `verdict` rest on the paired tests in `best_baseline`, which are
      `overall` and `within_condition`. `best_signal` is the signal that most folds chose.
    - `skill`, `p` and `within_condition_p` are the tests against chance, which is a lower bar.
    - `auroc`, `within_condition_auroc`, `auprc` and `brier` score the forecast. `baselines` has
      the same for each baseline, and `unseen_condition` for conditions left out of training.
    - `recall`, `false_alarm_rate` and `lead_days` say how the alarm did.
    - `fitted`, `reason` and `cautions` say whether it could be fitted, and what limits it.
    """
    require_extra("lab", "scipy")
    from longtown.telemetry.warning.protocol import FitSettings, run_protocol

    options = {"day": day, "horizon": horizon, "within": within, "outcome": outcome}
    options |= {"classifier": classifier, "permutations": permutations}
    protocol = validate(FitSettings, {**options, "false_alarms": false_alarms}, "warn fit")
    source = _source(study, table, db, has_outcome=outcome is None)
    stem = slug(Path(source.name).stem if table else source.name)
    file, folder = (
        Path(to or f"{stem}{MODEL_SUFFIX}"),
        report_folder(report, f"{stem[:52]}-warning"),
    )
    check_replaceable(file)
    histories = source.histories if outcome is None else with_outcome(source.histories, outcome)
    if not any(history.outcome_known for history in histories):
        raise BadInput(
            f"No run of {source.name} can tell whether it collapsed. Say what to forecast with "
            "--outcome, such as --outcome 'invalid_share > 0.5', or give a scenario of your own "
            'the line collapse = "OUTCOME".'
        )
    worlds = fixed_day_cases(
        histories, [], protocol.day, protocol.horizon or usual_horizon(histories)
    ).worlds
    chosen = source.signals([signals] if isinstance(signals, str) else signals, worlds)
    findings = run_protocol(histories, chosen, source.baselines, protocol, source.name, source.kind)
    fit = WarningFit(source.name, findings, source.played_by, source.notes, source.analysis.unit)
    if findings.model is None:
        return fit
    findings.model.save(file)
    fit = replace(fit, file=file)
    if folder is None:
        return fit
    from longtown.reports.warning.page import write_page

    return replace(fit, report=write_page(fit, folder))


def _source(
    study: str | Study | None, table: StrPath | None, db: Location, *, has_outcome: bool
) -> Source:
    if table is not None and study is None:
        return table_source(table, has_outcome=has_outcome)
    if study is None or table is not None:
        raise BadInput("Name a study, or pass --table FILE, but not both.")
    if (
        isinstance(study, str)
        and Path(study).suffix.lower() in (".csv", ".tsv", ".jsonl")
        and Path(study).is_file()
    ):
        raise BadInput(f"{study} is a file, not a study. Pass it as --table {study}.")
    with opened_study(study, db) as (database, name):
        return study_source(database, name)
