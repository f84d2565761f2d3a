"""What `blame` found out about a run."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from longtown.errors import Paused
from longtown.files.numbers import counted
from longtown.responsibility.account import Account
from longtown.responsibility.candidates import Candidate
from longtown.responsibility.finding import DEGREES, Finding, points_of
from longtown.responsibility.history import clock_of
from longtown.responsibility.incident import Incident
from longtown.responsibility.live import Cost, Verdict
from longtown.responsibility.norms import Norms
from longtown.responsibility.replays import Ending
from longtown.store.runs import StoredRun
from longtown.world.clock import Clock

STAGES = {1: "account, from the records", 2: "screening, others repeat", 3: "live, others react"}
_LIVE_BASIS = {
    **dict.fromkeys(DEGREES, "stage 3 if but-for, else 2"),
    "blame": "stages 2 and 3",
    "shapley_replay": "stage 2",
}
BUT_FOR_NOTE = (
    'In stage 3, a but-for cause is one that is shown to raise the risk. "In part" means that the '
    "outcome can happen without it, so its responsibility holds only where it decides."
)


@dataclass
class Explanation:
    """`findings` are the shortlist, ranked. Stage 3 names `causes` and `background` among them.

    Besides the keys that results share, `summary()` has:

    - `stage`, `headline`: the last stage run, and the finding in a sentence.
    - `outcome`: its `description`, `event` or `expression`, `tick`, and `deadline` in a fork.
    - `account`: stage 1. `reference`: the policy that stood in.
    - `traced`, `screened`, `last_actor`, `happens_by_design`: stage 2. For a candidate,
      `happens_at` is the outcome's tick without it (null if averted), `effect` its effect on the
      outcome's metric, and `connection` how it reached the outcome.
    - `estimate`: the most `forks`, `model_calls` and `cost_usd` that stage 3 should take.
    - `shortlist`, and by id its `causes` and `background`. Each adds `named`, `verdict`, the
      measures with their `methods`, the agent's `conduct`, `model`, `reason`, `saw` and `options`,
      and a stored `fork`. Its `live` test, and its `joint` test with `partners`, have
      `happens_unchanged`, `happens_without`, `n`, `p` and `forks`.
    """

    run: StoredRun
    incident: Incident
    account: Account
    played_by: str | None  # Unknown for an imported run.
    norms: Norms
    names: dict[str, str]  # Of the agents, by id.
    stage: int = 1
    reference: str | None = None
    traced: int = 0
    screened: list[tuple[Candidate, Ending]] = field(default_factory=list)
    effects: dict[str, float | None] = field(default_factory=dict)  # On the quantity, by id.
    findings: list[Finding] = field(default_factory=list)
    last_actor: Candidate | None = None
    # Whether it still happens when the reference policy plays everyone.
    happens_by_design: bool | None = None
    estimate: Cost | None = None
    cost_usd: float | None = 0.0
    pause: Paused | None = None  # Why stage 3 was cut short.
    cautions: list[str] = field(default_factory=list)
    report: Path | None = None

    def __repr__(self) -> str:
        shown = f"run={self.run.name!r}, stage={self.stage}, headline={self.headline!r}"
        return f"Explanation({shown}, report={self.report!r})"

    @property
    def reason(self) -> str | None:
        return str(self.pause) if self.pause else None

    @property
    def status(self) -> str:
        return "paused" if self.reason else "finished"

    @property
    def causes(self) -> list[Finding]:
        return [f for f in self.findings if f.named and f.candidate.kind != "rule"]

    @property
    def background(self) -> list[Finding]:
        """The rules without which it does not happen. They set the scene, and decide nothing."""
        return [f for f in self.findings if f.named and f.candidate.kind == "rule"]

    def name_of(self, agent: str | None) -> str:
        return self.names.get(agent or "", agent or "")

    @cached_property
    def clock(self) -> Clock:
        return clock_of(self.run)

    def when(self, tick: int) -> str:
        return self.clock.label(self.clock.minute_of(tick))

    def basis_of(self, measure: str) -> str:
        """The stage that a measure rests on."""
        return _LIVE_BASIS.get(measure, "stage 3") if self.stage == 3 else "stage 2"

    def screening_text(self, candidate: Candidate, ending: Ending) -> str:
        incident, effect = self.incident, self.effects.get(candidate.id)
        moved = f"; {incident.quantity} {effect * (incident.averting or 1):+g}" if effect else ""
        if ending.tick is None:
            return f"averted{moved}"
        if ending.tick == incident.tick:
            return f"still happens{moved}"
        return f"happens {'later' if ending.tick > incident.tick else 'sooner'}{moved}"

    @property
    def tests(self) -> dict[tuple[str, ...], Verdict]:
        """Every test of stage 3, by the ids that were taken away, in the order of the findings."""
        found: dict[tuple[str, ...], Verdict] = {}
        for finding in self.findings:
            found |= {(finding.candidate.id,): finding.live} if finding.live else {}
            for partners, verdict in finding.joints.items():
                found[tuple(sorted((finding.candidate.id, *partners)))] = verdict
        return found

    @property
    def shown(self) -> list[tuple[list[Candidate], Verdict]]:
        """Each cause, single or joint, with its test. The leading one is first."""
        causes = {finding.candidate.id: finding.candidate for finding in self.causes}
        return [
            ([causes[id] for id in ids], verdict)
            for ids, verdict in self.tests.items()
            if verdict.significant and causes.keys() >= set(ids)
        ]

    @property
    def certainty(self) -> str:
        """How far the headline can be trusted."""
        if self.stage < 3:
            basis = "the records alone" if self.stage == 1 else "screening, in which nobody reacts"
            return f"Not tested: this rests on {basis}, so it gives leads and shows no cause."
        unfinished = " Stage 3 is unfinished, so this may change." * bool(self.pause)
        if shown := self.shown:
            which = "the cause" if len(shown) == 1 else "each cause"
            return (
                f"Shown in live forks: {which} named below raised the risk of the outcome by more "
                f"than chance explains.{unfinished}"
            )
        judged = [verdict for verdict in self.tests.values() if verdict.p is not None]
        if not judged:
            return f"Not tested: no live test was completed.{unfinished}"
        return (
            f"Undecided: no cause was shown in {counted(len(judged), 'live test')}. That clears "
            f"nobody, since a candidate may still add up to {max(points_of(v)[1] for v in judged)} "
            f"points of risk.{unfinished}"
        )

    @property
    def headline(self) -> str:
        """It names every cause."""
        if shown := [members for members, _ in self.shown]:
            first, *others = map(self._told, shown)
            also = f" Also {'a cause' if len(others) == 1 else 'causes'}: {'; '.join(others)}."
            lead = "Leading cause:"
            if not shown[0][0].narrow:
                lead = f"No single decision is named. {lead}"
                if len(shown[0]) > 1:
                    lead = "No single decision or agent is named. The cause is"
            return f"{lead} {first}.{also if others else ''}"
        if self.run.status == "imported":
            return "No cause is named: an imported log cannot be played again."
        if self.stage > 1 and not self.findings:
            return "No decision, shock or rule could be traced to it."
        if self.stage == 3 and not self.reason:
            return "No decision, agent or shock made a difference that could be told from chance."
        return "No cause is named: only a finished stage 3 can tell a difference from chance."

    @property
    def readings(self) -> list[str]:
        """With the headline go the causes' tests, the last actor, the rules and the design."""
        rules = [
            f"Background condition: {rule.candidate.what}. With {rule.candidate.instead}, it "
            f"happens in {rule.live.counts[1]} of {rule.live.counts[2]} forks."
            for rule in self.background
            if rule.live
        ]
        tests = [
            f"Without {' and '.join(c.id for c in members)} (instead: "
            f"{'; '.join(dict.fromkeys(c.instead for c in members))}), {_evidence(verdict)}"
            for members, verdict in self.shown
        ]
        return list(
            filter(None, [*tests, self._last_actor_reading(), *rules, self._design_reading()])
        )

    def _told(self, members: Sequence[Candidate]) -> str:
        if len(members) == 1 or members[0].narrow:
            return " together with ".join(map(self._mention, members))
        *some, last = (self.name_of(member.agent) for member in members)
        return f"the conduct of {', '.join(some)} and {last} together"

    def _mention(self, candidate: Candidate) -> str:
        since = "" if candidate.narrow else "from "
        return f"{candidate.what} [{candidate.id}, {since}{self.when(candidate.tick)}]"

    def _last_actor_reading(self) -> str | None:
        last = self.last_actor
        if last is None:
            return None
        found = next((f for f in self.findings if f.candidate.id == last.id), None)
        verdict = found.conclusion if found else "did not make the shortlist"
        return f"The last to act: {self._mention(last)}. Finding: {verdict}."

    def _design_reading(self) -> str | None:
        if self.happens_by_design is None:
            return None
        if self.happens_by_design:
            return (
                f"It also happens when {self.reference} plays everyone, so look to the rules and "
                "the shocks before any agent."
            )
        return f"It does not happen when {self.reference} plays everyone (one replay)."

    def summary(self) -> dict[str, Any]:
        incident = self.incident
        return {
            "run": self.run.name,
            "status": self.status,
            "reason": self.reason,
            "stage": self.stage,
            "played_by": self.played_by,
            "headline": self.headline,
            "outcome": {
                "description": incident.description,
                "event": incident.event["id"] if incident.event else None,
                "expression": incident.condition,
                "tick": incident.tick,
                "deadline": incident.deadline,
            },
            "account": asdict(self.account),
            "reference": self.reference,
            "traced": self.traced,
            "screened": [
                _described(c) | {"happens_at": e.tick, "effect": self.effects[c.id]}
                for c, e in self.screened
            ],
            "causes": {f.candidate.id: _finding_json(f) for f in self.causes},
            "background": {f.candidate.id: _finding_json(f) for f in self.background},
            "shortlist": [_finding_json(finding) for finding in self.findings],
            "last_actor": _described(self.last_actor) if self.last_actor else None,
            "happens_by_design": self.happens_by_design,
            "estimate": asdict(self.estimate) if self.estimate else None,
            "cost_usd": self.cost_usd,
            "cautions": self.cautions,
            "report": str(self.report) if self.report else None,
        }


def _evidence(verdict: Verdict) -> str:
    (unchanged, changed, draws), (low, high) = verdict.counts, points_of(verdict)
    return (
        f"the outcome happens in {changed} of {draws} forks, against {unchanged} of {draws} "
        f"unchanged (adjusted p = {verdict.p:.2g}; it adds {low} to {high} points of risk, with "
        "95% confidence)."
    )


def _described(candidate: Candidate) -> dict[str, Any]:
    names = ("id", "kind", "agent", "tick", "what", "instead")
    decision = candidate.step.id if candidate.step else None
    return {name: getattr(candidate, name) for name in names} | {
        "connection": candidate.link,
        "decision": decision,
    }


def _finding_json(finding: Finding) -> dict[str, Any]:
    def tested(verdict: Verdict | None) -> dict[str, Any] | None:
        if verdict is None:
            return None
        counts = dict(
            zip(("happens_unchanged", "happens_without", "n"), verdict.counts, strict=True)
        )
        forks = [ending.fork for ending in (*verdict.unchanged, *verdict.changed) if ending.fork]
        return counts | {"p": verdict.p, "forks": forks}

    return (
        _described(finding.candidate)
        | {"named": finding.named, "verdict": finding.status}
        | finding.measures.summary()
        | {"happens_at": finding.screened.tick}
        | {
            "live": tested(finding.live),
            "joint": tested(finding.joint),
            "partners": list(finding.partners),
        }
        | {"fork": finding.fork}
        | asdict(finding.viewpoint)
    )
