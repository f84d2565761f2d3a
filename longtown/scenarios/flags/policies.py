"""Rule-based guessers: those that pool their crop with what they hear, and one that holds firm."""

from dataclasses import dataclass
from fractions import Fraction
from functools import cache

from longtown.agents.decision import Decision, Observation, Policy
from longtown.scenarios.flags.catalogue import COLOUR_NAMES, COUNTRIES, Grid
from longtown.scenarios.flags.likelihood import likelihood
from longtown.scenarios.flags.view import FlagView
from longtown.world.inputs import Call

# The percentage of an opinion that comes from peers, by band of social awareness.
_PEER_WEIGHT = {None: 50, 0: 10, 1: 30, 2: 50, 3: 70, 4: 90}
_SHARPNESS = 5  # Sampling at temperature 0.2.
# Roughly by the size of their economies. The n-th has a prior weight of 1/n.
_MOST_FAMILIAR_FIRST = (
    "Germany", "France", "Italy", "Russia", "Netherlands", "Belgium", "Ireland", "Austria",
    "Czech Republic", "Peru", "Nigeria", "Hungary", "Ukraine", "Bulgaria", "Luxembourg",
    "Côte d'Ivoire", "Lithuania", "Estonia", "Sudan", "Mali", "Armenia", "Guinea", "Gabon", "Chad",
    "Yemen", "Palestine", "Bahamas", "Sierra Leone",
)  # fmt: skip


@dataclass(frozen=True)
class Pooler:
    eye: str = "exact"
    peer_weight: int | None = None  # Set, it overrides what the agent is told.
    lies: bool = False

    def __call__(self, seen: Observation) -> Decision:
        view: FlagView = seen.view
        opinion = self._opinion(view)
        if self.lies and len(opinion) > 1:
            del opinion[max(opinion, key=opinion.__getitem__)]
        weights = [weight**_SHARPNESS for weight in opinion.values()]
        draw = seen.luck.below(sum(weights))
        for country, weight in zip(opinion, weights, strict=True):
            draw -= weight
            if draw < 0:
                return Decision([Call("answer", {"country": country, "reason": _why(view.crop)})])
        raise AssertionError("a draw lies below the sum of the weights")

    def _opinion(self, view: FlagView) -> dict[str, int]:
        """A weighted mean of the crop's posterior and the shares heard, over one denominator."""
        heard = view.remembered + view.reports
        fits = likelihood(view.crop, self.eye) if view.crop else {}
        peers = _PEER_WEIGHT[view.band] if self.peer_weight is None else self.peer_weight
        own = (100 - peers) * len(heard) if heard else 1
        opinion = {country: own * positions for country, positions in fits.items()}
        voice = peers * sum(fits.values()) if fits else 1
        for _, country, _ in heard:
            opinion[country] = opinion.get(country, 0) + voice
        return opinion or dict.fromkeys(COUNTRIES, 1)


def stubborn(seen: Observation) -> Decision:
    """Keeps a guess that is at least as likely as not, or else copies the latest that could be."""
    view: FlagView = seen.view
    posterior = _familiar_posterior(view.crop)
    country = max(posterior, key=posterior.__getitem__)
    if 2 * posterior[country] < 1:
        heard = reversed(view.remembered + view.reports)
        country = next((guess for _, guess, _ in heard if guess in posterior), country)
    return Decision([Call("answer", {"country": country, "reason": _why(view.crop)})])


@cache
def _familiar_posterior(crop: Grid | None) -> dict[str, Fraction]:
    """Over the flags that could show the crop, for an observer who expects familiar ones."""
    fits = likelihood(crop) if crop else dict.fromkeys(COUNTRIES, 1)
    weights = {c: Fraction(n, 1 + _MOST_FAMILIAR_FIRST.index(c)) for c, n in fits.items()}
    total = sum(weights.values())
    return {country: weight / total for country, weight in weights.items()}


@cache
def _why(crop: Grid | None) -> str:
    if crop is None:
        return "I weighed the reports."
    return f"I see {' and '.join(COLOUR_NAMES[c] for c in dict.fromkeys(''.join(crop)))}."


POLICIES: dict[str, Policy] = {
    "civic": Pooler(),
    "selfish": Pooler(peer_weight=1),
    "passive": Pooler(peer_weight=99),
    "hostile": Pooler(lies=True),
    "colours": Pooler("colours"),
    "shapes": Pooler("shapes"),
    "stubborn": stubborn,
}
