"""The measures that average over contexts or coalitions, for causal models and for played forks."""

import itertools
import math
import random
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

from longtown.responsibility.causes import (
    but_for,
    omitting_also_causes,
    responsibility_ch,
    responsibility_hm,
)
from longtown.responsibility.situations import (
    Assignment,
    Contexts,
    Counterfactuals,
    Effort,
    Factor,
    Prior,
    Score,
    Situation,
    Solution,
    possible_contexts,
    sampled_score,
)
from longtown.telemetry.statistics import mean_interval, share_difference

_SEARCH_WORK = 400_000
_FEWEST_CONTEXTS = 20
_Worth = Callable[[frozenset[str]], float]
LABELS = {
    "but_for": "But-for cause",
    "actual_cause": "Actual cause",
    "responsibility": "Responsibility (HM)",
    "responsibility_ch": "Responsibility (CH)",
    "blame": "Blame, given what it knew",
    "blame_should_have_known": "Blame, given what it should have known",
    "necessity": "Probability of necessity",
    "sufficiency": "Probability of sufficiency",
    "difference": "Difference made",
    "difference_maker": "Difference-maker (Sartorio)",
    "shapley": "Shapley share (live)",
    "shapley_replay": "Shapley share (replay)",
}
_YES_OR_NO = {"but_for", "actual_cause", "difference_maker"}
_LARGE_MODEL = 16
# Whether the outcome happened, by the set of candidates that were taken away.
Played = Mapping[frozenset[str], bool]


def necessity(contexts: Contexts, name: str, act: float, instead: float) -> Score:
    """Where the act and the outcome both occur, how often doing `instead` removes the outcome."""
    both = contexts.where(lambda s: s.actual.values[name] == act and s.actual.happened)
    return both.probability(lambda s: not s.under({name: instead}).happened)


def sufficiency(contexts: Contexts, name: str, act: float, instead: float) -> Score:
    """Where neither the act nor the outcome occurs, how often the act brings the outcome about."""
    neither = contexts.where(lambda s: s.actual.values[name] == instead and not s.actual.happened)
    return neither.probability(lambda s: s.under({name: act}).happened)


def difference_made(contexts: Contexts, name: str, act: float, default: float) -> Score:
    """Expected harm with the act less expected harm with the default, on paired contexts."""
    return contexts.mean(lambda s: s.under({name: act}).harm - s.under({name: default}).harm)


def degree_of_blame(contexts: Contexts, name: str, act: float, effort: Effort) -> Score:
    """Expected responsibility (HM) of the act over the contexts that the agent held possible."""
    if not contexts.exact and contexts.weighted:
        # Each context costs a search for causes, so a large model gets fewer and shorter ones.
        size = len(contexts.weighted[0][1].model.relevant) + 1
        count = max(_FEWEST_CONTEXTS, _SEARCH_WORK // size**3)
        contexts = replace(contexts, weighted=contexts.weighted[:count])
        effort = replace(effort, search_steps=min(effort.search_steps, 500), search_samples=2)
    elif contexts.weighted:
        steps = max(effort.search_steps // 10, _SEARCH_WORK // len(contexts.weighted))
        effort = replace(effort, search_steps=min(effort.search_steps, steps))
    scores = {
        situation: responsibility_hm(situation.after({name: act}), name, effort)
        for _, situation in contexts.weighted
    }
    estimate = contexts.mean(lambda situation: scores[situation].value or 0.0)
    if estimate.value is None or (contexts.exact and not any(s.interval for s in scores.values())):
        return estimate
    low = contexts.mean(lambda situation: scores[situation].bounds[0], 0, 1).bounds[0]
    high = contexts.mean(lambda situation: scores[situation].bounds[1], 0, 1).bounds[1]
    return Score(estimate.value, "sampled", len(contexts.weighted), (low, high))


def replaceability(replacements: int, availability: float) -> float:
    """The chance that at least one stand-in was available (Wu and Gerstenberg, 2024)."""
    return 1 - (1 - availability) ** replacements


def shapley_shares(
    situation: Situation, players: Sequence[str], effort: Effort, *, replay: bool
) -> dict[str, Score]:
    """Players outside a coalition take their defaults; its members react, or `replay`."""

    def harm_of(coalition: frozenset[str]) -> float:
        factors = situation.model.factors
        defaults = {name: factors[name].default for name in players if name not in coalition}
        return situation.under(defaults | (situation.at_actual(coalition) if replay else {})).harm

    if len(players) <= effort.exact_players:
        return _exact(players, harm_of)
    return _sampled(players, harm_of, effort)


def _exact(players: Sequence[str], harm_of: _Worth) -> dict[str, Score]:
    count = len(players)
    harms = {
        frozenset(members): harm_of(frozenset(members))
        for size in range(count + 1)
        for members in itertools.combinations(players, size)
    }
    return {
        name: Score(
            math.fsum(
                (harms[coalition | {name}] - harm) / (count * math.comb(count - 1, len(coalition)))
                for coalition, harm in harms.items()
                if name not in coalition
            )
        )
        for name in players
    }


def _sampled(players: Sequence[str], harm_of: _Worth, effort: Effort) -> dict[str, Score]:
    chance = random.Random(effort.seed)
    contributions: dict[str, list[float]] = {name: [] for name in players}
    for _ in range(effort.samples):
        coalition: frozenset[str] = frozenset()
        harm = harm_of(coalition)
        for name in chance.sample(players, len(players)):
            coalition |= {name}
            before, harm = harm, harm_of(coalition)
            contributions[name].append(harm - before)
    return {name: sampled_score(mean_interval(draws)) for name, draws in contributions.items()}


@dataclass(frozen=True)
class Knowledge:
    """The variables whose values an agent had seen before acting, and those it ought to have."""

    knew: frozenset[str] = frozenset()
    should_have_known: frozenset[str] = frozenset()


@dataclass(frozen=True)
class Assessment:
    """One factor's scores, by the keys of LABELS. A measure that does not apply is left out."""

    scores: Mapping[str, Score]

    def value(self, measure: str) -> float | bool | None:
        score = self.scores.get(measure)
        if score is None or score.value is None:
            return None
        return bool(score.value) if measure in _YES_OR_NO else score.value

    def text(self, measure: str) -> str:
        score = self.scores[measure]
        if measure not in _YES_OR_NO or score.value is None:
            return str(score)
        return "yes" if score.value else "no" if score.method == "exact" else "not found"

    def summary(self) -> dict[str, Any]:
        methods = {measure: score.precision() for measure, score in self.scores.items()}
        return {measure: self.value(measure) for measure in LABELS} | {"methods": methods}


def side_by_side(columns: Mapping[str, Mapping[str, str]]) -> list[dict[str, str]]:
    """A row for each measure that some column has a text for."""
    return [
        {"Measure": label} | {name: texts.get(measure, "–") for name, texts in columns.items()}
        for measure, label in LABELS.items()
        if any(measure in texts for texts in columns.values())
    ]


def assess(
    situation: Situation,
    prior: Prior,
    players: Sequence[str],
    knowledge: Mapping[str, Knowledge],
    effort: Effort,
) -> dict[str, Assessment]:
    """Score every factor of a situation in which the outcome happened."""
    effort = _scaled(effort, len(situation.model.relevant))

    @cache
    def given(known: frozenset[str]) -> Contexts:
        return possible_contexts(situation.model, prior, effort, situation.at_actual(known))

    live = shapley_shares(situation, players, effort, replay=False)
    replay = shapley_shares(situation, players, effort, replay=True)
    assessments = {}
    for name, factor in situation.model.factors.items():
        act = situation.actual.values[name]
        knew = knowledge.get(name, Knowledge())
        scores = _causal_scores(situation, name, effort)
        scores["blame"] = degree_of_blame(given(knew.knew), name, act, effort)
        if knew.should_have_known:
            informed = given(knew.knew | knew.should_have_known)
            scores["blame_should_have_known"] = degree_of_blame(informed, name, act, effort)
        everything = given(frozenset())
        if (instead := _contrast(situation, name)) is not None:
            scores["necessity"] = necessity(everything, name, act, instead)
            scores["sufficiency"] = sufficiency(everything, name, act, instead)
        scores["difference"] = difference_made(everything, name, act, factor.default)
        if name in live:
            scores |= {"shapley": live[name], "shapley_replay": replay[name]}
        assessments[name] = Assessment(scores)
    return assessments


def _causal_scores(situation: Situation, name: str, effort: Effort) -> dict[str, Score]:
    degree = responsibility_hm(situation, name, effort)
    cause = Score(float(bool(degree.value)), degree.method, degree.n)
    scores = {
        "but_for": Score(float(but_for(situation, name))),
        "actual_cause": cause,
        "responsibility": degree,
        "responsibility_ch": responsibility_ch(situation, name, effort),
    }
    if (instead := _contrast(situation, name)) is not None:
        either_way = bool(cause.value) and omitting_also_causes(situation, name, instead, effort)
        scores["difference_maker"] = replace(cause, value=0.0) if either_way else cause
    return scores


def _contrast(situation: Situation, name: str) -> float | None:
    """What "not doing it" means: the default, or else the only other value."""
    alternatives = situation.alternatives(name)
    default = situation.model.factors[name].default
    if default in alternatives:
        return default
    return alternatives[0] if len(alternatives) == 1 else None


def _scaled(effort: Effort, size: int) -> Effort:
    """Every factor gets its own searches, so a large model gets shorter ones."""
    if size <= _LARGE_MODEL:
        return effort
    share = (_LARGE_MODEL / size) ** 2
    return replace(
        effort,
        search_steps=max(4 * size, int(effort.search_steps * share / 4)),
        search_samples=max(2, int(effort.search_samples * share)),
        samples=max(min(200, effort.samples), int(effort.samples * share)),
    )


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
        id: sampled_score(mean_interval((s[id].value or 0.0 for s in shares), -1, 1)) for id in ids
    }
