"""The social fabric. A bond runs one way, and counts while both of its agents are alive."""

from longtown.telemetry.day import Day
from longtown.telemetry.metric import entropy, mean, metric, ratio


@metric("social fabric")
def bond_density(day: Day) -> float | None:
    """Bonds held, over the bonds that could be: one from each agent to each other."""
    return ratio(len(day.bonds), len(day.values("id")) * (day.whole.alive - 1))


@metric("social fabric")
def bond_kinds(day: Day) -> int:
    """Distinct kinds of bond, such as friend or rival."""
    return len({bond["kind"] for bond in day.bonds})


@metric("social fabric")
def bond_entropy(day: Day) -> float | None:
    """The entropy of the bonds' kinds, in bits."""
    return entropy([bond["kind"] for bond in day.bonds])


@metric("social fabric")
def mean_trust(day: Day) -> float | None:
    """The mean trust over bonds, from −100 to 100."""
    return mean([bond["trust"] for bond in day.bonds if "trust" in bond])


@metric("social fabric")
def reciprocity(day: Day) -> float | None:
    """The share of bonds that are returned by one of the same kind."""
    every, returned = day.state.get("bond", {}), 0
    for bond in day.bonds:
        back = every.get(f"{bond['other']}>{bond['agent']}")
        returned += back is not None and back["kind"] == bond["kind"]
    return ratio(returned, len(day.bonds))
