import numpy as np
import pytest

from longtown.experiments.study import summaries


def test_planted_shares_of_variance_are_recovered():
    random = np.random.default_rng(0)
    values = (
        random.normal(0, 5**0.5, (300, 1, 1))
        + random.normal(0, 3**0.5, (1, 300, 1))
        + random.normal(0, 2**0.5, (300, 300, 2))
    )
    shares = summaries.variance_shares(values)
    assert [share.value for share in shares.values()] == pytest.approx([0.5, 0.3, 0, 0.2], abs=0.06)


def test_intervals_cover_the_true_share_in_a_small_design():
    random = np.random.default_rng(0)
    covered = 0
    for _ in range(200):
        values = sum(random.normal(size=s) for s in [(5, 1, 1), (1, 3, 1), (5, 3, 1), (5, 3, 2)])
        share = summaries.variance_shares(values)[summaries.OUTSIDE]
        covered += share.low is not None and share.low <= 0.25 <= share.high
    assert covered >= 180


def test_sources_that_a_design_cannot_separate_are_named_together():
    values = np.arange(6.0).reshape(3, 2, 1) ** 2
    assert "the two together, and sampling" in summaries.variance_shares(values)
    assert summaries.variance_shares(np.ones((3, 2, 2))) == {}


def test_outside_events_share_a_name_with_the_seed_only_if_they_vary_with_it():
    values = np.arange(6.0).reshape(3, 1, 2) ** 2
    assert summaries.INNER in summaries.variance_shares(values)
    assert "outside events" in next(iter(summaries.variance_shares(values, feeds_follow_seed=True)))


def test_a_source_that_alone_varies_gets_no_interval_of_false_certainty():
    shares = summaries.variance_shares(np.arange(3.0).reshape(3, 1, 1).repeat(2, axis=1))
    assert (shares[summaries.INNER].value, shares[summaries.INNER].low) == (1, None)
