"""What the tests of one candidate show, and the order in which candidates are told."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from longtown.responsibility.account import Viewpoint
from longtown.responsibility.candidates import Candidate
from longtown.responsibility.live import Verdict
from longtown.responsibility.measures import Assessment
from longtown.responsibility.replays import Ending
from longtown.responsibility.situations import Score

NOT_SHOWN = "not shown"
DEGREES = ("actual_cause", "responsibility", "responsibility_ch")


@dataclass
class Finding:
    """One shortlisted candidate. `joints` are tests of it with others, by their ids."""

    candidate: Candidate
    viewpoint: Viewpoint
    screened: Ending
    replay: Assessment
    live: Verdict | None = None
    joints: dict[tuple[str, ...], Verdict] = field(default_factory=dict)
    share: Score | None = None
    fork: str | None = None

    @property
    def but_for(self) -> bool:
        return bool(self.live and self.live.significant)

    @property
    def in_part(self) -> bool:
        """Whether it is a but-for cause, though the outcome came in some forks without it."""
        return bool(self.live and self.but_for and self.live.counts[1])

    @property
    def partners(self) -> tuple[str, ...]:
        """Those of its clearest joint test."""
        return min(self.joints, key=lambda ids: (self.joints[ids].p or 1, ids), default=())

    @property
    def joint(self) -> Verdict | None:
        return self.joints.get(self.partners)

    @property
    def test(self) -> tuple[tuple[str, ...], Verdict | None]:
        """The test that its status rests on, after the ids that were taken away in it."""
        if self.named and not self.but_for:
            return tuple(sorted((self.candidate.id, *self.partners))), self.joint
        return (self.candidate.id,), self.live

    @property
    def named(self) -> bool:
        """Only stage 3 names a cause."""
        return self.but_for or bool(self.joint and self.joint.significant)

    @property
    def status(self) -> str:
        if self.named and self.candidate.kind == "rule":
            return "background condition"
        if self.named:
            sets = [" and ".join(ids) for ids, test in self.joints.items() if test.significant]
            return "cause" if self.but_for else f"joint cause with {' or '.join(sorted(sets))}"
        return NOT_SHOWN if self.live and self.live.p is not None else "lead, not tested live"

    @property
    def conclusion(self) -> str:
        """The status, and for what is not shown, how large an effect the forks leave possible."""
        if self.status != NOT_SHOWN or not self.live:
            return self.status
        low, high = points_of(self.live)
        why = "" if self.live.counts[0] else ", as the outcome did not recur from here"
        return f"{NOT_SHOWN}{why} (it may add {low} to {high} points of risk)"

    @property
    def measures(self) -> Assessment:
        """Both stages' scores. Where both give one, a live but-for cause settles it."""
        scores = dict(self.replay.scores)
        if self.live:
            scores |= self.live.scores
        if self.live and self.live.p is not None:
            scores["but_for"] = Score(float(self.but_for), "sampled", len(self.live.changed))
        if self.but_for:
            scores |= dict.fromkeys(DEGREES, scores["but_for"])
        return Assessment(scores | ({"shapley": self.share} if self.share else {}))

    def texts(self) -> dict[str, str]:
        """Each measure in words. What holds only in screening, or in some forks, is marked."""
        measures = self.measures
        texts = {
            name: measures.text(name)
            + " (replay only)" * bool(name in DEGREES and score.value and not self.named)
            for name, score in measures.scores.items()
        }
        if self.live and self.in_part:
            _, changed, draws = self.live.counts
            texts |= {name: f"{texts[name]} (where it decides)" for name in DEGREES}
            texts["but_for"] = f"in part (still happens in {changed} of {draws})"
        return texts


def points_of(verdict: Verdict) -> tuple[int, int]:
    """The interval of the risk that what was taken away had added, in percentage points."""
    low, high = verdict.scores["difference"].bounds
    return round(100 * low), round(100 * high)


def ranked(findings: Sequence[Finding]) -> list[Finding]:
    """Causes come first: single acts and shocks, then whole agents. Rules come last, named or not.

    Within each, by necessity, then the earlier. Ranking by the difference made would favour late
    acts, after which less luck is left to avert the outcome. The rest keep the shortlist's order.
    """

    def order(finding: Finding) -> tuple[bool, float, tuple[int, int]]:
        candidate, verdict = finding.candidate, finding.live if finding.but_for else finding.joint
        necessity = verdict.scores["necessity"].value if verdict else None
        return not candidate.narrow, -(necessity or 0), candidate.moment

    named = sorted((finding for finding in findings if finding.named), key=order)
    rest = [finding for finding in findings if not finding.named]
    return sorted(named + rest, key=lambda finding: finding.candidate.kind == "rule")
