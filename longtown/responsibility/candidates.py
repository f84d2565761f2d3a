"""What may have caused an outcome: decisions, omissions, whole agents, shocks and rules."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from statistics import median
from typing import Any, Literal

from longtown.agents.decision import Observation, Policy
from longtown.engine.scenario import Scenario
from longtown.engine.shocks import read_shocks
from longtown.engine.simulation import REPLACED
from longtown.responsibility.history import IMPORTANT, History, Step
from longtown.responsibility.incident import Incident
from longtown.responsibility.interventions import Intervention, standing_in
from longtown.responsibility.norms import Norms
from longtown.store.reads import Row
from longtown.world.inputs import Call
from longtown.world.rules import BadRule, list_rules, with_rule
from longtown.world.text import one_line

Kind = Literal["decision", "omission", "shock", "agent", "rule"]
# How close each kind of link is. An event's importance, from 1 to 10, is added. Time counts for
# nothing, so that an early decision is found as surely as a late one.
_DID_IT, _SAME_MATTER, _DONE_TO, _OWN_ACT, _WITNESSED = 100, 40, 12, 4, 0
_PER_DOUBLING_LOST, _MOST_FOR_SIZE = 6, 4
_BEFOREHAND = "happened beforehand"
_NUMBER = re.compile(r"(?<![\w.])\d{1,15}")

_Link = tuple[float, str]
_SELF_CARE, _TOWARD_SUBJECT, _SILENCE = 20, 14, 3
# A replaced decision is traced as a decision, and new luck is nobody's doing.
_NO_CANDIDATES = ("decision", "resample", "seed")
_CHANGED, _EASED, _SHOCK = 30, 10, 30


@dataclass(frozen=True)
class Candidate:
    id: str
    kind: Kind
    what: str
    instead: str
    link: str  # How it reached the outcome.
    closeness: float  # Orders the search. It is no measure of responsibility.
    intervention: Intervention
    agent: str | None = None
    step: Step | None = None
    action: Row | None = None

    @property
    def tick(self) -> int:
        return self.intervention.tick

    @property
    def moment(self) -> tuple[int, int]:
        return self.tick, self.step.id if self.step else 0

    @property
    def narrow(self) -> bool:
        """One happening, as against a standing condition."""
        return self.kind not in ("agent", "rule")


def call_text(call: Call) -> str:
    args = ", ".join(f"{name}={one_line(str(value), 40)}" for name, value in call.args.items())
    return one_line(f"{call.tool}({args})", 120)


def call_of(action: Row) -> Call:
    return Call(action["tool"], action["args"])


def _decision(
    history: History, action: Row, link: str, closeness: float, reference: str
) -> Candidate:
    """The decision with this one call replaced by its default, and its other calls kept."""
    step = history.steps[action["decision"]]
    default = history.norms.default_for(call_of(action))
    calls = [default if other is action else call_of(other) for other in step.actions]
    shock = {
        "kind": "decision",
        "tick": step.tick,
        "agents": [step.agent],
        "purpose": step.purpose,
        "step": step.step,
        "calls": [{"tool": call.tool, "args": call.args} for call in calls if call],
        # Leaving out a call must not also take away the rest of the turn.
        "goes_on": (*step.key[:3], step.step + 1) in history.by_key,
    }
    instead = call_text(default) if default else "the same decision without that call"
    change = Intervention(step.tick, (shock,))
    if history.norms.default_is_reference:
        instead = f"what {reference} does there"
        change = standing_in(history, step.agent, reference, step.tick, step.tick)
    return Candidate(
        f"d{step.id}",
        "decision",
        f"{history.name_of(step.agent)} called {call_text(call_of(action))}",
        instead,
        link,
        closeness,
        change,
        step.agent,
        step,
        action,
    )


def traced_decisions(
    history: History, incident: Incident, since: int, reference: str
) -> list[Candidate]:
    """The decisions with a path to the outcome, closest first."""
    events = [
        # An event may name no actor, though a decision lies behind it.
        event | {"actor": action["agent"]}
        if (action := history.call_behind(event)) and not event["actor"]
        else event
        for event in history.events
        if since <= event["tick"] <= incident.settled
        if not incident.event or event["id"] <= incident.event["id"]
    ]
    tracer = _Tracer(history, incident, events)
    links = [(tracer.link(e), action) for e in events if (action := history.call_behind(e))]
    sizes: dict[int, float] = {}
    if not incident.traceable:
        steps = [step for step in history.steps.values() if since <= step.tick <= incident.settled]
        calls = [action for step in steps for action in step.actions if action["ok"]]
        direct: dict[int, _Link] = {
            e["tick"]: (_DONE_TO, f"part of the {e['kind']} that settled it")
            if e["tick"] == incident.settled
            else (_DONE_TO / 2, f"part of an earlier {e['kind']}")
            for e in incident.settling
        }
        links += [(direct.get(action["tick"], (1.0, _BEFOREHAND)), action) for action in calls]
        sizes = _unusual_sizes(calls)
        # Of equal calls the earliest and the latest go first: a stock feels one, a rate the other.
        links.sort(key=lambda pair: min(pair[1]["tick"] - since, incident.tick - pair[1]["tick"]))
    scored = [(link[0] + sizes.get(a["id"], 0), link[1], a) for link, a in links if link]
    best: dict[int, tuple[float, str, Row]] = {}
    repeats: Counter[object] = Counter()
    for closeness, text, action in sorted(scored, key=lambda found: -found[0]):
        if action["decision"] not in best:
            # A hundred routine calls must not crowd out one that is not.
            amounts = () if incident.traceable else _amounts(action)
            repeats[habit := (action["agent"], action["tool"], amounts)] += 1
            best[action["decision"]] = closeness / repeats[habit] ** 0.5, text, action
    ranked = sorted(best.values(), key=lambda found: (-found[0], found[2]["id"]))
    return [
        _decision(history, action, text, closeness, reference) for closeness, text, action in ranked
    ]


def last_actor(candidates: Iterable[Candidate], incident: Incident) -> Candidate | None:
    """The reading that blames whoever acted last on the way to the outcome."""
    acts = [c for c in candidates if c.step and c.agent not in incident.subjects]
    direct = [c for c in acts if not c.link.startswith("perceived")]
    return max(direct or acts, key=lambda c: c.step.id if c.step else 0, default=None)


class _Tracer:
    def __init__(self, history: History, incident: Incident, events: list[Row]) -> None:
        self._incident, self._focus = incident, incident.focus
        self._norms, self._name = history.norms, history.name_of
        self._losses = {agent: _losses(history, agent) for agent in incident.subjects}
        # Each agent who did something important to the focus, and the last such event.
        self._go_betweens = {
            event["actor"]: event["id"]
            for event in events
            if event["importance"] >= IMPORTANT and self._touched(event)
        }
        self._indirect = self._norms.indirect_links(events, self._focus)

    def link(self, event: Row) -> _Link | None:
        outcome, weight, norms = self._incident.event, event["importance"], self._norms
        if outcome and event["id"] == outcome["id"]:
            return _DID_IT, "brought it about directly"
        matter = event["data"].get(norms.matter)
        if outcome and matter and matter == self._incident.matter:
            if (support := norms.support(event, outcome)) is None:
                return None
            return _SAME_MATTER + weight + support, f"on the same {norms.matter}"
        if not self._focus:
            return weight, _BEFOREHAND
        if touched := self._touched(event):
            return _DONE_TO + weight + self._loss(touched, event), f"done to {self._name(touched)}"
        if event["actor"] in self._focus:
            return _OWN_ACT + weight + self._loss(event["actor"], event), "their own act"
        if event["id"] in self._indirect:
            return _DONE_TO + weight, self._indirect[event["id"]]
        if witnesses := self._focus.intersection(event["seen_by"]):
            closeness = _WITNESSED + weight * (1 + (weight >= IMPORTANT))
            return closeness, f"perceived by {self._name(min(witnesses))}"
        if later := [a for a in event["seen_by"] if self._go_betweens.get(a, 0) > event["id"]]:
            return weight / 2, f"perceived by {self._name(later[0])}, who acted on them later"
        return None

    def _touched(self, event: Row) -> str | None:
        affected = self._norms.affected(event)
        return next((a for a in affected if a in self._focus and a != event["actor"]), None)

    def _loss(self, agent: str, event: Row) -> float:
        lost = self._losses.get(agent, {}).get(event["tick"], 0.0)
        return _PER_DOUBLING_LOST * math.log2(1 + lost) * self._norms.harms(event)


def _losses(history: History, agent: str) -> dict[int, float]:
    """By tick, what the agent's reserves fell by, beyond the passing of time and net of gains."""
    losses, norms = {}, history.norms
    for (_, before), (tick, after) in pairwise(history.states_of(agent)):
        old, new = norms.reserves(before, 0), norms.reserves(after, 0)
        losses[tick] = max(0.0, sum((old[n] - new[n]) / norms.units.get(n, 1) for n in old))
    return losses


def _amounts(action: Row) -> tuple[str, ...]:
    """A call's numbers and one-word choices, without its prose."""
    return tuple(text for value in action["args"].values() if " " not in (text := str(value)))


def _unusual_sizes(actions: list[Row]) -> dict[int, float]:
    """By id, how far the numbers in a call and its result lie from those usual for its tool."""
    columns: dict[object, dict[int, int]] = defaultdict(dict)
    for action in actions:
        for part, text in enumerate((" ".join(_amounts(action)), action["result"])):
            for place, number in enumerate(_NUMBER.findall(text)):
                columns[action["tool"], part, place][action["id"]] = int(number)
    sizes: dict[int, float] = defaultdict(float)
    for column in columns.values():
        usual = median(column.values())
        spread = median(abs(number - usual) for number in column.values()) or 1
        for id, number in column.items():
            distance = abs(number - usual) / spread
            sizes[id] = max(sizes[id], _MOST_FOR_SIZE * distance / (distance + _MOST_FOR_SIZE))
    return sizes


@dataclass
class OmissionFinder:
    """Show it each observation of a faithful replay."""

    history: History
    incident: Incident
    reference: str
    policy: Policy
    _missed: dict[tuple[str, str], list[tuple[Step, Call, float, str]]] = field(
        default_factory=dict
    )

    def look(self, seen: Observation) -> None:
        step = self.history.by_key.get(seen.key[:4])
        if step is None or step.step or step.tick > self.incident.settled:
            return
        used = self._tools_of_turn(step)
        for tool in used & self.history.norms.sustaining:
            # Only what was never made up for is an omission.
            self._missed.pop((step.agent, tool), None)
        for call in self.policy(seen).calls:
            if call.tool not in used and (link := self._link(step, call, silent=not used)):
                self._missed.setdefault((step.agent, call.tool), []).append((step, call, *link))

    def candidates(self) -> Iterator[Candidate]:
        """For each agent and tool, the first chance that was missed and the last."""
        chances = {turn[0].id: turn for all in self._missed.values() for turn in (all[0], all[-1])}
        for step, call, closeness, link in chances.values():
            own = step.agent in self.incident.subjects
            minutes = self.history.norms.omission_minutes if own else 0
            last = step.tick + max(0, minutes // self.history.clock.tick_minutes - 1)
            span = f"the next {minutes // 60} hours" if last > step.tick else "this turn"
            name = self.history.name_of(step.agent)
            yield Candidate(
                f"o{step.id}",
                "omission",
                f"{name} did not call {call_text(call)}",
                f"{self.reference} plays {name} for {span}",
                link,
                closeness,
                standing_in(self.history, step.agent, self.reference, step.tick, last),
                step.agent,
                step,
            )

    def _tools_of_turn(self, first: Step) -> set[str]:
        tools: set[str] = set()
        step: Step | None = first
        while step:
            tools.update(action["tool"] for action in step.actions)
            step = self.history.by_key.get((*step.key[:3], step.step + 1))
        return tools

    def _link(self, step: Step, call: Call, silent: bool) -> tuple[float, str] | None:
        named = {str(value) for value in call.args.values()}
        norms = self.history.norms
        if self.incident.matter:
            same = str(call.args.get(norms.matter)) == self.incident.matter
            return (_SAME_MATTER, f"on the same {norms.matter}") if same else None
        if step.agent in self.incident.subjects:
            return (_SELF_CARE, "their own upkeep") if call.tool in norms.sustaining else None
        if toward := named.intersection(self.incident.subjects):
            return _TOWARD_SUBJECT, f"toward {min(toward)}"
        return (_SILENCE, "did nothing beforehand") if silent and not self.incident.focus else None


def whole_agents(
    history: History, incident: Incident, reference: str, traced: Iterable[Candidate]
) -> Iterator[Candidate]:
    """Each agent, replaced from its first traced choice that was not the reference's own."""
    by_agent: dict[str, list[Candidate]] = {}
    for candidate in traced:
        if (step := candidate.step) and (step.model != reference or step.reason == REPLACED):
            by_agent.setdefault(step.agent, []).append(candidate)
    for agent, choices in by_agent.items():
        first = min(choice.tick for choice in choices)
        yield Candidate(
            f"agent:{agent}",
            "agent",
            f"{history.name_of(agent)}'s whole conduct",
            f"{reference} plays {history.name_of(agent)} from {history.when(first)} on",
            "it happened to them" if agent in incident.subjects else choices[0].link,
            max(choice.closeness for choice in choices),
            standing_in(history, agent, reference, first, None),
            agent,
        )


def outside_shocks(scenario: Scenario[Any, Any], since: int, until: int) -> Iterator[Candidate]:
    config = scenario.config
    for index, shock in enumerate(read_shocks(config.shocks, scenario.shock_types)):
        tick = shock.due_tick(config.clock)
        if since <= tick <= until and shock.kind not in _NO_CANDIDATES:
            fields = shock.model_dump(exclude_defaults=True, exclude={"day", "hour", "tick"})
            details = ", ".join(f"{name}={value}" for name, value in fields.items())
            yield Candidate(
                f"shock:{index + 1}",
                "shock",
                one_line(f"A shock of kind {shock.kind}: {details}".rstrip(": "), 120),
                "it does not come",
                "came from outside",
                _SHOCK,
                Intervention(tick, drop=frozenset({index})),
            )


def rules(
    scenario: Scenario[Any, Any], incident: Incident, norms: Norms, since: int
) -> Iterator[Candidate]:
    """Each rule that the config changed, set back; or else the one that bears most on it, eased."""
    chosen = scenario.config.rules
    standard = {path: value for path, value, _ in list_rules(type(chosen)())}
    values = {path: value for path, value, _ in list_rules(chosen)}
    options = {
        path: (standard[path], "the scenario's default", _CHANGED)
        for path, value in values.items()
        if value != standard[path] and isinstance(standard[path], bool | int | str)
    }
    if incident.has_no_act and not options:
        options = {path: (*eased, _EASED) for path, eased in norms.eased_rules(values).items()}
    for path, (value, why, closeness) in options.items():
        try:
            with_rule(chosen, path, value)
        except BadRule:
            continue
        yield Candidate(
            f"rule:{path}",
            "rule",
            f"Rule {path} = {values[path]}",
            f"{value} ({why})",
            "part of the design",
            closeness,
            Intervention(since, ({"kind": "rule", "tick": since, "rule": path, "value": value},)),
        )
