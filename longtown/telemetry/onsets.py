"""When the agents of stored runs melt down, or get stuck on one failing call."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from longtown.store.database import Database
from longtown.store.runs import StoredRun
from longtown.store.slim_reads import read_records
from longtown.telemetry.day import Action
from longtown.telemetry.records import ACTION_COLUMNS, make_action
from longtown.telemetry.reliability import calibrate_meltdown, loop_onset, meltdown_onset

MOST_CALIBRATION_RUNS = 20


@dataclass(frozen=True)
class Onsets:
    """Steps count an agent's own calls from 1. None means that it never happened."""

    agent: str
    calls: int
    meltdown_step: int | None
    meltdown_day: int | None
    loop_step: int | None
    loop_day: int | None


def _calls(db: Database, run: StoredRun) -> dict[str, tuple[list[int], list[Action]]]:
    by_agent: dict[str, tuple[list[int], list[Action]]] = defaultdict(lambda: ([], []))
    columns = ("day", *ACTION_COLUMNS)
    for day, action in read_records(
        db, run, "actions", (0, run.tick), columns, lambda day, *row: (day, make_action(*row))
    ):
        days, actions = by_agent[action.agent]
        days.append(day)
        actions.append(action)
    return by_agent


def meltdown_threshold(db: Database, runs: Iterable[StoredRun]) -> float | None:
    """Calibrated on up to 20 of these runs that ended without collapse; None if there is none."""
    healthy = [r for r in runs if r.status in ("finished", "imported") and r.collapse_day is None]
    spread_out = healthy[:: max(1, -(-len(healthy) // MOST_CALIBRATION_RUNS))]
    return calibrate_meltdown(
        [action.tool for action in actions]
        for run in spread_out
        for _, actions in _calls(db, run).values()
    )


def onsets(db: Database, run: StoredRun, threshold: float | None) -> list[Onsets]:
    """Each agent's onsets. Without a `threshold`, only loops are looked for."""
    found = []
    for agent, (days, actions) in sorted(_calls(db, run).items()):
        tools = [action.tool for action in actions]
        melt = None if threshold is None else meltdown_onset(tools, threshold)
        loop = loop_onset([action.failing_call for action in actions])
        melt_day, loop_day = (step and days[step - 1] for step in (melt, loop))
        found.append(Onsets(agent, len(actions), melt, melt_day, loop, loop_day))
    return found
