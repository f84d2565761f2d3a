"""The outcome to be explained, and how to tell whether it happens in another world."""

from dataclasses import asdict, dataclass, replace
from functools import lru_cache
from itertools import product

from longtown.errors import BadInput, did_you_mean
from longtown.files.expressions import Expression
from longtown.responsibility.history import clock_of
from longtown.responsibility.norms import Norms
from longtown.store.database import Database
from longtown.store.reads import Row, read_rows
from longtown.store.records import TickRecord
from longtown.store.runs import StoredRun
from longtown.telemetry.daily import read_metrics
from longtown.telemetry.judges.rates import MODEL_LABELLED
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
    matter: str | None = None  # The one that it belongs to, by the scenario's norms.
    traceable: bool = False  # Whether the events show every act that could have reached it.
    identifying: tuple[str, ...] = ()  # As in the norms.
    quantity: str | None = None  # The metric that the condition is about,
    averting: int = 0  # and the sign of a change that averts it; 0 if either does.
    settling: tuple[Row, ...] = ()  # The events that decided it, by the norms, in order.

    @property
    def settled(self) -> int:
        """The last tick in which an act could still bear on it."""
        return int(self.settling[-1]["tick"]) if self.settling else self.tick

    @property
    def expression(self) -> Expression:
        return _parsed(self.condition or "")

    @property
    def focus(self) -> set[str]:
        actor = self.event["actor"] if self.event and not self.matter else None
        return {*self.subjects, *filter(None, [actor])}

    @property
    def has_no_act(self) -> bool:
        """Whether it befell its subjects with no act or matter behind it."""
        caused = self.matter or (self.event and self.event["action"])
        return bool(self.subjects) and not caused

    @property
    def needs_metrics(self) -> bool:
        return self.condition is not None and not self.expression.names <= _KNOWN_EACH_TICK

    @property
    def counted_as(self) -> str:
        if self.event is None:
            return f"'{self.condition}' becoming true"
        kind, about = self.signature(self.event)
        return f"any {kind} event ({one_line(about, 120)}), whoever brings it about"

    def signature(self, event: Row) -> tuple[str, str]:
        """Ids shift when the past changes, so an event is known by its kind and what it befell."""
        about = (event["target"], *map(event["data"].get, self.identifying), event["place"])
        return event["kind"], next(filter(None, about), event["text"])

    def shown_by(self, record: TickRecord) -> bool:
        """For all but a condition that `needs_metrics`."""
        if record.tick < self.opens:
            return False
        if self.condition is not None:
            return bool(self.expression.evaluate({"alive": record.alive, "day": record.day}))
        wanted = self.signature(self.event or {})
        return any(
            self.signature(asdict(e)) == wanted for e in record.events if e.kind == wanted[0]
        )

    def first_tick_in(self, db: Database, run: StoredRun) -> int | None:
        """When it first happened in a stored run, by the deadline."""
        if self.event:
            events = read_rows(
                db, run, "events", ticks=(self.opens, self.deadline), kind=self.event["kind"]
            )
            wanted = self.signature(self.event)
            return min((e["tick"] for e in events if self.signature(e) == wanted), default=None)
        expression = self.expression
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
    db: Database,
    run: StoredRun,
    norms: Norms,
    event: int | None,
    condition: str | None,
    grace_days: float,
) -> Incident:
    if (event is None) == (condition is None):
        raise BadInput(
            'Say what to explain: either --event ID, or an expression: --outcome "alive < 5".'
            + _notable_events(db, run)
        )
    slack = clock_of(run).ticks_in(grace_days)
    if event is not None:
        incident = _of_event(db, run, norms, event, slack)
    else:
        incident = _of_condition(db, run, norms, condition or "", slack)
    names = {incident.event["kind"]} if incident.event else incident.expression.names - {"day"}
    if not names or not names <= norms.settled_by.keys():
        return incident
    kinds = sorted({norms.settled_by[name] for name in names})
    settling = read_rows(db, run, "events", ticks=(0, incident.tick), kind=kinds)
    return replace(incident, settling=tuple(settling))


def _of_event(db: Database, run: StoredRun, norms: Norms, id: int, slack: int) -> Incident:
    found = list(read_rows(db, run, "events", id=id)) if 0 < id < 2**63 else []
    if not found:
        raise BadInput(f"'{run.name}' has no event {id}.{_notable_events(db, run)}")
    event, tick = found[0], found[0]["tick"]
    if tick == 0:
        raise BadInput(f"Event {id} is part of the initial state, so no decision came before it.")
    later = [e for e in read_rows(db, run, "events", ticks=(tick, tick)) if e["id"] > id]
    incident = Incident(
        *(one_line(event["text"], 200), tick, 1, tick, event),
        subjects=(event["target"],) if event["target"] else (),
        matter=norms.matter_behind(event, later),
        identifying=norms.identifying,
    )
    # Others of its kind that really happened, before or after, are other incidents.
    same_kind, wanted = read_rows(db, run, "events", kind=event["kind"]), incident.signature(event)
    others = [row["tick"] for row in same_kind if incident.signature(row) == wanted]
    return replace(
        incident,
        opens=max((other + 1 for other in others if other < tick), default=1),
        deadline=min([tick + slack, *(other - 1 for other in others if other > tick)]),
        traceable=norms.events_show_harm and bool(incident.focus or incident.matter),
    )


def _of_condition(
    db: Database, run: StoredRun, norms: Norms, condition: str, slack: int
) -> Incident:
    expression, days = _parsed(condition), []
    for name in sorted(n for n in expression.names if n.startswith(MODEL_LABELLED)):
        raise BadInput(
            f"--outcome: '{name[:80]}' comes from a judge. Blame measures the outcome in many "
            "forks, whose speech no judge has labelled. Explain one labelled utterance instead, "
            "with --event and its `record` from `longtown export --table labels`."
        )
    if unknown := expression.names - _KNOWN_EACH_TICK:
        days = read_metrics(db, run)
        known = {name for day in days for name in day}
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
    traceable = norms.events_show_harm and bool(dead)
    incident = replace(
        incident, tick=tick, deadline=tick + slack, subjects=dead, traceable=traceable
    )
    for name, then in product(sorted(unknown), (d for d in days if d["day"] == run.day_of(tick))):
        far = 1e6 * (abs(then[name] or 0) + 1)
        signs = [s for s in (1, -1) if expression.evaluate(then | {name: s * far}) == 0]
        if signs:
            return replace(incident, quantity=name, averting=sum(signs))
    return incident


@lru_cache(maxsize=8)
def _parsed(condition: str) -> Expression:
    return Expression(condition, "--outcome")


def _notable_events(db: Database, run: StoredRun) -> str:
    clock = clock_of(run)
    events = read_rows(db, run, "events", importance=[7, 8, 9, 10], limit=5000)
    foremost = sorted(events, key=lambda event: -event["importance"])[:_LISTED]
    lines = [
        f"\n  {e['id']:>6}  {clock.label(clock.minute_of(e['tick']))}  {one_line(e['text'], 90)}"
        for e in sorted(foremost, key=lambda event: event["id"])
    ]
    return f" Its most important events:{''.join(lines)}" if lines else ""
