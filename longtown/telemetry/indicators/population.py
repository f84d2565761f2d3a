"""Who lives, who is born and who dies."""

from longtown.telemetry.day import Day, once_a_day
from longtown.telemetry.metric import metric

_NAMED_CAUSES = ("exhaustion", "banishment")


@once_a_day
def _causes(day: Day) -> list[str]:
    day.require("cause_of_death")
    return [death.data.get("cause", "") for death in day.events("death")]


@metric("population")
def alive(day: Day) -> int:
    """Agents alive at the day's end."""
    return len(day.living)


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


@metric("population")
def deaths_by_exhaustion(day: Day) -> int:
    """Deaths after too long at zero energy."""
    return _causes(day).count("exhaustion")


@metric("population")
def deaths_by_banishment(day: Day) -> int:
    """Agents removed by a vote."""
    return _causes(day).count("banishment")


@metric("population")
def deaths_by_other_causes(day: Day) -> int:
    """All other deaths, such as those of a plugin's scenario."""
    return len([cause for cause in _causes(day) if cause not in _NAMED_CAUSES])


@metric("population")
def deaths_inferred(day: Day) -> int:
    """Those of the deaths that an import inferred from an agent's silence."""
    return sum(bool(death.data.get("inferred")) for death in day.events("death"))
