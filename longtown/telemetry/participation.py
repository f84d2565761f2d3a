"""Which of a run's models did not play: they lost their turns, or made no call in them."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import groupby
from operator import add

from longtown.agents.failure_watch import WINDOW, did_not_play
from longtown.agents.settings import STAND_INS
from longtown.files.numbers import during, percent
from longtown.store.database import Database
from longtown.store.reads import read_rows
from longtown.store.runs import StoredRun
from longtown.store.totals import lost_by_model, turns_by_tick
from longtown.telemetry.analysis import analysis_of

_FEWEST_TURNS = 4
_MOST_NAMED = 12
_NOTABLE_LOSS = 0.05
_RESTS = "rests on a model that did not play"


@dataclass(frozen=True)
class NotPlaying:
    """The counts are of the days on which it did not play, from `first_day` to `last_day`."""

    model: str
    turns: int
    without_call: int
    first_day: int
    last_day: int

    def __add__(self, later: "NotPlaying") -> "NotPlaying":
        counts = self.turns + later.turns, self.without_call + later.without_call
        return NotPlaying(self.model, *counts, self.first_day, later.last_day)

    def describe(self, run: StoredRun) -> str:
        days = during(analysis_of(run).unit, self.first_day, self.last_day)
        return f"{self.model} made no tool call in {self.without_call} of {self.turns} turns {days}"


def not_playing(db: Database, run: StoredRun) -> list[NotPlaying]:
    """Judged over the whole run, and over each stretch of whole days that has enough turns."""
    found = []
    for model in _models_of(db, run):
        days: dict[int, NotPlaying] = {}
        for tick, turns, without_call in turns_by_tick(db, run, model, run.tick):
            day = run.day_of(tick)
            counted = NotPlaying(model, turns, without_call, day, day)
            days[day] = days[day] + counted if day in days else counted
        stretches = (reduce(add, alike) for _, alike in groupby(days.values(), _is_idle))
        idle = [stretch for stretch in stretches if _is_idle(stretch) and stretch.turns >= WINDOW]
        if days and _is_idle(whole := reduce(add, days.values())) and whole.turns >= _FEWEST_TURNS:
            idle = [whole]
        if idle:
            found.append(reduce(add, idle))
    return found


def cautions_for_run(db: Database, run: StoredRun) -> list[str]:
    return [f"The outcome {_RESTS}: {found.describe(run)}." for found in not_playing(db, run)]


def cautions_for_runs(db: Database, runs: Sequence[StoredRun]) -> list[str]:
    return _of_idle_models(db, runs) + _of_lost_turns(db, runs)


def _of_lost_turns(db: Database, runs: Sequence[StoredRun]) -> list[str]:
    turns, lost = Counter[str](), Counter[str]()
    for run in runs:
        for model, taken, failed in lost_by_model(db, run):
            turns[model] += taken
            lost[model] += failed
    shares = [
        f"{percent(failed / turns[model])} of the turns of {model} ({failed:,} of {turns[model]:,})"
        for model, failed in lost.most_common()
        if failed >= _NOTABLE_LOSS * turns[model]
    ]
    caution = (
        f"Replies failed to parse, or were otherwise unusable, in {' and '.join(shares)}. Those "
        "turns were lost, not chosen, and may have shaped the outcomes."
    )
    return [caution] if shares else []


def _of_idle_models(db: Database, runs: Sequence[StoredRun]) -> list[str]:
    found = {run.name: models[0].describe(run) for run in runs if (models := not_playing(db, run))}
    if not found:
        return []
    (first, what), *_ = found.items()
    named = ", ".join(list(found)[:_MOST_NAMED]) + (" and others" * (len(found) > _MOST_NAMED))
    return [
        f"In {len(found)} of {len(runs)} runs the outcome {_RESTS}: {named}. In {first}, {what}."
    ]


def turns_in(db: Database, run: StoredRun) -> tuple[Counter[str], Counter[str]]:
    """By model: all its turns, and those with no call."""
    turns, without_call = Counter[str](), Counter[str]()
    for model in _models_of(db, run):
        for _, taken, idle in turns_by_tick(db, run, model, run.tick):
            turns[model] += taken
            without_call[model] += idle
    return turns, without_call


def cautions_for_turns(turns: Counter[str], without_call: Counter[str]) -> list[str]:
    """For runs that are too short to judge one by one."""
    return [
        f"The outcome {_RESTS}: {model} made no tool call in {idle} of {turns[model]} turns."
        for model, idle in sorted(without_call.items())
        if turns[model] >= _FEWEST_TURNS and did_not_play(idle, turns[model])
    ]


def _models_of(db: Database, run: StoredRun) -> list[str]:
    seated = {seat["model"] for seat in read_rows(db, run, "seats", columns=("model",))}
    return sorted(each for each in seated if not _is_a_program(each))


def _is_idle(counted: NotPlaying) -> bool:
    return did_not_play(counted.without_call, counted.turns)


def _is_a_program(label: str) -> bool:
    """One that does nothing was written so. The class in agent/NAME/MODEL asks a model."""
    route, *rest = label.split("/")
    return route in STAND_INS or (route == "agent" and len(rest) == 1)
