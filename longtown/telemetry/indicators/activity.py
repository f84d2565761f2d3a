"""Space, tools and expression: how widely agents roam, act and speak."""

from longtown.telemetry.day import Day, places_in, tools_in
from longtown.telemetry.metric import mean, metric, ratio


@metric("space")
def places_per_agent(day: Day) -> float | None:
    """The mean number of distinct places in which an agent acted that day."""
    day.require("place")
    return mean(map(len, day.per_agent(places_in)))


@metric("space")
def places_per_agent_so_far(day: Day) -> float | None:
    """The same since day 1, over every agent that has lived."""
    day.require("place")
    return mean(len(past.places) for past in day.pasts)


@metric("tools")
def actions(day: Day) -> int:
    """Tool calls, whether or not they succeeded."""
    return len(day.actions)


@metric("tools")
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


@metric("tools")
def tools_made(day: Day) -> int:
    """Tools that citizens wrote."""
    return len(day.events("tool_made"))


@metric("expression")
def posts(day: Day) -> int:
    """Public posts, on a billboard, a blog or the like."""
    return len(day.events("post"))


@metric("expression")
def posts_per_agent(day: Day) -> float | None:
    """`posts` over the agents alive at some time that day."""
    return ratio(posts(day), len(day.present))


@metric("expression")
def utterances(day: Day) -> int:
    """Things said, whispered, announced or sent as a message."""
    return len(day.events("speech"))
