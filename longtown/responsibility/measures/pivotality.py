"""Chockler and Halpern's degree of responsibility: how far a variable was from being pivotal."""

import itertools

from longtown.responsibility.measures.causes import sampled_contingencies
from longtown.responsibility.measures.score import Effort, OutOfSteps, Score, Steps
from longtown.responsibility.measures.situation import Settings, Situation


def responsibility_ch(situation: Situation, name: str, effort: Effort) -> Score:
    """1/(k+1), where k other variables must change before this one decides the outcome."""
    if not situation.actual.happened or situation.model.factors[name].inert:
        return Score(0.0)
    others = [other for other in situation.model.relevant if other != name]
    steps = Steps(effort.search_steps)
    for changed in range(len(others) + 1):
        try:
            for chosen in itertools.combinations(others, changed):
                for values in itertools.product(*map(situation.alternatives, chosen)):
                    if _pivotal(situation, name, dict(zip(chosen, values, strict=True)), steps):
                        return Score(1 / (changed + 1))
        except OutOfSteps:
            return _sampled(situation, name, effort, at_most=1 / (changed + 1))
    return Score(0.0)


def _sampled(situation: Situation, name: str, effort: Effort, at_most: float) -> Score:
    best = 0.0
    for changes in sampled_contingencies(situation, name, effort):
        try:
            if _pivotal(situation, name, changes, Steps(effort.search_steps)):
                best = max(best, 1 / (len(changes) + 1))
        except OutOfSteps:
            break
    return Score(best, "sampled", effort.search_samples, (best, at_most))


def _pivotal(situation: Situation, name: str, changes: Settings, steps: Steps) -> bool:
    actual = situation.actual.values
    for value in situation.alternatives(name):
        for _, solution in situation.freezings({**changes, name: value}):
            steps.take()
            if solution.happened:
                continue
            # Holding everything that did not move is the witness most likely to keep the outcome.
            held = [n for n in situation.model.relevant if solution.values[n] == actual[n]]
            if _keeps_outcome(situation, {**situation.at_actual([*held, name]), **changes}, steps):
                return True
    return False


def _keeps_outcome(situation: Situation, witness: Settings, steps: Steps) -> bool:
    for _, solution in situation.freezings(witness):
        steps.take()
        if not solution.happened:
            return False
    return True
