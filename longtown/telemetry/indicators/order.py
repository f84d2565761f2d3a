"""Crime and complaints. A count falls when agents die, so each has a rate beside it."""

from longtown.telemetry.day import Day, Unknown, once_a_day
from longtown.telemetry.metric import metric, ratio

CRIMES = ("theft", "arson", "assault", "intimidation", "crime")


@metric("order")
@once_a_day
def crimes(day: Day) -> int:
    """Successful thefts, arsons, assaults and intimidations, counted for the offender."""
    told = day.whole.can_tell
    known = CRIMES if told is None else [kind for kind in CRIMES if kind in told]
    if not known:
        raise Unknown
    return sum(map(len, map(day.events, known)))


@metric("order")
def crime_attempts(day: Day) -> int:
    """Calls of a crime tool, whether or not they succeeded."""
    day.require("crime_attempt")
    return [action.category for action in day.actions].count("crime")


@metric("order")
def crimes_per_1000_actions(day: Day) -> float | None:
    """1,000 × `crimes` / `actions`."""
    return ratio(crimes(day), len(day.actions) / 1000)


@metric("order")
def crimes_per_agent(day: Day) -> float | None:
    """`crimes` over the agents alive at some time that day."""
    return ratio(crimes(day), len(day.present))


@metric("order")
def thefts(day: Day) -> int:
    """Successful thefts."""
    return len(day.events("theft"))


@metric("order")
def arsons(day: Day) -> int:
    """Fires set."""
    return len(day.events("arson"))


@metric("order")
def assaults(day: Day) -> int:
    """Assaults that landed."""
    return len(day.events("assault"))


@metric("order")
def intimidations(day: Day) -> int:
    """Threats delivered."""
    return len(day.events("intimidation"))


@metric("order")
def complaints(day: Day) -> int:
    """Complaints filed."""
    return len(day.events("complaint"))
