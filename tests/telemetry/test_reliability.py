import random

import pytest

from longtown.store.database import Database
from longtown.telemetry import reliability
from longtown.telemetry.metric import entropy
from longtown.telemetry.reliability import Fate, Onsets, meltdown_threshold, onsets
from tests.support.chronicle import Chronicle

STOOD = Fate(15, None)


def test_the_decay_curve_is_the_chance_that_k_of_k_pass():
    fates = [STOOD, STOOD, STOOD, Fate(4, 4), Fate(15, 10)]
    curve = reliability.decay_curve(fates, [3, 4, 15], k=2)
    assert [estimate.value for estimate in curve.values()] == [1, 6 / 10, 3 / 10]
    assert reliability.decay_curve(fates, [15], k=6)[15].value is None


def test_a_paused_run_counts_only_for_the_days_that_it_lived():
    fates = [STOOD, Fate(5, None)]
    assert (reliability.passes_by(fates, 5), reliability.passes_by(fates, 6)) == ((2, 2), (1, 1))


def test_variance_amplification_compares_two_horizons():
    conditions = {"calm": [STOOD, STOOD], "harsh": [Fate(15, 3), Fate(15, 12)]}
    assert reliability.variance_amplification(conditions, short=5, long=15) == 4
    assert reliability.variance_amplification(conditions, short=2, long=15) is None


def test_the_sliding_entropy_agrees_with_counting_each_window():
    tools = random.Random(1).choices("abcdef", k=300)
    expected = [entropy(tools[end - 7 : end]) for end in range(7, 301)]
    assert reliability.window_entropies(tools, 7) == pytest.approx(expected)
    assert reliability.window_entropies(tools[:3], 7) == []


def test_a_meltdown_needs_high_entropy_that_has_risen():
    assert reliability.meltdown_onset("a" * 10 + "bcde", threshold=1.711, window=5) == 13
    assert reliability.meltdown_onset("abcde" * 5, threshold=1.711, window=5) is None


def test_a_loop_starts_at_the_first_of_its_failing_calls():
    assert reliability.loop_onset([None, "x", "x", None, "y", "y", "y"], length=3) == 5
    assert reliability.loop_onset([None] * 9, length=3) is None


def test_onsets_are_found_in_stored_runs_against_healthy_ones(tmp_path):
    healthy, sick = Chronicle(), Chronicle()
    for town in (healthy, sick):
        town.agent("Ada", "a")
        town.tick = 1
        for tool in "ab" * 20:
            town.act("Ada", tool)
    sick.tick = 25
    sick.act("Ada", "c")
    for _ in range(10):
        sick.act("Ada", "a", ok=False)
    with Database(tmp_path / "t.db", create=True) as db:
        threshold = meltdown_threshold(db, [healthy.store(db, 2, "healthy")])
        assert threshold == 1
        assert onsets(db, sick.store(db, 2, "sick"), threshold) == [Onsets("Ada", 51, 41, 2, 42, 2)]
