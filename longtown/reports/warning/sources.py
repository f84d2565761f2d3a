"""The worlds that a warning is fitted to: a study's runs, or the rows of a table."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from longtown.errors import BadInput
from longtown.experiments.played_by import played_by, route_of
from longtown.files import StrPath
from longtown.store.database import Database
from longtown.store.reads import read_rows
from longtown.store.runs import StoredRun, parent_of
from longtown.store.studies import members
from longtown.telemetry.catalogue import catalogue
from longtown.telemetry.daily import read_metrics
from longtown.telemetry.indicators.endpoints import ENDPOINT_FAMILIES
from longtown.telemetry.outcomes import OutcomeRules
from longtown.telemetry.warning.cases import MANY_WORLDS
from longtown.telemetry.warning.history import History, require_signals, signals_in
from longtown.telemetry.warning.model import RunKind
from longtown.telemetry.warning.table import read_table

# Named beforehand for small studies: the road of violence, the road of neglect, and the toll.
FEW_WORLDS_SIGNALS = ("crimes_per_1000_actions", "lowest_energy", "alive")
_HINDSIGHT = (
    "These logs tell who is alive on a day only from later days: a death is inferred from "
    "silence, or an agent first acts after day 1."
)


@dataclass(frozen=True)
class Source:
    name: str
    histories: list[History]
    kind: RunKind
    notes: list[str]
    has_hindsight: bool = False  # Whether who lives on a day was read from later days.
    played_by: str | None = None

    def signals(self, named: Sequence[str], worlds: int) -> list[str]:
        """The signals to forecast from, when so many worlds are left to learn from."""
        present = signals_in(self.histories)
        of_endpoints = {
            name for name, metric in catalogue().items() if metric.family in ENDPOINT_FAMILIES
        }
        leaking = [name for name in present if self.has_hindsight and _counts_heads(name)]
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
        if is_study and worlds < MANY_WORLDS and set(FEW_WORLDS_SIGNALS) <= set(present):
            return list(FEW_WORLDS_SIGNALS)
        if not is_study and (withheld := sorted(of_endpoints.intersection(present))):
            self.notes.append(f"Left out, as they give the model away: {', '.join(withheld)}.")
        if not (chosen := [name for name in present if name not in of_endpoints]):
            raise BadInput(f"{self.name} has no signal. Add a column of numbers.")
        return chosen


def _counts_heads(signal: str) -> bool:
    metric = catalogue().get(signal)
    by_family = metric is not None and metric.family in ("population", "social fabric")
    return signal != "active_agents" and (by_family or "per_agent" in signal or "turnout" in signal)


def _has_hindsight(run: StoredRun, history: History) -> bool:
    if run.status != "imported":
        return False
    inferred = any(day.get("deaths_inferred") for day in history.days.values())
    return inferred or history.days.get(1, {}).get("active_agents") != run.agents


def table_source(path: StrPath, *, has_outcome: bool) -> Source:
    histories, texts = read_table(path, has_outcome=has_outcome)
    notes = [f"Left out, as they hold text: {', '.join(texts)}."] if texts else []
    return Source(Path(path).name, histories, RunKind(), notes)


def study_source(db: Database, study: str) -> Source:
    everyone = members(db, study)
    usable = [member for member in everyone if member.run.status != "failed"]
    runs = [member.run for member in usable]
    families = _families(db, {member.run.uid: member.seed for member in usable}, runs)
    histories = [
        run_history(db, member.run, member.condition, families[member.run.uid]) for member in usable
    ]
    kind = RunKind.of(runs, (model for run in runs for model in models_of(db, run)))
    notes = []
    if failed := len(everyone) - len(usable):
        notes.append(f"{failed} failed runs are left out.")
    if unfinished := sum(run.status not in ("finished", "imported") for run in runs):
        notes.append(
            f"{unfinished} runs are unfinished. Worlds that collapse finish first, so "
            "finish the study before you trust the base rate."
        )
    has_hindsight = any(map(_has_hindsight, runs, histories))
    return Source(study, histories, kind, notes, has_hindsight, who_played(db, runs))


def who_played(db: Database, runs: Sequence[StoredRun]) -> str | None:
    own = (run for run in runs if run.status != "imported")
    return played_by(route_of(run.config, model) for run in own for model in models_of(db, run))


def models_of(db: Database, run: StoredRun) -> set[str]:
    return {row["model"] for row in read_rows(db, run, "seats", columns=["model"])}


def run_history(
    db: Database, run: StoredRun, condition: str = "", family: str = "", *, measure: bool = True
) -> History:
    """A run's days. One that is paused midway through a day has not yet lived it."""
    rows = read_metrics(db, run, measure=measure)
    if run.status not in ("finished", "imported"):
        rows = [row for row in rows if row["day"] * run.ticks_per_day <= run.tick]
    rules = OutcomeRules.of(run.config, run.agents)
    return History(
        name=run.name,
        days={row["day"]: {k: v for k, v in row.items() if k != "day"} for row in rows},
        collapse_day=rules.collapse_day(rows),
        condition=condition,
        family=family,
        outcome_known=any(rules.is_collapsed(row) is not None for row in rows),
    )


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
