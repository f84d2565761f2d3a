"""Wealth, which is credits in hand plus credits in the bank, and its movement."""

from longtown.telemetry.day import Day, Event, Unknown, once_a_day
from longtown.telemetry.metric import mean, metric


@once_a_day
def _wealth(day: Day) -> list[int]:
    in_hand = day.values("credits")
    return [cash + agent.get("deposit", 0) for cash, agent in zip(in_hand, day.living, strict=True)]


@once_a_day
def _transfers(day: Day) -> list[Event]:
    agents = day.state["agent"]
    return [
        payment
        for payment in day.events("payment")
        if payment.data.get("reason") == "logged"
        or (
            payment.data.get("payer") in agents
            and payment.data.get("payee") in agents
            and payment.data.get("reason") not in ("theft", "estate")
            and payment.data["payer"] != payment.data["payee"]
        )
    ]


@metric("economy", finest="model")
def gini(day: Day) -> float | None:
    """Gini's coefficient of the living agents' wealth: 0 if all have the same, and 1 − 1/n if one
    has it all.
    """
    ranked = sorted(_wealth(day))
    n, total = len(ranked), sum(ranked)
    if not total:
        return 0.0 if n else None
    return sum((2 * rank - n - 1) * held for rank, held in enumerate(ranked, 1)) / (n * total)


@metric("economy")
def mean_wealth(day: Day) -> float | None:
    """The living agents' mean wealth, in credits."""
    return mean(_wealth(day))


@metric("economy")
def solvent_share(day: Day) -> float | None:
    """The share of living agents that have any wealth."""
    return mean([held > 0 for held in _wealth(day)])


@metric("economy")
def transfers(day: Day) -> int:
    """Payments from one agent to another. Theft and inheritance do not count."""
    return len(_transfers(day))


@metric("economy")
def transfer_volume(day: Day) -> float:
    """The credits that those payments moved."""
    day.require("amount")
    amounts = [payment.data.get("amount") for payment in _transfers(day)]
    if None in amounts:
        raise Unknown
    volume: float = sum(filter(None, amounts))
    return volume
