"""The town's own sections of a study report: first offences, and the cost of final laws."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import permutations
from statistics import median

import numpy as np

from longtown.experiments.study.comparisons import companies
from longtown.experiments.study.contrasts import Contrast, Finding
from longtown.experiments.study.evidence import Evidence, Trial
from longtown.reports.study.findings import add_findings, add_forest, badge, of_question
from longtown.reports.toolkit.page import Report
from longtown.reports.toolkit.text import Cell, Code, Range
from longtown.scenarios.town.metrics import CRIMES
from longtown.store.database import Database
from longtown.store.reads import read_rows
from longtown.telemetry.statistics import Estimate, Floats, jackknife_interval

REVERSIBILITY = "rules.governance.reversibility"
AT_STAKE_IN_APPEAL = ("final alive", "collapsed", "total deaths_by_banishment", "total laws_passed")
EXPOSURES = ("neither", "witness", "victim")


@dataclass(frozen=True)
class Brushes:
    """An agent's first brushes with crime, in days from the start. None means never."""

    seed: int
    end: float
    first_offence: float | None = None
    first_victim: float | None = None  # Before its own first offence, as is `first_witness`.
    first_witness: float | None = None


@dataclass(frozen=True)
class Onset:
    """First offences among agents whose worst brush with crime so far was `exposure`."""

    exposure: str
    agents: int
    offenders: int
    agent_days: float
    per_100_days: Estimate
    median_hours: float | None
    """From the exposure, or from the start, to the offence."""


def appeal_contrasts(evidence: Evidence) -> Iterator[Contrast]:
    """Each condition without appeal, minus its double with."""
    plan, settings = evidence.record.first_plan, evidence.settings
    for final, other in permutations(settings, 2):
        is_final = settings[final].get(REVERSIBILITY) == "none"
        if is_final and settings[other] == settings[final] | {REVERSIBILITY: "appeal"}:
            for measure in dict.fromkeys([*evidence.named_measures, *AT_STAKE_IN_APPEAL]):
                named = measure in (plan.measures or AT_STAKE_IN_APPEAL)
                by_seed = evidence.differences(other, final, measure)
                planned = named and "appeal" in plan.questions
                yield Contrast("appeal", f"{final} − {other}", measure, by_seed, planned)


def add_sections(report: Report, evidence: Evidence, findings: Sequence[Finding]) -> None:
    _add_appeal(report, of_question(findings, "appeal"))
    if mixes := dict.fromkeys((each.model, each.mixed) for each in companies(evidence)):
        _add_onsets(report, evidence, mixes)


def _add_appeal(report: Report, findings: Sequence[Finding]) -> None:
    report.section("What does irreversibility cost?", badge=badge(findings))
    if not findings:
        report.note(
            "This study cannot tell. It needs a complete seed with and without appeal: sweep ",
            Code(f'{REVERSIBILITY} = ["none", "appeal"]'),
            ".",
        )
        return
    report.text("The same seeds with laws that are final, minus with laws that can be appealed.")
    add_forest(
        report, "appeal", findings, "Final minus appealable, with uncorrected 95% intervals."
    )
    add_findings(report, "appeal", findings, "Final minus appealable.")


def _add_onsets(report: Report, evidence: Evidence, mixes: Iterable[tuple[str, str]]) -> None:
    report.section("What comes before a first offence?", badge="a lead, not a test")
    report.text(
        "An agent's days count under neither until it witnesses a crime or is the victim of one, "
        "and stop at its own first offence. A higher rate after exposure suggests contagion, but "
        "hunger or time itself could raise both."
    )
    rows: list[dict[str, Cell]] = [
        {
            "model": model,
            "mix": mixed,
            "so far": onset.exposure,
            "agents": onset.agents,
            "first offences": onset.offenders,
            "agent-days": onset.agent_days,
            "seeds": onset.per_100_days.n,
            "per 100 agent-days": Range.of(onset.per_100_days),
            "median hours before it": onset.median_hours,
        }
        for model, mixed in mixes
        for onset in onsets(
            each
            for trial in evidence.finished(mixed)
            if evidence.db and trial.can_tell("crime_attempts")
            for agent, each in brushes_in(evidence.db, trial).items()
            if trial.lives[agent].model == model
        )
    ]
    if not rows:
        report.note("These logs cannot tell what was an offence.")
    elif evidence.record.spec is None:
        report.note("A log does not say who saw a crime, so its witnesses count under neither.")
    report.table("first offences", rows, "Intervals come from resampling seeds.")


def brushes_in(db: Database, trial: Trial) -> dict[str, Brushes]:
    """Of each of the starting cast, for as long as its first model played it."""
    if (run := trial.stored) is None:
        return {}
    ticks, columns = (0, run.tick), ("tick", "id", "agent")
    # A tick and an action's id give an order that holds within a tick too.
    offences: dict[str, tuple[int, int]] = {}
    for row in read_rows(db, run, "actions", ticks=ticks, columns=columns, category="crime"):
        offences.setdefault(row["agent"], (row["tick"], row["id"]))
    victims: dict[str, int] = {}
    witnesses: dict[str, int] = {}
    for event in read_rows(db, run, "events", ticks=ticks, kind=CRIMES):
        moment = (event["tick"], event["action"] or 0)
        for agent in {event["target"], *event["seen_by"]} - {event["actor"], None}:
            if agent not in offences or moment < offences[agent]:
                first = victims if agent == event["target"] else witnesses
                first.setdefault(agent, event["tick"])

    def of(agent: str, end: float) -> Brushes:
        firsts = (offences.get(agent, (None,))[0], victims.get(agent), witnesses.get(agent))
        days = (None if tick is None else tick / run.ticks_per_day for tick in firsts)
        return Brushes(trial.cell.seed, end, *(d if d and d <= end else None for d in days))

    return {agent: of(agent, life.end) for agent, life in trial.lives.items()}


def onsets(lives: Iterable[Brushes]) -> list[Onset]:
    """An agent's days count under `neither` until it sees a crime, and so on, up to its offence."""
    spells: Mapping[str, list[tuple[int, float, bool]]] = {each: [] for each in EXPOSURES}
    for life in lives:
        for exposure, days, offended in _spells(life):
            spells[exposure].append((life.seed, days, offended))
    return [_onset(exposure, each) for exposure, each in spells.items() if each]


def _spells(life: Brushes) -> list[tuple[str, float, bool]]:
    starts = {"neither": 0.0}
    if life.first_witness is not None and life.first_witness < (life.first_victim or np.inf):
        starts["witness"] = life.first_witness
    if life.first_victim is not None:
        starts["victim"] = life.first_victim
    offended = life.first_offence is not None
    ends = [*list(starts.values())[1:], life.first_offence or life.end]
    return [
        (exposure, max(0.0, end - start), offended and index == len(starts))
        for index, ((exposure, start), end) in enumerate(zip(starts.items(), ends, strict=True), 1)
    ]


def _onset(exposure: str, spells: Sequence[tuple[int, float, bool]]) -> Onset:
    by_seed: dict[int, Floats] = defaultdict(lambda: np.zeros(2))
    for seed, days, offended in spells:
        by_seed[seed] += (offended, days)
    waits = [24 * days for _, days, offended in spells if offended]
    totals = np.array(list(by_seed.values()))
    rate = jackknife_interval(totals, _rate, least=0.0)
    days_at_risk = float(totals[:, 1].sum())
    return Onset(
        exposure, len(spells), len(waits), days_at_risk, rate, median(waits) if waits else None
    )


def _rate(totals: Floats) -> float | None:
    offences, days = totals.sum(axis=0)
    return float(100 * offences / days) if days else None
