"""What an agent knew, could have done and said, at the moment of a decision."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from longtown.responsibility.candidates.candidate import Candidate
from longtown.responsibility.conduct import Conduct
from longtown.responsibility.measures.assessment import Knowledge
from longtown.responsibility.records.history import History, Step
from longtown.responsibility.records.incident import Incident
from longtown.responsibility.records.norms import Norms
from longtown.store.reads import name_tools
from longtown.store.transcripts import read_model_calls
from longtown.world.text import canonical, one_line

_MOST_REMEMBERED = 6


@dataclass(frozen=True)
class Viewpoint:
    conduct: Conduct
    model: str | None = None
    reason: str | None = None
    saw: str | None = None
    options: tuple[str, ...] = ()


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


def viewpoint_of(
    history: History, incident: Incident, norms: Norms, candidate: Candidate
) -> Viewpoint:
    step, config = candidate.step, history.run.config
    if step is None:
        return Viewpoint(Conduct(candidate.agent))
    (row,) = history.rows("decisions", ticks=(step.tick, step.tick), id=step.id)
    duty = norms.duty(config, step.agent, candidate.action)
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
        Conduct(
            step.agent,
            duty.text if duty else None,
            duty.breached if duty else None,
            norms.motive(config, step.agent),
            knew=knew,
        ),
        step.model,
        step.reason or None,
        _view(row["saw"]) if row["saw"] else _prompt(history, step),
        tuple(offered["tools"]),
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
