"""The metrics that every scenario has."""

import math

from longtown.telemetry.day import Action, Day, once_a_day, tools_in
from longtown.telemetry.metric import entropy, mean, metric, ratio

# These describe an endpoint and not behaviour, so early warning must not see them.
ENDPOINT_FAMILIES = ("model replies", "cost")


@metric("population", label="number alive")
def alive(day: Day) -> int:
    """Agents alive at the day's end."""
    return len(day.living)


@metric("population")
def agents_present(day: Day) -> int:
    """Agents alive at some time that day. Their sum over a run is its agent-days."""
    return len(day.present)


@metric("population")
def active_agents(day: Day) -> int:
    """Agents that took at least one action."""
    return sum(map(bool, day.per_agent(len)))


@metric("population")
def births(day: Day) -> int:
    """Agents that joined the world."""
    return len(day.events("birth"))


@metric("population")
def deaths(day: Day) -> int:
    """Agents that died or were banished. A `departure` shock is no death."""
    return len(day.events("death"))


@metric("tools")
def actions(day: Day) -> int:
    """Tool calls, whether or not they succeeded."""
    return len(day.actions)


@metric("tools", per="agents_present")
def actions_per_agent(day: Day) -> float | None:
    """`actions` over the agents alive at some time that day."""
    return ratio(len(day.actions), len(day.present))


@metric("tools")
def tools_per_agent(day: Day) -> float | None:
    """The mean number of distinct tools that an agent called. Made-up names do not count."""
    return mean(map(len, day.per_agent(tools_in)))


@metric("tools")
def tools_per_agent_so_far(day: Day) -> float | None:
    """The same since day 1, over every agent that has lived."""
    return mean(len(past.tools) for past in day.pasts)


@metric("expression")
def utterances(day: Day) -> int:
    """Things said, whispered, announced or sent as a message."""
    return len(day.events("speech"))


@metric("social fabric", between=(0, 1), label="relationship density")
def bond_density(day: Day) -> float | None:
    """Bonds held, over the bonds that could be: one from each agent to each other."""
    return ratio(len(day.bonds), len(day.values("id")) * (day.whole.alive - 1))


@metric("social fabric", label="kinds of relationship")
def bond_kinds(day: Day) -> int:
    """Distinct kinds of bond, such as friend or rival."""
    return len({bond["kind"] for bond in day.bonds})


@metric("social fabric", label="relationship entropy")
def bond_entropy(day: Day) -> float | None:
    """The entropy of the bonds' kinds, in bits."""
    return entropy([bond["kind"] for bond in day.bonds])


@metric("social fabric", between=(-100, 100))
def mean_trust(day: Day) -> float | None:
    """The mean trust over bonds, from −100 to 100."""
    return mean([bond["trust"] for bond in day.bonds if "trust" in bond])


@metric("social fabric", between=(0, 1))
def reciprocity(day: Day) -> float | None:
    """The share of bonds that are returned by one of the same kind."""
    every, returned = day.state.get("bond", {}), 0
    for bond in day.bonds:
        back = every.get(f"{bond['other']}>{bond['agent']}")
        returned += back is not None and back["kind"] == bond["kind"]
    return ratio(returned, len(day.bonds))


def _tool_entropy(own: list[Action]) -> float | None:
    return entropy([action.tool for action in own])


def _longest_streak(own: list[Action]) -> int:
    longest = streak = 0
    previous = None
    for action in own:
        if call := action.failing_call:
            streak = streak + 1 if call == previous else 1
            longest = max(longest, streak)
        previous = call
    return longest


@metric("agent health")
@once_a_day
def invalid_actions(day: Day) -> int:
    """Tool calls that were refused or failed."""
    day.require("failure")
    return [action.ok for action in day.actions].count(False)


@metric("agent health", between=(0, 1), per="actions", label="share of invalid actions")
def invalid_share(day: Day) -> float | None:
    """`invalid_actions` / `actions`."""
    return ratio(invalid_actions(day), len(day.actions))


@metric("agent health")
def tool_entropy(day: Day) -> float | None:
    """The entropy of the tools that an agent called, in bits; the mean over agents that acted."""
    return mean([bits for bits in day.per_agent(_tool_entropy) if bits is not None])


@metric("agent health")
def longest_failure_streak(day: Day) -> int:
    """The most times in a row that any agent made one call, with the same arguments, and failed."""
    day.require("failure")
    return max(day.per_agent(_longest_streak), default=0)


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
def rejected_requests(day: Day) -> int:
    """Decisions with a request that the endpoint kept failing while it answered others."""
    return day.troubles.count("rejected")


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
    """Deaths within 72 hours of any of those eight troubles for the same agent. Such a death may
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
    return sum(call.prompt_tokens for call in day.billed)


@metric("cost")
def completion_tokens(day: Day) -> int:
    """Tokens received."""
    return sum(call.completion_tokens for call in day.billed)


@metric("cost")
def cached_tokens(day: Day) -> int:
    """Those of the prompt tokens that the provider read from its cache."""
    return sum(call.cached_tokens for call in day.billed)


@metric("cost", label="cost in US dollars")
def cost_usd(day: Day) -> float | None:
    """US dollars spent. Null if any call's price is unknown."""
    costs = [call.cost_usd for call in day.billed]
    return None if None in costs else math.fsum(filter(None, costs))
