"""Who speaks to whom in a pairwise game. It depends on the seed alone, so a patch keeps it."""

from functools import lru_cache

from longtown.world.luck import Luck

Pair = tuple[int, int]
"""The seats of a speaker and a listener."""


def messages(seed: int, agents: int, round: int) -> list[Pair]:
    """One round: as many messages as there are agents."""
    luck = Luck(seed, "schedule", round)
    speakers = [luck.below(agents) for _ in range(agents)]
    return [(speaker, (speaker + luck.between(1, agents - 1)) % agents) for speaker in speakers]


@lru_cache(maxsize=64)
def batches(seed: int, agents: int, round: int) -> list[list[Pair]]:
    """The round's messages packed into ticks, so that model calls can overlap.

    Every speaker has heard just what it would have heard had the messages gone one at a time.
    """
    packed: list[list[Pair]] = []
    spoke, heard = [-1] * agents, [-1] * agents
    for speaker, listener in messages(seed, agents, round):
        # Messages are delivered at a tick's end, in order, so a listener may share the tick.
        tick = max(spoke[speaker] + 1, heard[speaker] + 1, spoke[listener], heard[listener])
        spoke[speaker] = heard[listener] = tick
        if tick == len(packed):
            packed.append([])
        packed[tick].append((speaker, listener))
    return packed
