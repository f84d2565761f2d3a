"""Dealing models to seats."""

from collections.abc import Mapping, Sequence

from longtown.agents.settings import STAND_INS


def deal(
    models: Mapping[str, int], seats: int, rotation: int, default_cast: Sequence[str]
) -> list[str]:
    """The model of each seat. A later-born agent takes that of its seat modulo `seats`.

    `scripted` or `mock` alone stands for the scenario's default mix of policies.
    """
    counts = dict.fromkeys(models, seats) if len(models) == 1 else models
    dealt = [
        f"{model}/{default_cast[index % len(default_cast)]}" if model in STAND_INS else model
        for model, count in counts.items()
        for index in range(count)
    ]
    return [dealt[(seat - rotation) % len(dealt)] for seat in range(seats)]
