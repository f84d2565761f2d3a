"""Studies small enough for a test, and evidence made by hand."""

from longtown.experiments.study.design import Cell, Design, read_study
from longtown.experiments.study.evidence import Evidence, Trial
from longtown.experiments.study.record import StudyRecord, revise
from longtown.telemetry.analysis import default_analysis

CIVIC = {"models": {"scripted/civic": 4}}
MIXED = {"models": {"scripted/civic": 2, "scripted/hostile": 2}}


def small_study(world=(), **changes):
    return {
        "name": "small",
        "seeds": 2,
        "days": 1,
        "world": {"agents": 4, "tick_minutes": 360, **dict(world)},
        "conditions": {"civic": CIVIC, "mixed": MIXED},
    } | changes


def design_of(data):
    return Design(*read_study(data))


def hashes(study):
    return {each.run.name: each.run.state_hash for each in study.runs}


def trial(condition, seed, status="finished", repeat=1, **fields):
    fields.setdefault("can_tell_collapse", any(fields.get("daily", {}).get("alive", ())))
    return Trial(Cell(condition, seed, None, repeat), status, **fields)


def evidence_of(trials, data=None):
    record = revise(StudyRecord(), design_of(data), (), seen=False) if data else StudyRecord()
    unfinished = {t.cell.seed for t in trials if t.status in ("paused", "waiting")}
    conditions = record.current or list(dict.fromkeys(t.cell.condition for t in trials))
    seeds = sorted({t.cell.seed for t in trials} - unfinished)
    return Evidence("made", record, trials, conditions, seeds, default_analysis())
