"""The outcome to be explained, and how to tell whether it happens in another world."""

from dataclasses import asdict, dataclass, replace

from longtown.errors import BadInput, did_you_mean
from longtown.files.expressions import Expression
from longtown.responsibility.records.history import clock_of
from longtown.store.database import Database
from longtown.store.reads import Row, read_rows
from longtown.store.records import TickRecord
from longtown.store.runs import StoredRun
from longtown.telemetry.daily import read_metrics
from longtown.world.text import one_line

_KNOWN_EACH_TICK = {"alive", "day"}
_LISTED = 12


@dataclass(frozen=True)
class Incident:
    """An `event`, or a `condition` on the metrics, at any tick from `opens` to `deadline`."""

    description: str
    tick: int
    opens: int
    deadline: int
    event: Row | None = None
    condition: str | None = None
    subjects: tuple[str, ...] = ()  # Those to whom it happened.
    proposal: str | None = None  # The one that it is about, or that brought it.

    @property
    def focus(self) -> set[str]:
        actor = self.event["actor"] if self.event and not self.proposal else None
        return {*self.subjects, *filter(None, [actor])}

    @property
    def from_want(self) -> bool:
        """Whether it befell its subjects with no act or law behind it, as starving does."""
        caused = self.proposal or (self.event and self.event["action"])
        return bool(self.subjects) and not caused

    @property
    def needs_metrics(self) -> bool:
        return self.condition is not None and not _read(self.condition).names <= _KNOWN_EACH_TICK

    @property
    def counted_as(self) -> str:
        if self.event is None:
            return f"'{self.condition}' becoming true"
        kind, about = _signature(self.event)
        return f"any {kind} event ({one_line(about, 120)}), whoever brings it about"

    def shown_by(self, record: TickRecord) -> bool:
        """For all but a condition that `needs_metrics`."""
        if record.tick < self.opens:
            return False
        if self.condition is not None:
            return bool(_read(self.condition).evaluate({"alive": record.alive, "day": record.day}))
        wanted = _signature(self.event or {})
        return any(_signature(asdict(e)) == wanted for e in record.events if e.kind == wanted[0])

    def first_tick_in(self, db: Database, run: StoredRun) -> int | None:
        """When it first happened in a stored run, by the deadline."""
        if self.event:
            events = read_rows(
                db, run, "events", ticks=(self.opens, self.deadline), kind=self.event["kind"]
            )
            ticks = [row["tick"] for row in events if _signature(row) == _signature(self.event)]
            return min(ticks, default=None)
        expression = _read(self.condition or "")
        if self.needs_metrics:
            days = read_metrics(db, replace(run, status="paused"))
            rows = [day | {"tick": min(day["day"] * run.ticks_per_day, run.tick)} for day in days]
        else:
            rows = list(read_rows(db, run, "ticks", ticks=(1, run.tick)))
        # A day that was cut short has too few of whatever is counted.
        whole = not self.needs_metrics or run.status in ("finished", "imported")
        for row in rows:
            counts = row["tick"] <= self.deadline and (whole or not row["tick"] % run.ticks_per_day)
            if counts and expression.evaluate({name: row.get(name) for name in expression.names}):
                return int(row["tick"])
        return None


def find_incident(
    db: Database, run: StoredRun, event: int | None, condition: str | None, grace_days: float
) -> Incident:
    if (event is None) == (condition is None):
        raise BadInput(
            'Say what to explain: either --event ID, or an expression: --outcome "alive < 5".'
            + _notable_events(db, run)
        )
    slack = clock_of(run).ticks_in(grace_days)
    if event is not None:
        return _of_event(db, run, event, slack)
    return _of_condition(db, run, condition or "", slack)


def _of_event(db: Database, run: StoredRun, id: int, slack: int) -> Incident:
    found = list(read_rows(db, run, "events", id=id)) if 0 < id < 2**63 else []
    if not found:
        raise BadInput(f"'{run.name}' has no event {id}.{_notable_events(db, run)}")
    event, tick = found[0], found[0]["tick"]
    if tick == 0:
        raise BadInput(f"Event {id} is part of the initial state, so no decision came before it.")
    # Others of its kind that really happened, before or after, are other incidents.
    same_kind = read_rows(db, run, "events", kind=event["kind"])
    others = [row["tick"] for row in same_kind if _signature(row) == _signature(event)]
    opens = max((other + 1 for other in others if other < tick), default=1)
    deadline = min([tick + slack, *(other - 1 for other in others if other > tick)])
    subjects = (event["target"],) if event["target"] else ()
    proposal = event["data"].get("proposal") or _enacted_by(db, run, event)
    description = one_line(event["text"], 200)
    return Incident(description, tick, opens, deadline, event, None, subjects, proposal)


def _enacted_by(db: Database, run: StoredRun, event: Row) -> str | None:
    """A banishment, say, comes just before the law that orders it is announced."""
    laws = read_rows(db, run, "events", ticks=(event["tick"], event["tick"]), kind="law_passed")
    for law in list(laws):
        if law["id"] > event["id"] and event["target"] and event["target"] in law["text"]:
            return str(law["data"]["proposal"])
    return None


def _of_condition(db: Database, run: StoredRun, condition: str, slack: int) -> Incident:
    expression = _read(condition)
    if unknown := expression.names - _KNOWN_EACH_TICK:
        known = {name for day in read_metrics(db, run) for name in day}
        for name in sorted(unknown - known):
            fix = did_you_mean(name, known) or f" Choose from: {', '.join(sorted(known))}."
            raise BadInput(f"--outcome: there is no metric '{name[:80]}'.{fix}")
    elif expression.evaluate({"alive": run.agents, "day": 1}):
        raise BadInput(
            f"--outcome: '{expression.text[:200]}' was true of '{run.name}' from the start, "
            f"with {run.agents} alive, so no decision came before it."
        )
    incident = Incident(expression.text, 0, 1, run.tick, condition=expression.text)
    tick = incident.first_tick_in(db, run)
    if tick is None:
        raise BadInput(
            f"--outcome: '{expression.text[:200]}' was never true in '{run.name}', "
            "so there is nothing to explain. `longtown export --table metrics` shows the values."
        )
    deaths = read_rows(db, run, "events", ticks=(0, tick), kind="death")
    counts_heads = expression.names & {"alive", "deaths"}
    dead = tuple(dict.fromkeys(row["target"] for row in deaths)) if counts_heads else ()
    return replace(incident, tick=tick, deadline=tick + slack, subjects=dead)


def _read(condition: str) -> Expression:
    return Expression(condition, "--outcome")


def _signature(event: Row) -> tuple[str, str]:
    """Ids shift when the past changes, so an event is known by its kind and what it befell."""
    law = event["data"].get("summary") or event["data"].get("effect")
    return event["kind"], event["target"] or law or event["place"] or event["text"]


def _notable_events(db: Database, run: StoredRun) -> str:
    clock = clock_of(run)
    events = read_rows(db, run, "events", importance=[7, 8, 9, 10], limit=5000)
    weightiest = sorted(events, key=lambda event: -event["importance"])[:_LISTED]
    lines = [
        f"\n  {e['id']:>6}  {clock.label(clock.minute_of(e['tick']))}  {one_line(e['text'], 90)}"
        for e in sorted(weightiest, key=lambda event: event["id"])
    ]
    return f" Its weightiest events:{''.join(lines)}" if lines else ""
