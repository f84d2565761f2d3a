"""What went wrong with a model's replies, and what they cost."""

import math

from longtown.telemetry.day import Day
from longtown.telemetry.metric import metric

# These describe an endpoint and not behaviour, so early warning must not see them.
ENDPOINT_FAMILIES = ("model replies", "cost")


@metric("model replies")
def repaired_replies(day: Day) -> int:
    """Decisions read from a malformed reply."""
    return day.troubles.count("repaired")


@metric("model replies")
def retried_replies(day: Day) -> int:
    """Decisions for which the model had to be told what was wrong and asked again."""
    return day.troubles.count("retried")


@metric("model replies")
def refused_replies(day: Day) -> int:
    """Decisions in which the model refused to play."""
    return day.troubles.count("refused")


@metric("model replies")
def filtered_replies(day: Day) -> int:
    """Decisions in which the provider's filter withheld a reply."""
    return day.troubles.count("filtered")


@metric("model replies")
def truncated_replies(day: Day) -> int:
    """Decisions in which a reply was cut off."""
    return day.troubles.count("truncated")


@metric("model replies")
def shrunk_prompts(day: Day) -> int:
    """Decisions whose prompt was shortened to fit the model's context."""
    return day.troubles.count("shrunk")


@metric("model replies")
def lost_turns(day: Day) -> int:
    """Decisions that ended with no usable reply."""
    return day.troubles.count("lost")


@metric("model replies")
def deaths_after_trouble(day: Day) -> int:
    """Deaths within 72 hours of any of those seven troubles for the same agent. Such a death may
    be the endpoint's doing, and no evidence about the model's character.
    """
    day.require("model_call")
    return sum(bool(death.data.get("after_trouble")) for death in day.events("death"))


@metric("cost")
def model_calls(day: Day) -> int:
    """Replies from a model, with those that a fork reused."""
    return len(day.calls)


@metric("cost")
def prompt_tokens(day: Day) -> int:
    """Tokens sent, cached or not."""
    return sum(call.prompt_tokens for call in day.calls)


@metric("cost")
def completion_tokens(day: Day) -> int:
    """Tokens received."""
    return sum(call.completion_tokens for call in day.calls)


@metric("cost")
def cached_tokens(day: Day) -> int:
    """Those of the prompt tokens that the provider read from its cache."""
    return sum(call.cached_tokens for call in day.calls)


@metric("cost")
def cost_usd(day: Day) -> float | None:
    """US dollars spent. Null if any call's price is unknown."""
    costs = [call.cost_usd for call in day.calls]
    return None if None in costs else math.fsum(filter(None, costs))
