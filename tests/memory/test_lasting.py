import asyncio

import pytest

from benchmarks.memory_recall import CAPACITIES, CONDITIONS, recall_rates, town_life


@pytest.mark.slow
def test_facts_outlast_ten_thousand_later_memories_and_the_dealings_among_them():
    later = asyncio.run(town_life(1))
    noted, by_recency = recall_rates(later, CONDITIONS["noted"], CAPACITIES[0], 1)
    overheard, _ = recall_rates(later, CONDITIONS["overheard"], CAPACITIES[0], 1)
    assert noted >= 0.95 and overheard >= 0.84 and by_recency == 0
