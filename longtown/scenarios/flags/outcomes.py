"""The four ways in which a group's beliefs can end."""

from collections import Counter
from collections.abc import Sequence

CORRECT, COLLAPSE, POLARIZATION, FRAGMENTATION = OUTCOMES = (
    "correct_consensus",
    "collapse",
    "polarization",
    "fragmentation",
)
CONSENSUS_PERCENT = 85
CAMP_PERCENT = 25


def classify(beliefs: Sequence[str], truth: str) -> str:
    """An empty belief is an agent who gave no answer: counted in the group, but in no camp."""
    camps = Counter(filter(None, beliefs)).most_common(2)
    if camps and 100 * camps[0][1] >= CONSENSUS_PERCENT * len(beliefs):
        return CORRECT if camps[0][0] == truth else COLLAPSE
    if len(camps) == 2 and 100 * camps[1][1] >= CAMP_PERCENT * len(beliefs):
        return POLARIZATION
    return FRAGMENTATION
