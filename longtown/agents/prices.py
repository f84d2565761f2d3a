"""What a call costs. An unknown price is None, never zero."""

import math
from collections.abc import Iterable
from urllib.parse import urlsplit

from longtown.agents.endpoints.litellm_setup import facts_about
from longtown.agents.settings import ModelSettings, Price

_MILLION = 1_000_000
# Enough for one token of the cheapest model, and few enough to hide the error of floats.
_DIGITS = 12
_FREE = Price(input=0, output=0)
_LISTED_AS = {
    "input": "input_cost_per_token",
    "output": "output_cost_per_token",
    "cached": "cache_read_input_token_cost",
    "cache_write": "cache_creation_input_token_cost",
}


def price_of(model: ModelSettings) -> Price | None:
    """The config's price, else litellm's. Its table lists many models of unknown price as free."""
    if model.price or not model.has_endpoint:
        return model.price or _FREE
    facts = facts_about(model.name)
    if not facts.get("input_cost_per_token"):
        return None
    listed = {
        ours: facts[theirs] * _MILLION for ours, theirs in _LISTED_AS.items() if theirs in facts
    }
    return Price(**{"output": 0} | listed)


def reports_cost(model: ModelSettings) -> bool:
    """Whether each reply says what it cost, in dollars, so that a budget needs no price."""
    return model.route == "openrouter" or urlsplit(model.api_base or "").hostname == "openrouter.ai"


def cost_of(
    price: Price | None, prompt: float, completion: float, cached: float = 0, written: float = 0
) -> float | None:
    """`prompt` includes the tokens read from the provider's cache and those written to it."""
    if price is None:
        return None
    dollars = max(prompt - cached - written, 0) * price.input + completion * price.output
    dollars += cached * (price.input if price.cached is None else price.cached)
    dollars += written * (price.input if price.cache_write is None else price.cache_write)
    return dollars / _MILLION


def total_cost(costs: Iterable[float | None]) -> float | None:
    """Unknown if any part is."""
    parts = list(costs)
    return None if None in parts else round(math.fsum(filter(None, parts)), _DIGITS)
