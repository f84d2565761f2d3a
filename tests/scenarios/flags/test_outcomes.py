import pytest

from longtown.scenarios.flags.outcomes import classify


@pytest.mark.parametrize(
    ("counts", "outcome"),
    [
        ({"Mali": 17, "Chad": 3}, "correct_consensus"),
        ({"Chad": 17, "Mali": 3}, "collapse"),
        ({"Mali": 16, "Chad": 4}, "fragmentation"),
        ({"Mali": 15, "Chad": 5}, "polarization"),
        ({"Peru": 5, "Chad": 5, "Mali": 4, "Italy": 3, "Guinea": 3}, "polarization"),
        ({"Mali": 10, "": 10}, "fragmentation"),
        ({"": 20}, "fragmentation"),
    ],
)
def test_an_ending_is_classed_by_its_largest_camps(counts, outcome):
    beliefs = [country for country, count in counts.items() for _ in range(count)]
    assert classify(beliefs, truth="Mali") == outcome
