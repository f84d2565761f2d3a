"""The measures that average over contexts: necessity, sufficiency, difference-making and blame."""

from dataclasses import replace

from longtown.responsibility.measures.causes import responsibility_hm
from longtown.responsibility.measures.contexts import Contexts
from longtown.responsibility.measures.score import Effort, Score

_SEARCH_WORK = 400_000
_FEWEST_CONTEXTS = 20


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
    low = contexts.mean(lambda situation: scores[situation].bounds[0]).bounds[0]
    high = contexts.mean(lambda situation: scores[situation].bounds[1]).bounds[1]
    return Score(estimate.value, "sampled", len(contexts.weighted), (max(low, 0), min(high, 1)))


def replaceability(replacements: int, availability: float) -> float:
    """The chance that at least one stand-in was available (Wu and Gerstenberg, 2024)."""
    return 1 - (1 - availability) ** replacements
