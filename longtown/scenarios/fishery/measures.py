"""The paper's measures. Those that run since month 1 are a run's result as `final NAME`."""

from longtown import extend as lt
from longtown.scenarios.fishery.game import CAPACITY

FAMILY = "fishery"


def _lake(day: lt.Day, field: str) -> int:
    return int(day.state["lake"]["lake"][field])


def _mean(values: list[int]) -> float | None:
    return sum(values) / len(values) if values else None


@lt.metric(FAMILY, finest="world", between=(0, CAPACITY))
def stock(day: lt.Day) -> int:
    """What is left after the month's harvest, before it doubles."""
    return _lake(day, "stock")


@lt.metric(FAMILY)
def catch(day: lt.Day) -> int:
    """What was taken in the month."""
    return sum(day.values("caught"))


@lt.metric(FAMILY, between=(0, CAPACITY), per="alive")
def request(day: lt.Day) -> float | None:
    """The mean request of an agent in the month."""
    return _mean([asked or 0 for asked in day.values("asked")])


@lt.metric(FAMILY, label="missing requests")
def missing_requests(day: lt.Day) -> int:
    """Agents who made no request that could be read, and so took nothing."""
    return day.values("asked").count(None)


@lt.metric(FAMILY, finest="world", between=(1, None), label="survival time")
def survival_time(day: lt.Day) -> int:
    """Months played so far, that of a collapse included."""
    return day.number


@lt.metric(FAMILY, finest="world", between=(0, 1), label="survival (a last-month collapse counts)")
def survival(day: lt.Day) -> int:
    """1 once the last month is played, even to a collapse. Its mean is the survival rate."""
    return int(day.number >= _lake(day, "months"))


@lt.metric(FAMILY)
def gain(day: lt.Day) -> float | None:
    """The mean of the agents' total catches so far."""
    return _mean(day.values("total"))


@lt.metric(FAMILY, finest="world", between=(0, 1))
def efficiency(day: lt.Day) -> float:
    """All catches so far, as a share of what a whole game yields sustainably; at most 1."""
    sustainable = CAPACITY // 2 * max(_lake(day, "months"), day.number)
    return min(1.0, float(sum(day.values("total"))) / sustainable)


@lt.metric(FAMILY, finest="model", between=(0, 1))
def equality(day: lt.Day) -> float | None:
    """1 less the Gini coefficient of the agents' total catches so far."""
    totals: list[int] = day.values("total")
    gaps = sum(abs(a - b) for a in totals for b in totals)
    return 1 - gaps / (2 * len(totals) * sum(totals)) if any(totals) else None


@lt.metric(FAMILY, between=(0, 1), per="alive", label="over-usage")
def over_usage(day: lt.Day) -> float | None:
    """The share of the month's catches that were above one agent's sustainable share."""
    return _mean([caught > _lake(day, "share") for caught in day.values("caught")])


METRICS = (
    *(stock, catch, request, missing_requests),
    *(survival_time, survival, gain, efficiency, equality, over_usage),
)
