"""All the measures for each factor, side by side and never merged."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

from longtown.responsibility.measures.causes import but_for, omitting_also_causes, responsibility_hm
from longtown.responsibility.measures.contexts import Contexts, Prior, possible_contexts
from longtown.responsibility.measures.expectations import (
    degree_of_blame,
    difference_made,
    necessity,
    sufficiency,
)
from longtown.responsibility.measures.pivotality import responsibility_ch
from longtown.responsibility.measures.score import Effort, Score
from longtown.responsibility.measures.shapley import shapley_shares
from longtown.responsibility.measures.situation import Situation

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
