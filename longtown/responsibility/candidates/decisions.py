"""Which decisions reached the outcome: who did what to whom, and who perceived it."""

import math
from collections import Counter
from collections.abc import Iterable
from itertools import pairwise

from longtown.responsibility.candidates.candidate import Candidate, decision_candidate
from longtown.responsibility.records.history import History
from longtown.responsibility.records.incident import Incident
from longtown.responsibility.records.norms import Norms
from longtown.store.reads import Row

# How close each kind of link is. An event's importance, from 1 to 10, is added. Time counts for
# nothing, so that an early decision is found as surely as a late one.
_DID_IT, _SAME_MATTER, _DONE_TO, _OWN_ACT, _WITNESSED = 100, 40, 12, 4, 0
_PER_DOUBLING_LOST = 6
_WEIGHTY = 5
_VOTES_AGAINST = {"law_passed": "no", "law_rejected": "yes"}

_Link = tuple[float, str]


def traced_decisions(
    history: History, incident: Incident, norms: Norms, since: int
) -> list[Candidate]:
    """The decisions with a path to the outcome, closest first."""
    events = [
        # A payment names no actor, though a decision may lie behind it.
        event | {"actor": action["agent"]}
        if (action := history.call_behind(event)) and not event["actor"]
        else event
        for event in history.events
        if event["tick"] >= since and (not incident.event or event["id"] <= incident.event["id"])
    ]
    tracer = _Tracer(history, incident, norms, events)
    best: dict[int, tuple[_Link, Row]] = {}
    for event in events:
        action = history.call_behind(event)
        if action and (link := tracer.link(event)):
            known = best.get(action["decision"])
            if known is None or link[0] > known[0][0]:
                best[action["decision"]] = link, action
    if not (incident.focus or incident.proposal):
        best = _eventless(history, since, incident.tick) | best
    repeats: Counter[tuple[str, str]] = Counter()
    ranked = []
    for (closeness, text), action in sorted(best.values(), key=lambda found: -found[0][0]):
        # A hundred greetings must not crowd out one theft.
        repeats[habit := (action["agent"], action["tool"])] += 1
        ranked.append((closeness / repeats[habit] ** 0.5, text, action))
    ranked.sort(key=lambda found: -found[0])
    return [decision_candidate(history, norms, a, text, close) for close, text, a in ranked]


def last_actor(candidates: Iterable[Candidate], incident: Incident) -> Candidate | None:
    """The reading that blames whoever acted last on the way to the outcome."""
    acts = [c for c in candidates if c.step and c.agent not in incident.subjects]
    direct = [c for c in acts if not c.link.startswith("perceived")]
    return max(direct or acts, key=lambda c: c.step.id if c.step else 0, default=None)


class _Tracer:
    def __init__(
        self, history: History, incident: Incident, norms: Norms, events: list[Row]
    ) -> None:
        self._incident = incident
        self._focus = incident.focus
        self._losses = {agent: _losses(history, norms, agent) for agent in incident.subjects}
        # Each agent who did something weighty to the focus, and the last such event.
        self._go_betweens = {
            event["actor"]: event["id"]
            for event in events
            if event["importance"] >= _WEIGHTY and self._touched(event)
        }
        # Laws and closures that the focus lived under, by the proposal that brought them.
        self._felt = {
            event["data"].get("proposal"): event
            for event in events
            if event["kind"] == "law_passed" and self._focus.intersection(event["seen_by"])
        }

    def link(self, event: Row) -> _Link | None:
        outcome, weight = self._incident.event, event["importance"]
        proposal = event["data"].get("proposal")
        if outcome and event["id"] == outcome["id"]:
            return _DID_IT, "brought it about directly"
        if outcome and proposal and proposal == self._incident.proposal:
            opposed = event["data"].get("choice") == _VOTES_AGAINST.get(outcome["kind"], "no")
            if event["kind"] == "vote" and opposed:
                return None
            return _SAME_MATTER + weight + 5 * (event["kind"] == "vote"), "on the same proposal"
        if not self._focus:
            return weight, "happened beforehand"
        if touched := self._touched(event):
            return _DONE_TO + weight + self._loss(touched, event), f"done to {touched}"
        if event["actor"] in self._focus:
            return _OWN_ACT + weight + self._loss(event["actor"], event), "their own act"
        if event["kind"] == "proposal" and proposal in self._felt:
            return _DONE_TO + weight, "became a law that they lived under"
        if witnesses := self._focus.intersection(event["seen_by"]):
            return _WITNESSED + weight * (
                1 + (weight >= _WEIGHTY)
            ), f"perceived by {min(witnesses)}"
        later = [a for a in event["seen_by"] if self._go_betweens.get(a, 0) > event["id"]]
        if later:
            return weight / 2, f"perceived by {later[0]}, who acted on them later"
        return None

    def _touched(self, event: Row) -> str | None:
        parties = (event["target"], event["data"].get("payer"), event["data"].get("payee"))
        return next((p for p in parties if p in self._focus and p != event["actor"]), None)

    def _loss(self, agent: str, event: Row) -> float:
        lost = self._losses.get(agent, {}).get(event["tick"], 0.0)
        # Talk in the same tick is not what took it.
        return 0 if "words" in event["data"] else _PER_DOUBLING_LOST * math.log2(1 + lost)


def _eventless(history: History, since: int, until: int) -> dict[int, tuple[_Link, Row]]:
    """With nobody to trace from, any call may matter: a game's moves emit no events."""
    return {
        step.id: ((1.0 + (step.tick == until), "happened beforehand"), step.actions[0])
        for step in history.steps.values()
        if step.actions and since <= step.tick <= until
    }


def _losses(history: History, norms: Norms, agent: str) -> dict[int, float]:
    """By tick, what the agent's reserves fell by, beyond the passing of time and net of gains."""
    losses = {}
    for (_, before), (tick, after) in pairwise(history.states_of(agent)):
        old, new = norms.reserves(before, 0), norms.reserves(after, 0)
        losses[tick] = max(0.0, sum((old[name] - new[name]) / norms.units[name] for name in old))
    return losses
