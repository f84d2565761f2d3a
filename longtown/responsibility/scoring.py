"""Played counterfactuals as causal models, so that the same measures apply to a run."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from longtown.responsibility.measures import (
    Assessment,
    Knowledge,
    assess,
    difference_made,
    necessity,
    shapley_shares,
    sufficiency,
)
from longtown.responsibility.situations import (
    Assignment,
    Contexts,
    Counterfactuals,
    Effort,
    Factor,
    Score,
    Situation,
    Solution,
    sampled_score,
)
from longtown.telemetry.statistics import bounded_mean, share_difference

# Whether the outcome happened, by the set of candidates that were taken away.
Played = Mapping[frozenset[str], bool]


class _Table:
    """Each candidate is 1 as it really was, and 0 when taken away."""

    def __init__(self, ids: Sequence[str], played: Played) -> None:
        self.factors = dict.fromkeys(ids, Factor())
        self._played = played

    def solve(self, settings: Assignment) -> Solution:
        happened = self._played[frozenset(id for id in self.factors if not settings[id])]
        return Solution(settings, happened, float(happened))


def situation_from(ids: Sequence[str], played: Played) -> Situation:
    return Counterfactuals(_Table(ids, played)).situation(dict.fromkeys(ids, 1))


def assess_screening(
    ids: Sequence[str], played: Played, knowledge: Mapping[str, Knowledge]
) -> dict[str, Assessment]:
    """What an agent had not perceived, it is taken to have thought as likely as not."""
    coins = {id: {0.0: 0.5, 1.0: 0.5} for id in ids}
    return assess(situation_from(ids, played), coins, ids, knowledge, Effort())


def assess_forks(unchanged: Sequence[bool], changed: Sequence[bool]) -> dict[str, Score]:
    """Each draw is one context, in which the outcome is known with the act and without it."""
    acted = [
        situation_from(["act"], {frozenset(): with_it, frozenset({"act"}): without})
        for with_it, without in zip(unchanged, changed, strict=True)
    ]
    draws = Contexts(tuple((1.0, situation) for situation in acted), exact=False)
    refrained = Contexts(tuple((1.0, s.after({"act": 0})) for s in acted), exact=False)
    # A standard error is 0 when all of a few draws agree; Newcombe's interval is not.
    gap = sampled_score(share_difference(sum(unchanged), len(acted), sum(changed), len(acted)))
    return {
        "necessity": necessity(draws, "act", 1, 0),
        "sufficiency": sufficiency(refrained, "act", 1, 0),
        "difference": replace(difference_made(draws, "act", 1, 0), interval=gap.interval),
    }


def live_shares(ids: Sequence[str], draws: Sequence[Played]) -> dict[str, Score]:
    """Exact Shapley shares within each draw, averaged over the draws."""
    shares = [shapley_shares(situation_from(ids, d), ids, Effort(), replay=False) for d in draws]
    return {
        id: sampled_score(bounded_mean((s[id].value or 0.0 for s in shares), -1, 1)) for id in ids
    }
