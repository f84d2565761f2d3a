"""Social circuit attribution: whose view, if improved, would move the group most."""

from collections.abc import Sequence


def reach(schedule: Sequence[tuple[int, int]], agents: int) -> list[float]:
    """For each agent, how early its view can get to the others along (speaker, listener) pairs.

    Each other agent adds `agents / t`, where t numbers the first message that completes a
    time-ordered chain to it; the sum is divided by the number of others.
    """
    sources = [{agent} for agent in range(agents)]
    total = [0.0] * agents
    for index, (speaker, listener) in enumerate(schedule, start=1):
        for source in sources[speaker] - sources[listener]:
            total[source] += agents / index
        sources[listener] |= sources[speaker]
    return [value / (agents - 1) for value in total]


def scores(
    reaches: Sequence[float], own_accuracy: Sequence[float], patch_accuracy: float
) -> list[float]:
    """What each agent stands to learn from the informative crop, times its reach."""
    return [(patch_accuracy - own) * far for far, own in zip(reaches, own_accuracy, strict=True)]
