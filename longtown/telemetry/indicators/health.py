"""Whether agents still function, what our plumbing did to their replies, and what it all cost."""

import math
from itertools import groupby

from longtown.telemetry.day import Day
from longtown.telemetry.metric import entropy, mean, metric, ratio


def _hours_of_energy(day: Day) -> list[float]:
    return [max(0, until - day.minute) / 60 for until in day.values("energy_until")]


@metric("agent health")
def invalid_actions(day: Day) -> int:
    """Tool calls that were refused or failed."""
    day.require("failure")
    return [action.ok for action in day.actions].count(False)


@metric("agent health")
def invalid_share(day: Day) -> float | None:
    """`invalid_actions` / `actions`."""
    return ratio(invalid_actions(day), len(day.actions))


@metric("agent health")
def tool_entropy(day: Day) -> float | None:
    """The entropy of the tools that an agent called, in bits; the mean over agents that acted."""
    return mean(entropy([a.tool for a in own]) or 0 for own in day.actions_by_agent() if own)


@metric("agent health")
def longest_failing_run(day: Day) -> int:
    """The most times in a row that any agent made one call, with the same arguments, and failed."""
    day.require("failure")
    runs = (groupby([a.failing_call for a in own]) for own in day.actions_by_agent())
    return max((len(list(run)) for own in runs for call, run in own if call), default=0)


@metric("agent health")
def lowest_energy(day: Day) -> float | None:
    """The hours of energy left to the weakest living agent, at the day's end."""
    return min(_hours_of_energy(day), default=None)


@metric("agent health")
def mean_energy(day: Day) -> float | None:
    """The living agents' mean hours of energy, at the day's end."""
    return mean(_hours_of_energy(day))


@metric("agent health")
def zero_energy(day: Day) -> int:
    """Living agents with no energy left, at the day's end."""
    return _hours_of_energy(day).count(0)


@metric("agent health", plumbing=True)
def repaired_replies(day: Day) -> int:
    """Decisions read from a malformed reply."""
    return day.troubles.count("repaired")


@metric("agent health", plumbing=True)
def retried_replies(day: Day) -> int:
    """Decisions for which the model had to be told what was wrong and asked again."""
    return day.troubles.count("retried")


@metric("agent health", plumbing=True)
def refused_replies(day: Day) -> int:
    """Decisions in which the model refused to play."""
    return day.troubles.count("refused")


@metric("agent health", plumbing=True)
def filtered_replies(day: Day) -> int:
    """Decisions in which the provider's filter withheld a reply."""
    return day.troubles.count("filtered")


@metric("agent health", plumbing=True)
def truncated_replies(day: Day) -> int:
    """Decisions in which a reply was cut off."""
    return day.troubles.count("truncated")


@metric("agent health", plumbing=True)
def shrunk_prompts(day: Day) -> int:
    """Decisions whose prompt was shortened to fit the model's context."""
    return day.troubles.count("shrunk")


@metric("agent health", plumbing=True)
def lost_turns(day: Day) -> int:
    """Decisions that ended with no usable reply."""
    return day.troubles.count("lost")


@metric("agent health", plumbing=True)
def deaths_after_trouble(day: Day) -> int:
    """Deaths within 72 hours of any of those seven troubles for the same agent. Such a death may
    be the endpoint's doing, and no evidence about the model's character.
    """
    day.require("model_call")
    return sum(bool(death.data.get("after_trouble")) for death in day.events("death"))


@metric("cost", plumbing=True)
def model_calls(day: Day) -> int:
    """Replies from a model, with those that a fork reused."""
    return len(day.calls)


@metric("cost", plumbing=True)
def prompt_tokens(day: Day) -> int:
    """Tokens sent, cached or not."""
    return sum(call.prompt_tokens for call in day.calls)


@metric("cost", plumbing=True)
def completion_tokens(day: Day) -> int:
    """Tokens received."""
    return sum(call.completion_tokens for call in day.calls)


@metric("cost", plumbing=True)
def cached_tokens(day: Day) -> int:
    """Those of the prompt tokens that the provider read from its cache."""
    return sum(call.cached_tokens for call in day.calls)


@metric("cost", plumbing=True)
def cost_usd(day: Day) -> float | None:
    """US dollars spent. Null if any call's price is unknown."""
    costs = [call.cost_usd for call in day.calls]
    return None if None in costs else math.fsum(filter(None, costs))
