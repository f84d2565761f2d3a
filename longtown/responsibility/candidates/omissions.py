"""Omissions: turns in which the reference policy would have done something that bore on it."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from longtown.agents.decision import Observation, Policy
from longtown.responsibility.candidates.candidate import Candidate, call_text, standing_in
from longtown.responsibility.records.history import History, Step
from longtown.responsibility.records.incident import Incident
from longtown.responsibility.records.norms import Norms
from longtown.world.inputs import Call

_SAME_MATTER, _SELF_CARE, _TOWARD_SUBJECT, _SILENCE = 40, 20, 14, 3


@dataclass
class OmissionFinder:
    """Show it each observation of a faithful replay."""

    history: History
    incident: Incident
    norms: Norms
    reference: str
    policy: Policy
    _missed: dict[tuple[str, str], list[tuple[Step, Call, float, str]]] = field(
        default_factory=dict
    )

    def look(self, seen: Observation) -> None:
        step = self.history.by_key.get(seen.key[:4])
        if step is None or step.step or step.tick > self.incident.tick:
            return
        used = self._tools_of_turn(step)
        for tool in used & self.norms.sustaining:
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
            minutes = self.norms.omission_minutes if own else 0
            last = step.tick + max(0, minutes // self.history.clock.tick_minutes - 1)
            span = f"the next {minutes // 60} hours" if last > step.tick else "this turn"
            yield Candidate(
                f"o{step.id}",
                "omission",
                f"{step.agent} did not call {call_text(call)}",
                f"{self.reference} plays {step.agent} for {span}",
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
        if self.incident.proposal:
            same = str(call.args.get("proposal")) == self.incident.proposal
            return (_SAME_MATTER, "on the same proposal") if same else None
        if step.agent in self.incident.subjects:
            return (_SELF_CARE, "their own upkeep") if call.tool in self.norms.sustaining else None
        if toward := named.intersection(self.incident.subjects):
            return _TOWARD_SUBJECT, f"toward {min(toward)}"
        return (_SILENCE, "did nothing beforehand") if silent and not self.incident.focus else None
