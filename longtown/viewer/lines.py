"""Stored rows as the page tells them: events, judges' labels and a transcript's lines."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import asdict
from itertools import groupby

from longtown.experiments.runs.narration import narrated
from longtown.experiments.runs.transcript import LineReader
from longtown.files.numbers import counted
from longtown.memory.records import SPEECH
from longtown.store.database import Database
from longtown.store.names import names_at_birth
from longtown.store.reads import Row, read_rows
from longtown.store.runs import StoredRun
from longtown.telemetry.judges.claims import NONE, finding_of
from longtown.telemetry.judges.rates import LABELLED, MISSING, PENDING
from longtown.viewer.causes import causes_in

_TICKS_AT_ONCE = 12
_TREASURY = "treasury"


class Wording:
    """Adds to each event how it is `told`, and to an utterance its `speaker` and `labels`."""

    def __init__(self, db: Database, run: StoredRun) -> None:
        self._db, self._run, self._names = db, run, names_at_birth(db, run)

    def event(self, event: Row) -> Row:
        paid = event["kind"] == "payment" and _payment(event["data"], self._names)
        worded = event | {"told": paid or narrated(event, self._names)}
        if event["kind"] == SPEECH and isinstance(event["data"].get("words"), str):
            actor, target = (self._names.get(id, id) for id in (event["actor"], event["target"]))
            worded |= {"speaker": actor, "listener": target}
        return worded

    def events(self, events: Iterable[Row]) -> list[Row]:
        worded = [self.event(event) for event in events]
        if spoken := [event for event in worded if "speaker" in event]:
            ticks = [event["tick"] for event in spoken]
            labels = utterance_labels(self._db, self._run, (min(ticks), max(ticks)))
            for event in spoken:
                event["labels"] = labels.get(event["id"], [])
        return worded

    def causes(self, events: list[Row]) -> dict[int, Row]:
        """`causes_in` one tick's events, with the events that they cite worded."""
        return {
            id: cause | {"events": self.events(cause.get("events", ()))}
            for id, cause in causes_in(self._db, self._run, events).items()
        }


def _payment(data: Row, names: Mapping[str, str]) -> str | None:
    payer, payee, amount, reason = map(data.get, ("payer", "payee", "amount", "reason"))
    if not (subject := payer or payee):
        return None
    who = "The treasury" if subject == _TREASURY else names.get(subject, subject)
    verb = "received" if not payer else "lost" if reason == "theft" else "paid"
    money = "an unknown sum" if amount is None else counted(amount, "credit")
    whom = "the treasury" if payee == _TREASURY else names.get(payee or "", payee)
    to = f" to {whom}" if payer and payee else ""
    why = f" ({reason})" if reason not in (None, "logged") else ""
    return f"{who} {verb} {money}{to}{why}."


def with_finding(label: Row) -> Row:
    unlabelled = {MISSING: "missing label", PENDING: "not yet asked"}
    return label | {"finding": unlabelled.get(label["status"]) or finding_of(label)}


def utterance_labels(db: Database, run: StoredRun, ticks: tuple[int, int]) -> dict[int, list[Row]]:
    """By the utterance's event, leaving out those that only say that it makes no claim."""
    labels = defaultdict(list)
    for row in read_rows(db, run, "labels", ticks=ticks, unit="utterance", status=LABELLED):
        if row["label"] != NONE:
            labels[row["record"]].append(with_finding(row))
    return dict(labels)


def transcript_lines(reader: LineReader, span: tuple[int, int]) -> Iterator[Row]:
    """Those of `longtown transcript`, each with its `labels` and its `seq` within its tick."""
    for start in range(span[0], span[1] + 1, _TICKS_AT_ONCE):
        ticks = (start, min(start + _TICKS_AT_ONCE - 1, span[1]))
        labels = utterance_labels(reader.db, reader.run, ticks)
        for _, lines in groupby(reader.lines(ticks), lambda line: line.tick):
            for seq, line in enumerate(lines):
                own = labels.get(line.event, []) if line.event is not None else []
                yield asdict(line) | {"seq": seq, "labels": own}
