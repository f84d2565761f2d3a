"""Which of a run's models did not play: they took nearly all their turns with no tool call."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from longtown.agents.failure_watch import WINDOW, did_not_play
from longtown.agents.settings import STAND_INS
from longtown.store.database import Database
from longtown.store.reads import read_rows
from longtown.store.runs import StoredRun
from longtown.store.totals import turns_by_tick

_FEWEST_TURNS = 4
_PROGRAMS = (*STAND_INS, "agent")  # One that does nothing was written so.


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

    def __str__(self) -> str:
        first, last = self.first_day, self.last_day
        days = f"on day {first}" if first == last else f"on days {first} to {last}"
        return f"{self.model} made no tool call in {self.without_call} of {self.turns} turns {days}"


def not_playing(db: Database, run: StoredRun, last_tick: int | None = None) -> list[NotPlaying]:
    """Judged over the whole run, and over each stretch of whole days that has enough turns."""
    seated = {seat["model"] for seat in read_rows(db, run, "seats", columns=("model",))}
    found = []
    for model in sorted(each for each in seated if each.partition("/")[0] not in _PROGRAMS):
        stretches: list[NotPlaying] = []
        for tick, turns, without_call in turns_by_tick(db, run, model, last_tick or run.tick):
            day = run.day_of(tick)
            counted = NotPlaying(model, turns, without_call, day, day)
            if stretches and (stretches[-1].turns < WINDOW or stretches[-1].last_day == day):
                stretches[-1] += counted
            else:
                stretches.append(counted)
        idle = [s for s in stretches if s.turns >= WINDOW and did_not_play(s.without_call, s.turns)]
        whole = sum(stretches[1:], stretches[0]) if stretches else None
        if whole and whole.turns >= _FEWEST_TURNS and did_not_play(whole.without_call, whole.turns):
            found.append(whole)
        elif idle:
            found.append(sum(idle[1:], idle[0]))
    return found


def caution_for_run(found: Sequence[NotPlaying]) -> str:
    """Empty if every model played."""
    facts = "; ".join(map(str, found))
    return facts and f"The outcome rests on a model that did not play: {facts}."


def caution_for_runs(found: Mapping[str, Sequence[NotPlaying]]) -> str:
    """Given what was found in each run, by its name. Empty if every model played."""
    affected = [name for name in found if found[name]]
    if not affected:
        return ""
    named = "; ".join(f"in {name}, {found[name][0]}" for name in affected[:3])
    others = f"; also {', '.join(affected[3:20])}" if affected[3:] else ""
    return (
        f"In {len(affected)} of {len(found)} runs the outcome rests on a model that did not play "
        f"({named}{others}{' and others' if affected[20:] else ''})."
    )
