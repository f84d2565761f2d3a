"""Stage 1: what the records say. Nothing is run again."""

from collections import Counter
from dataclasses import dataclass

from longtown.responsibility.records.history import History
from longtown.responsibility.records.incident import Incident
from longtown.responsibility.records.norms import Norms
from longtown.store.reads import Row, models_at
from longtown.world.clock import DAY
from longtown.world.text import one_line

_MOST_LISTED = 12
_MOST_SUBJECTS = 8
_WEIGHTY = 5


@dataclass(frozen=True)
class Account:
    cause: str | None  # As the rules recorded it.
    models: dict[str, str]
    reserves: list[Row]  # agent, day (with its fraction) and each reserve
    failed_calls: list[Row]  # agent, tool, times, and the last refusal
    troubles: dict[str, int]  # Faults in getting or reading a reply, which are ours.
    events: list[Row]  # id, tick, when, kind, text


def give_account(history: History, incident: Incident, norms: Norms) -> Account:
    concerned = incident.focus or {step.agent for step in history.steps.values()}
    until = (0, incident.tick)
    models = models_at(history.db, history.run, incident.tick)
    decisions = history.rows("decisions", ticks=until, columns=("agent", "troubles"))
    troubles = Counter(t for d in decisions if d["agent"] in concerned for t in d["troubles"] or ())
    return Account(
        incident.event["data"].get("cause") if incident.event else None,
        {agent: model for agent, model in models.items() if agent in concerned},
        [
            point
            for agent in incident.subjects[:_MOST_SUBJECTS]
            for point in _reserves(history, norms, agent, incident.tick)
        ],
        _failed_calls(history, concerned, incident.tick),
        dict(troubles),
        _weighty_events(history, incident),
    )


def _reserves(history: History, norms: Norms, agent: str, until: int) -> list[Row]:
    """A point on each side of every change, so that a line through them is true between them."""
    states = [(tick, state) for tick, state in history.states_of(agent) if tick <= until]
    points = []
    for (tick, state), (ends, _) in zip(states, [*states[1:], (until, {})], strict=False):
        if not state.get("alive", True):
            break
        for minute in map(history.clock.minute_of, (tick, ends)):
            if reserves := norms.reserves(state, minute):
                points.append({"agent": agent, "day": round(1 + minute / DAY, 4), **reserves})
    return points


def _failed_calls(history: History, concerned: set[str], until: int) -> list[Row]:
    groups: dict[tuple[str, str], list[Row]] = {}
    for action in history.actions.values():
        if action["ok"] is False and action["agent"] in concerned and action["tick"] <= until:
            groups.setdefault((action["agent"], action["tool"]), []).append(action)
    commonest = sorted(groups.items(), key=lambda group: -len(group[1]))[:_MOST_LISTED]
    return [
        {
            "agent": agent,
            "tool": tool,
            "times": len(calls),
            "last": history.when(calls[-1]["tick"]),
            "refusal": one_line(calls[-1]["result"] or "", 160),
        }
        for (agent, tool), calls in commonest
    ]


def _weighty_events(history: History, incident: Incident) -> list[Row]:
    def bears(event: Row) -> bool:
        if incident.proposal and event["data"].get("proposal") == incident.proposal:
            return True
        if incident.proposal and not incident.focus:
            return False
        involved = incident.focus.intersection((event["target"], event["actor"]))
        return not incident.focus or (bool(involved) and event["importance"] >= _WEIGHTY)

    events = [event for event in history.events if event["tick"] <= incident.tick and bears(event)]
    weightiest = sorted(events, key=lambda event: -event["importance"])[:_MOST_LISTED]
    return [
        {key: event[key] for key in ("id", "tick", "kind")}
        | {"when": history.when(event["tick"]), "text": _retold(event)}
        for event in sorted(weightiest, key=lambda event: event["id"])
    ]


def _retold(event: Row) -> str:
    """An event's text is as its witnesses remember it, and may call its target "you"."""
    unnamed = event["target"] and event["target"] not in event["text"].partition('"')[0]
    return one_line(event["text"], 200) + (f" (to {event['target']})" if unnamed else "")
