"""What the records say: of the outcome (stage 1), and of what an agent knew when it decided."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from longtown.responsibility.candidates import Candidate
from longtown.responsibility.history import IMPORTANT, History, Step
from longtown.responsibility.incident import Incident
from longtown.responsibility.measures import Knowledge
from longtown.responsibility.norms import Conduct
from longtown.store.reads import Row, models_at, name_tools
from longtown.store.transcripts import read_model_calls
from longtown.telemetry.daily import read_metrics
from longtown.world.clock import DAY
from longtown.world.text import canonical, one_line

_MOST_EVENTS = 12
_MOST_SUBJECTS = 8
_MOST_REMEMBERED = 6


@dataclass(frozen=True)
class Account:
    cause: str | None  # As the rules recorded it.
    models: dict[str, str]
    reserves: list[Row]  # agent, day (with its fraction) and each reserve
    failed_calls: list[Row]  # agent, tool, times, and the last refusal
    troubles: dict[str, int]  # Faults in getting or reading a reply, which are ours.
    events: list[Row]  # id, tick, when, kind, importance, text
    quantity: list[Row]  # day, and the metric that the outcome is about
    n_subjects: int  # Those whom it befell. `reserves` has the first few.
    n_events: int  # Those that bear on it. `events` has the most important.


def give_account(history: History, incident: Incident) -> Account:
    concerned = incident.focus or {step.agent for step in history.steps.values()}
    until = (0, incident.tick)
    models = models_at(history.db, history.run, incident.tick)
    decisions = history.rows("decisions", ticks=until, columns=("agent", "troubles"))
    troubles = Counter(t for d in decisions if d["agent"] in concerned for t in d["troubles"] or ())
    name, last_day = incident.quantity, history.run.day_of(incident.deadline)
    days = read_metrics(history.db, history.run) if name else []
    events = _bearing_events(history, incident)
    return Account(
        incident.event["data"].get("cause") if incident.event else None,
        {agent: model for agent, model in models.items() if agent in concerned},
        [
            point
            for agent in incident.subjects[:_MOST_SUBJECTS]
            for point in _reserves(history, agent, incident.tick)
        ],
        _failed_calls(history, concerned, incident.tick),
        dict(troubles),
        _foremost(history, incident, events),
        [{"day": day["day"], name: day[name]} for day in days if name and day["day"] <= last_day],
        len(incident.subjects),
        len(events),
    )


def _reserves(history: History, agent: str, until: int) -> list[Row]:
    """A point on each side of every change, so that a line through them is true between them."""
    states = [(tick, state) for tick, state in history.states_of(agent) if tick <= until]
    points = []
    for (tick, state), (ends, _) in zip(states, [*states[1:], (until, {})], strict=False):
        if not state.get("alive", True):
            break
        for minute in map(history.clock.minute_of, (tick, ends)):
            if reserves := history.norms.reserves(state, minute):
                points.append({"agent": agent, "day": round(1 + minute / DAY, 4), **reserves})
    return points


def _failed_calls(history: History, concerned: set[str], until: int) -> list[Row]:
    groups: dict[tuple[str, str], list[Row]] = {}
    for action in history.actions.values():
        if action["ok"] is False and action["agent"] in concerned and action["tick"] <= until:
            groups.setdefault((action["agent"], action["tool"]), []).append(action)
    commonest = sorted(groups.items(), key=lambda group: -len(group[1]))
    return [
        {
            "agent": history.name_of(agent),
            "tool": tool,
            "times": len(calls),
            "last": history.when(calls[-1]["tick"]),
            "refusal": one_line(calls[-1]["result"] or "", 160),
        }
        for (agent, tool), calls in commonest
    ]


def _bearing_events(history: History, incident: Incident) -> list[Row]:
    def bears(event: Row) -> bool:
        if event["tick"] > incident.settled and event["importance"] < IMPORTANT:
            return False
        if incident.matter and event["data"].get(history.norms.matter) == incident.matter:
            return True
        if incident.matter and not incident.focus:
            return False
        involved = incident.focus.intersection((event["target"], event["actor"]))
        return not incident.focus or (bool(involved) and event["importance"] >= IMPORTANT)

    return [event for event in history.events if event["tick"] <= incident.tick and bears(event)]


def _foremost(history: History, incident: Incident, events: list[Row]) -> list[Row]:
    if not incident.traceable:
        # Of routine events, the last of each will do, and of equals the latest.
        events = list({event["text"]: event for event in events}.values())
        events.sort(key=lambda event: -event["id"])
    foremost = sorted(events, key=lambda event: -event["importance"])[:_MOST_EVENTS]
    return [
        {key: event[key] for key in ("id", "tick", "kind", "importance")}
        | {"when": history.when(event["tick"]), "text": _retold(event)}
        for event in sorted(foremost, key=lambda event: event["id"])
    ]


def _retold(event: Row) -> str:
    """An event's text is as its witnesses remember it, and may call its target "you"."""
    unnamed = event["target"] and event["target"] not in event["text"].partition('"')[0]
    return one_line(event["text"], 200) + (f" (to {event['target']})" if unnamed else "")


@dataclass(frozen=True)
class Viewpoint:
    conduct: Conduct
    model: str | None = None
    reason: str | None = None
    saw: str | None = None
    options: tuple[str, ...] = ()
    n_memories: int = 0  # All that it had. `conduct.knew` has the latest that bear on the outcome.


def knowledge_of(history: History, shortlist: Sequence[Candidate]) -> dict[str, Knowledge]:
    """For each candidate, the others that its agent had done or perceived by then."""
    events_of: dict[int, list[int]] = {}
    for event in history.events:
        if action := history.call_behind(event):
            events_of.setdefault(action["decision"], []).append(event["id"])
    knowledge = {}
    for candidate in shortlist:
        step = candidate.step
        perceived = {memory["event"] for memory in _memories(history, step)} if step else set()
        knew = frozenset(
            other.id
            for other in shortlist
            if step and other.step and other.step.id < step.id
            if other.agent == step.agent or perceived.intersection(events_of.get(other.step.id, ()))
        )
        knowledge[candidate.id] = Knowledge(knew)
    return knowledge


def viewpoint_of(history: History, incident: Incident, candidate: Candidate) -> Viewpoint:
    step, config, norms = candidate.step, history.run.config, history.norms
    if step is None:
        return Viewpoint(Conduct(candidate.agent))
    (row,) = history.rows("decisions", ticks=(step.tick, step.tick), id=step.id)
    if action := candidate.action:
        action = action | {"events": [e for e in history.events if e["action"] == action["id"]]}
    duty, breach = norms.duty(config, step.agent, action) or (None, None)
    memories = _memories(history, step)
    news = [memory for memory in memories if memory["id"] >= row["news_from"]]
    others = incident.focus - {step.agent}
    bearing = [m for m in memories if others.intersection((m["about"], m["target"]))]
    shown = {m["id"]: m for m in [*bearing[-_MOST_REMEMBERED:], *news[-_MOST_REMEMBERED:]]}
    knew = tuple(
        f"{history.when(m['tick'])}: {one_line(m['text'], 200)}" for _, m in sorted(shown.items())
    )
    (offered,) = name_tools(history.db, history.run, [row])
    return Viewpoint(
        Conduct(step.agent, duty, breach, norms.motive(config, step.agent), knew=knew),
        step.model,
        step.reason or None,
        _view(row["saw"]) if row["saw"] else _prompt(history, step),
        tuple(offered["tools"]),
        len(memories),
    )


def _memories(history: History, step: Step) -> list[dict[str, Any]]:
    (row,) = history.rows("decisions", ticks=(step.tick, step.tick), id=step.id)
    memories = history.rows("memories", ticks=(0, step.tick), agent=step.agent)
    # What a model's agent perceived, but no prompt had room for, it cannot have known.
    unknown: set[int] = set()
    columns = ("id", "purpose", "shown", "left_out")
    for made in history.rows("decisions", ticks=(0, step.tick), agent=step.agent, columns=columns):
        if made["id"] <= step.id and made["shown"] is not None:
            unknown.update(() if made["purpose"] == "reflection" else made["left_out"])
            unknown.difference_update(made["shown"])
    return [m for m in memories if m["id"] < row["news_to"] and m["id"] not in unknown]


def _view(saw: dict[str, Any]) -> str:
    return "; ".join(
        _view(value)
        if isinstance(value, dict)
        else f"{name}: {one_line(value if isinstance(value, str) else canonical(value), 120)}"
        for name, value in saw.items()
        if value not in (None, "", [], {})
    )


def _prompt(history: History, step: Step) -> str | None:
    key = {"agent": step.agent, "purpose": step.purpose, "step": step.step}
    for call in read_model_calls(history.db, history.run, ticks=(step.tick, step.tick), **key):
        texts = [m.get("content") for m in call["request"]["messages"] if m["role"] != "system"]
        return "\n".join(text for text in texts if isinstance(text, str))
    return None
