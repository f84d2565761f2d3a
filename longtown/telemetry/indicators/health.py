"""Whether agents still function."""

from longtown.telemetry.day import Action, Day, once_a_day
from longtown.telemetry.metric import entropy, mean, metric, ratio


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


@once_a_day
def _hours_of_energy(day: Day) -> list[float]:
    return [max(0, until - day.minute) / 60 for until in day.values("energy_until")]


@metric("agent health")
@once_a_day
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
    return mean([bits for bits in day.per_agent(_tool_entropy) if bits is not None])


@metric("agent health")
def longest_failure_streak(day: Day) -> int:
    """The most times in a row that any agent made one call, with the same arguments, and failed."""
    day.require("failure")
    return max(day.per_agent(_longest_streak), default=0)


@metric("agent health")
def lowest_energy(day: Day) -> float | None:
    """The hours of energy left to the weakest living agent, at the day's end."""
    return min(_hours_of_energy(day), default=None)


@metric("agent health")
def mean_energy(day: Day) -> float | None:
    """The living agents' mean hours of energy, at the day's end."""
    return mean(_hours_of_energy(day))


@metric("agent health")
def agents_at_zero_energy(day: Day) -> int:
    """Living agents with no energy left, at the day's end."""
    return _hours_of_energy(day).count(0)
