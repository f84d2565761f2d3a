"""A run's transcript: who said and did what, in order, read from its stored rows."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from longtown.errors import BadInput
from longtown.experiments.runs.handle import Run, opened
from longtown.experiments.runs.narration import narrated
from longtown.experiments.runs.reasoning import with_reasoning
from longtown.experiments.runs.script import Line, Script
from longtown.files.numbers import counted
from longtown.memory.records import SPEECH
from longtown.store.database import Database, Location
from longtown.store.names import agent_called, names_at_birth
from longtown.store.reads import Row, models_at, read_rows
from longtown.store.runs import StoredRun
from longtown.telemetry.analysis import analysis_of
from longtown.world.clock import DAY, Clock
from longtown.world.text import canonical

_ROUTINE = 1  # The importance of an event that is mere bookkeeping.
# Where an imported log's actions keep their words.
_WORDS = ("text", "message", "content", "words", "utterance")
_BEFORE_TURNS = ("shock", "shock_skipped", "operator_answer")


def transcript(
    run: str | Run,
    *,
    day: int | None = None,
    agent: str | None = None,
    reasons: bool = False,
    reasoning: bool = False,
    db: Location = None,
) -> Script:
    """Return what was said and done, or what one `agent` perceived. Its `str()` is Markdown.

    `reasons` adds private reasons, thoughts and reflections, and `reasoning` a model's thinking.
    """
    with opened(run, db) as (database, stored):
        days = days_of(stored, day)
        id = None if agent is None else agent_called(database, stored, agent)
        reader = LineReader(database, stored, id, reasons, reasoning)
        cast = models_at(database, stored, days[-1] * stored.ticks_per_day)
        return Script(
            run=stored.name,
            cast={reader.name(each) or each: model for each, model in cast.items()},
            agent=reader.name(id),
            unit=reader.unit.capitalize(),
            days=list(days),
            lines=[line for each in days for line in reader.lines(ticks_of(stored, each))],
        )


def days_of(run: StoredRun, day: int | None) -> range:
    """The one day, or else all that the run has begun."""
    last = run.day_of(run.tick)
    if day is None:
        return range(1, last + 1)
    if not isinstance(day, int) or not 1 <= day <= last:
        unit = unit_of(run)
        raise BadInput(f"There is no {unit} {day}: '{run.name}' has {counted(last, unit)}, from 1.")
    return range(day, day + 1)


def unit_of(run: StoredRun) -> str:
    """What a day of this run is called, such as "month" or "round"."""
    unit = analysis_of(run).unit
    if unit != "day" or run.status == "imported":
        return unit
    if run.ticks_per_day == _ticks_per_round(run):
        # The talk before a round is a day of its own, so the game numbers its rounds otherwise.
        return "step" if run.config.get("rules", {}).get("talk") else "round"
    return unit if _clock_of(run).ticks_per_day == run.ticks_per_day else "round"


def _ticks_per_round(run: StoredRun) -> int | None:
    scenario = analysis_of(run).scenario
    return scenario.ticks_per_round if scenario else None


def _clock_of(run: StoredRun) -> Clock:
    return Clock(run.config.get("tick_minutes", 30), run.config.get("start_hour", 7))


def ticks_of(run: StoredRun, day: int) -> tuple[int, int]:
    """The day's first and last."""
    return (day - 1) * run.ticks_per_day + (day > 1), day * run.ticks_per_day


@dataclass
class LineReader:
    db: Database
    run: StoredRun
    agent: str | None = None
    reasons: bool = False
    reasoning: bool = False

    def __post_init__(self) -> None:
        db, run = self.db, self.run
        self.imported = run.status == "imported"
        self.unit = unit_of(run)
        # A game of rounds has no time of day, and an imported log's is not kept.
        has_clock = self.unit == "day" and not self.imported and not _ticks_per_round(run)
        self.clock = _clock_of(run) if has_clock else None
        self._names = names_at_birth(db, run)
        self._turning_points = analysis_of(run).turning_points
        self._private_tools = set(analysis_of(run).private_tools)
        places = read_rows(db, run, "entities", kind="place")
        self._places = {row["id"]: row["data"].get("name") for row in places if row["data"]}

    def name(self, id: str | None) -> str | None:
        return id and self._names.get(id, id)

    def lines(self, ticks: tuple[int, int]) -> Iterator[Line]:
        caused: dict[int, list[Row]] = defaultdict(list)
        # Each line goes under its tick and the number of its action, or of the action before it.
        ordered: list[tuple[int, float, Line]] = []
        latest: dict[int, int] = {}
        events = list(read_rows(self.db, self.run, "events", ticks=ticks))
        # Each tick's last event that is known not to have come after the turns.
        early = {
            e["tick"]: e["id"]
            for e in events
            if e["action"] is not None or e["kind"] in _BEFORE_TURNS
        }
        for event in events:
            tick = event["tick"]
            if event["action"] is not None:
                caused[event["action"]].append(event)
                latest[tick] = event["action"]
            elif self._is_told(event) and self._concerns(event):
                number = latest.get(tick, -1) + 0.5
                if self.imported:
                    # An import numbers an event as twice its record, and an action as its record.
                    number = event["id"] / 2
                elif not self._places and event["id"] > early.get(tick, -1):
                    # A game's moves may make no event. What its rules then say is their result.
                    number = float("inf")
                ordered.append((tick, number, self._of_event(event, event)))
        decisions = self._decisions(ticks)
        for action in read_rows(self.db, self.run, "actions", ticks=ticks):
            decision = decisions.pop(action["decision"], None)
            lines = [*self._of_decision(decision, action["place"])] if decision else []
            lines += self._of_action(action, caused[action["id"]])
            ordered += [(action["tick"], action["id"], line) for line in lines]
        for decision in decisions.values():
            ordered += [(decision["tick"], float("inf"), x) for x in self._of_decision(decision)]
        return (line for *_, line in sorted(ordered, key=lambda each: each[:2]))

    def _decisions(self, ticks: tuple[int, int]) -> dict[int, Row]:
        if not (self.reasons or self.reasoning):
            return {}
        whose = {"agent": self.agent} if self.agent else {}
        columns = ("tick", "id", "agent", "purpose", "step", "reason")
        where: Row = {"ticks": ticks, **whose}
        rows: Iterator[Row] = read_rows(self.db, self.run, "decisions", columns=columns, **where)
        if self.reasoning:
            rows = with_reasoning(self.db, self.run, rows, **where)
        return {row["id"]: row for row in rows}

    def _is_told(self, event: Row) -> bool:
        if event["kind"] in (SPEECH, *self._turning_points):
            return True
        if _is_private(event):
            return self.reasons
        # A notice to one agent, such as a reminder, reads rightly only in that agent's transcript.
        is_notice = not event["actor"] and event["seen_by"] == [event["target"]]
        return event["importance"] > _ROUTINE and (not is_notice or self.agent is not None)

    def _concerns(self, event: Row) -> bool:
        if self.agent in (None, event["actor"], *event["seen_by"]):
            return True
        # A victim need not have noticed, but a log names no witnesses, and a rule may not.
        return self.agent == event["target"] and (self.imported or not event["actor"])

    def _of_decision(self, decision: Row, place: str | None = None) -> Iterator[Line]:
        thinking, reason = decision.get("reasoning"), decision["reason"].strip()
        row = decision | {"place": place}
        if thinking:
            yield self._line(row, "reasoning", decision["agent"], thinking)
        # A reply that gives no reason has the start of its reasoning for one.
        if self.reasons and reason and not (thinking or "").startswith(reason):
            kind = "reflection" if decision["purpose"] == "reflection" else "reason"
            yield self._line(row, kind, decision["agent"], reason)

    def _of_action(self, action: Row, events: list[Row]) -> Iterator[Line]:
        own = self.agent in (None, action["agent"])
        told = [each for each in events if self._is_told(each) and self._concerns(each)]
        if self.imported:
            # An imported event only repeats its action, which has the details.
            told = [e for e in told if "words" in e["data"] or e["kind"] in self._turning_points]
        yield from (self._of_event(event, action) for event in told)
        if told or not own:
            return
        args = action["args"] if isinstance(action["args"], dict) else {"": action["args"]}
        is_private = not self._private_tools.isdisjoint((action["tool"], action["category"]))
        if any(map(_is_private, events)) or (is_private and not self.reasons):
            args = {}
        key = next((key for key in _WORDS if isinstance(args.get(key), str)), None)
        record = {"action": action["id"]}
        if self.imported and key and action["ok"] is not False:
            manner = _call(action["tool"], {k: v for k, v in args.items() if k != key})
            yield self._line(action, "speech", action["agent"], args[key], manner=manner, **record)
        else:
            refusal = (action["result"] or "no reason given") if action["ok"] is False else None
            call = _call(action["tool"], args)
            yield self._line(action, "act", action["agent"], call, refusal=refusal, **record)

    def _of_event(self, event: Row, where: Row) -> Line:
        row, data = event | {"place": event["place"] or where["place"]}, event["data"]
        text, to, manner = narrated(event, self._names), self.name(event["target"]), None
        if event["kind"] == SPEECH and isinstance(data.get("words"), str):
            kind, text, manner = "speech", data["words"], data.get("volume")
        elif event["kind"] in self._turning_points:
            kind = "turning_point"
        else:
            kind = "thought" if _is_private(event) else "event"
        return self._line(row, kind, event["actor"], text, to=to, manner=manner, event=event["id"])

    def _line(self, row: Row, kind: str, agent: str | None, text: str, **more: Any) -> Line:
        tick, place = row["tick"], row["place"]
        day, time = self.run.day_of(tick), None
        if self.clock:
            time = self.clock.label(self.clock.minute_of(tick)).split()[-1]
        elif self.imported and self.run.ticks_per_day > 1:
            minutes = max(tick - 1, 0) * DAY // self.run.ticks_per_day % DAY
            time = f"+{minutes // 60}:{minutes % 60:02}"
        place = self._places.get(place) or place or None
        return Line(day, tick, time, place, kind, self.name(agent), text, **more)


def _is_private(event: Row) -> bool:
    """Words that nobody else perceived, such as a thought."""
    unheard = set(event["seen_by"]) <= {event["actor"]}
    return unheard and event["importance"] <= _ROUTINE and "words" in event["data"]


def _call(tool: str, args: Mapping[str, object]) -> str:
    """Such as "go to (market)" or "give (amount 2, to Bram)"."""
    values = {k: v if isinstance(v, str) else canonical(v) for k, v in args.items()}
    is_plain = len(args) == 1 and all(isinstance(value, str) for value in args.values())
    named = [v if is_plain else f"{k.replace('_', ' ')} {v}".strip() for k, v in values.items()]
    return tool.replace("_", " ") + (f" ({', '.join(named)})" if named else "")
