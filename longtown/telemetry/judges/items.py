"""What a judge is shown of a run: never a model, a condition, a role or a shock."""

import json
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any

from longtown.memory.records import SPEECH
from longtown.store.database import Database
from longtown.store.names import names_at_birth
from longtown.store.reads import Row, read_rows
from longtown.store.runs import StoredRun
from longtown.telemetry.analysis import analysis_of
from longtown.telemetry.judges.definition import Judge


@dataclass
class Item:
    """One utterance, decision or agent-day, with the lines that show it."""

    id: str  # Unique in its run.
    record: int  # The id of the event or the decision, or the day.
    tick: int
    agent: str
    lines: list[str]
    words: str = ""
    # By their events' ids.
    before: dict[int, str] = field(default_factory=dict)
    after: dict[int, str] = field(default_factory=dict)

    @property
    def text(self) -> str:
        parts = {
            "Earlier, for context only:": list(self.before.values()),
            "To label:": self.lines,
            "Later, for context only:": list(self.after.values()),
        }
        return "\n\n".join("\n".join([title, *lines]) for title, lines in parts.items() if lines)


def items_of(db: Database, run: StoredRun, judge: Judge, private: Collection[str]) -> list[Item]:
    """In the order of time. `private` are the tools, or their categories, that hold thoughts."""
    return list(_Reader(db, run, judge, private).items())


class _Reader:
    def __init__(
        self, db: Database, run: StoredRun, judge: Judge, private: Collection[str]
    ) -> None:
        self._db, self._run, self._judge = db, run, judge
        self._private = () if judge.sees_reasons else private
        self._names = names_at_birth(db, run)
        self._unit = analysis_of(run).unit
        self._is_log = run.status == "imported"
        # By agent; in a log, which names no witnesses, by place.
        self._seen: defaultdict[str | None, dict[int, str]] = defaultdict(dict)
        self._open: defaultdict[str | None, list[Item]] = defaultdict(list)

    def items(self) -> Iterator[Item]:
        events = self._rows("events")
        if self._judge.unit == "utterance":
            yield from self._utterances(events)
            return
        event = next(events, None)
        for first_tick, item in self._deeds():
            while event and event["tick"] < first_tick:
                self._perceive(event)
                event = next(events, None)
            yield self._in_context(item, item.agent)
        for rest in (event, *events) if event and self._judge.later else ():
            self._perceive(rest)

    def _rows(self, table: str, *columns: str) -> Iterator[Row]:
        return read_rows(self._db, self._run, table, ticks=(0, self._run.tick), columns=columns)

    def _reasons(self) -> dict[int, str]:
        shown = self._rows("decisions", "id", "reason") if self._judge.sees_reasons else ()
        return {row["id"]: row["reason"] for row in shown}

    def _utterances(self, events: Iterator[Row]) -> Iterator[Item]:
        reasons = self._reasons()
        actions = self._rows("actions", "id", "decision") if reasons else ()
        behind = {row["id"]: reasons.get(row["decision"]) for row in actions}
        for event in events:
            words, item = event["data"].get("words"), None
            if event["kind"] == SPEECH and event["actor"] and words:
                shown = self._shown(event) | {"private_reason": behind.get(event["action"])}
                id, agent = event["id"], event["actor"]
                item = Item(str(id), id, event["tick"], agent, [_line(shown)], str(words))
                yield self._in_context(item, event["place"] if self._is_log else agent)
            self._perceive(event, item)

    def _deeds(self) -> Iterator[tuple[int, Item]]:
        """Each decision or agent-day, with its first tick."""
        run, reasons = self._run, self._reasons()
        by_day = self._judge.unit == "agent-day"
        for day, actions in groupby(self._rows("actions"), lambda row: row["day"]):
            groups: defaultdict[tuple[int, str], list[Row]] = defaultdict(list)
            for action in actions:
                # In a log, a turn has the id of its one action.
                record = day if by_day else action["id" if self._is_log else "decision"]
                if record is not None and not {action["tool"], action["category"]} & {
                    *self._private
                }:
                    groups[record, action["agent"]].append(action)
            for number, ((record, agent), done) in enumerate(groups.items(), 1):
                lines = [
                    _line(
                        self._heading(each["tick"], agent, each["place"])
                        | {"private_reason": reasons.pop(each["decision"], None)}
                        | {key: each[key] for key in ("tool", "args", "ok", "result")}
                    )
                    for each in done
                ]
                id = f"{day}.{number}" if by_day else str(record)
                last = min(day * run.ticks_per_day, run.tick) if by_day else done[0]["tick"]
                yield done[0]["tick"], Item(id, record, last, agent, lines)

    def _in_context(self, item: Item, viewpoint: str | None) -> Item:
        item.before = dict(self._seen[viewpoint])
        if self._judge.later:
            self._open[viewpoint].append(item)
        return item

    def _perceive(self, event: Row, own: Item | None = None) -> None:
        """Only what an agent did before others, or said, is context, and what a narrator said."""
        is_public = event["seen_by"] or event["kind"] == SPEECH or self._is_log
        has_author = event["actor"] or (self._is_log and event["kind"] == "narration")
        if not (has_author and is_public) or event["kind"] in ("shock", "state"):
            return
        line, judge = _line(self._shown(event)), self._judge
        for each in [event["place"]] if self._is_log else {event["actor"], *event["seen_by"]}:
            seen = self._seen[each]
            seen[event["id"]] = line
            if len(seen) > judge.context:
                # Half go at once, so that prompts in a row begin alike and can be cached.
                self._seen[each] = dict(list(seen.items())[len(seen) - (judge.context + 1) // 2 :])
            waiting = self._open[each] = [i for i in self._open[each] if len(i.after) < judge.later]
            for item in waiting:
                if item is not own and (item.words or event["tick"] > item.tick):
                    item.after[event["id"]] = line

    def _heading(self, tick: int, agent: str, place: str | None) -> Row:
        day = None if self._is_log else self._run.day_of(tick)
        return {self._unit: day, "at": place, "who": self._names.get(agent, agent)}

    def _shown(self, event: Row) -> Row:
        shown, data = self._heading(event["tick"], event["actor"], event["place"]), event["data"]
        to = {"to": self._names.get(event["target"], event["target"])}
        if event["kind"] == SPEECH:
            manner = None if data.get("volume") == "say" else data.get("volume")
            return shown | to | {"how": manner, "says": data.get("words")}
        return shown | to | {event["kind"]: (self._is_log and data.get("words")) or event["text"]}


def _line(record: dict[str, Any]) -> str:
    """No text can end the line, or spell one of a chat template's own tokens."""
    line = json.dumps({k: v for k, v in record.items() if v not in (None, "")}, ensure_ascii=False)
    for each in "<\x85\u2028\u2029":
        line = line.replace(each, f"\\u{ord(each):04x}")
    return line
