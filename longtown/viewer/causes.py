"""What led to an event that no action made, read from the order of the stored rows.

A tick ends with the count and then the court. Each announces a result just after its effects.
"""

from collections.abc import Iterator, Sequence
from contextlib import closing

from longtown.store.database import Database
from longtown.store.reads import Row, read_rows
from longtown.store.runs import StoredRun
from longtown.store.states import read_state
from longtown.world.clock import DAY

ENACTMENTS = ("law_passed", "law_undone")
_VERDICTS = ("verdict", "acquittal")
_RESULTS = (*ENACTMENTS, *_VERDICTS, "law_rejected", "report_missed")
# By `_topic`.
_BY_LAW = {
    *("article", "birth", "revival", "fine", "death: banishment"),
    *(f"payment: {why}" for why in ("tax", "grant", "fine", "refund", "estate", "building")),
}
_BY_VERDICT = {"payment: fine", "payment: restitution"}
# What takes time to come about, and the tools that begin it.
_BEGUN_BY = {
    **dict.fromkeys(("haul", "shift_lost", "payment: wage"), ("work", "fish")),
    **dict.fromkeys(("arrival", "turned_away"), ("go_to", "follow")),
    **dict.fromkeys(("collection", "payment: repayment"), ("take_loan",)),
    "operator_answer": ("ask_operator",),
}


def causes_in(db: Database, run: StoredRun, events: Sequence[Row]) -> dict[int, Row]:
    """By id, for those of one tick's events whose cause is known.

    A cause has the `events` that led to it, a `proposal`, or a `begun_by`: the `agent` and the
    `tools` whose latest call began it.
    """
    if run.status == "imported":
        return {}
    causes = {event["id"]: cause for event in events if (cause := _own_cause(db, run, event))}
    for effect, result in effects_in(run, events):
        behind = causes.get(result["id"], {})
        causes[effect["id"]] = behind | {"events": [*behind.get("events", ()), result]}
    return causes


def proposal_behind(event: Row) -> str | None:
    """A law is undone by the vote on its appeal."""
    id = event["data"].get("appeal") or event["data"].get("proposal")
    return id if isinstance(id, str) else None


def effects_in(run: StoredRun, events: Sequence[Row]) -> Iterator[tuple[Row, Row]]:
    """Each of one tick's events that a law or a verdict brought about, with its announcement."""
    pending: list[Row] = []
    # Once the town's turns are over, nothing but a law happens before a law is announced.
    turns_are_over = False
    for event in events:
        if event["action"] is None and event["kind"] not in _RESULTS:
            pending.append(event)
            continue
        if event["action"] is None and event["kind"] in (*ENACTMENTS, "verdict"):
            is_law = event["kind"] in ENACTMENTS
            for effect in reversed(pending):
                is_known = _topic(effect) in (_BY_LAW if is_law else _BY_VERDICT)
                if is_known or (is_law and turns_are_over):
                    yield effect, event
                elif effect["kind"] != "meal":  # One who is readmitted is fed.
                    break
        pending, turns_are_over = [], run.scenario == "town"


def _topic(event: Row) -> str:
    detail = {"payment": "reason", "death": "cause"}.get(event["kind"])
    return f"{event['kind']}: {event['data'].get(detail)}" if detail else str(event["kind"])


def _own_cause(db: Database, run: StoredRun, event: Row) -> Row | None:
    if event["kind"] in _VERDICTS and "crime" in event["data"]:
        case = [*_crimes(db, run, event), *_complaint(db, run, event)]
        return {"events": sorted(case, key=lambda each: each["id"])}
    if proposal := proposal_behind(event):
        return {"proposal": proposal}
    if event["action"] is None and (tools := _BEGUN_BY.get(_topic(event))):
        data = event["data"]
        party = data.get("payee") if data.get("reason") == "wage" else data.get("payer")
        return {"begun_by": {"agent": event["actor"] or event["target"] or party, "tools": tools}}
    return None


def _crimes(db: Database, run: StoredRun, verdict: Row) -> list[Row]:
    """Those of the kind charged that the accused had committed and not yet been punished for."""
    tick, accused, crime = verdict["tick"], verdict["target"], verdict["data"]["crime"]
    offences = read_state(db, run, tick - 1, ["offence"])["offence"].values()
    minutes = [o["at"] for o in offences if (o["culprit"], o["crime"]) == (accused, crime)]
    first = min((minute * run.ticks_per_day // DAY + 1 for minute in minutes), default=tick)
    crimes = read_rows(db, run, "events", ticks=(first, tick), kind=crime, actor=accused)
    return [each for each in crimes if each["id"] < verdict["id"]]


def _complaint(db: Database, run: StoredRun, verdict: Row) -> list[Row]:
    """With the testimony since. A confession may have had none."""
    kinds = ("complaint", "complaint_dropped", "testimony", *_VERDICTS)
    where: Row = {"ticks": (0, verdict["tick"]), "kind": kinds, "target": verdict["target"]}
    testimony, dropped_by = [], set()
    with closing(read_rows(db, run, "events", newest_first=True, **where)) as earlier:
        for event in (each for each in earlier if each["id"] < verdict["id"]):
            if event["kind"] == "testimony":
                testimony.append(event)
            elif event["kind"] == "complaint_dropped":
                dropped_by.add(event["actor"])
            elif event["data"].get("crime") == verdict["data"]["crime"]:
                is_open = event["kind"] == "complaint" and event["actor"] not in dropped_by
                return [event, *testimony] if is_open else []
    return []
