import asyncio

import pytest

from benchmarks.memory_recall import CAPACITIES, CONDITIONS, recall_rates, town_life


@pytest.mark.slow
def test_noted_facts_outlast_ten_thousand_later_memories():
    found, by_recency = recall_rates(
        asyncio.run(town_life(1)), CONDITIONS["noted"], CAPACITIES[0], 1
    )
    assert found >= 0.9 > by_recency
