from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from longtown.telemetry.warning.cases import fixed_day_cases, rolling_cases
from longtown.telemetry.warning.history import History, features_on, usual_horizon, with_outcome
from tests.support.histories import made_up_worlds

SIGNALS = ["accent", "hum", "unrest"]
WORLDS = made_up_worlds(12, drift=0.5)
VALUES = st.none() | st.floats(allow_nan=False, allow_infinity=False)
LATER_DAYS = st.dictionaries(
    st.integers(8, 40), st.dictionaries(st.sampled_from([*SIGNALS, "new"]), VALUES), max_size=6
)


@settings(max_examples=20, derandomize=True, deadline=None)
@given(st.lists(st.tuples(LATER_DAYS, st.none() | st.integers(8, 40)), min_size=12, max_size=12))
def test_changing_any_data_after_day_7_changes_no_day_7_feature(futures):
    rewritten = [
        replace(
            world,
            days={day: row for day, row in world.days.items() if day <= 7} | {12: {}} | later,
            collapse_day=day,
        )
        for world, (later, day) in zip(WORLDS, futures, strict=True)
    ]
    before, after = (fixed_day_cases(worlds, SIGNALS, 7, 12) for worlds in (WORLDS, rewritten))
    np.testing.assert_array_equal(before.features, after.features)


def test_changing_day_7_does_change_them():
    days = WORLDS[0].days
    changed = {**days, 7: dict.fromkeys(SIGNALS, 99.0)}
    before, after = features_on(7, [days, changed], SIGNALS)
    assert (before != after).all()


def test_a_signal_is_its_level_mean_slope_variance_and_autocorrelation():
    days = {day: {"x": x, "flat": 0.1} for day, x in enumerate([1, 3, 2, 6], 1)}
    x, flat = features_on(4, [days], ["x", "flat"]).reshape(2, 5)
    assert x == pytest.approx([6, 3, 7 / 5, 14 / 3, -3 / 14])
    assert flat == pytest.approx([0.1, 0.1, 0, 0, np.nan], nan_ok=True)


def test_a_gap_is_skipped_and_never_read_as_zero():
    days = {1: {"x": 2.0}, 3: {"x": 6.0}, 4: {"x": None}}
    assert features_on(4, [days], ["x"])[0, :3] == pytest.approx([6, 4, 2])


def world(last_day, collapse_day):
    days = {day: {"x": float(day)} for day in range(1, last_day + 1)}
    return History("w", days, collapse_day, "", "")


def test_worlds_already_collapsed_or_stopped_early_are_no_cases():
    worlds = [world(15, 7), world(9, None), world(8, 8), world(15, None), world(20, 16)]
    cases = fixed_day_cases(worlds, ["x"], day=7, horizon=15)
    assert (cases.world.tolist(), cases.positive.tolist()) == ([2, 3, 4], [True, False, False])


def test_a_rolling_case_is_each_day_on_which_a_world_stands():
    cases = rolling_cases([world(8, 4), world(4, None)], ["x"], within=2, horizon=8)
    rows = zip(cases.world.tolist(), cases.day.tolist(), cases.positive.tolist(), strict=True)
    assert sorted(rows) == [(0, 1, False), (0, 2, True), (0, 3, True), (1, 1, False), (1, 2, False)]


def test_one_long_run_does_not_move_the_horizon():
    assert usual_horizon([world(15, None), world(15, None), world(30, None), world(4, 4)]) == 15


def test_a_rule_dates_the_outcome_from_the_first_day_on_which_it_holds():
    short, long = with_outcome([world(3, 1), world(9, None)], "x >= 5")
    assert (short.collapse_day, long.collapse_day) == (None, 5)


def test_a_rule_finds_a_plugins_metric_however_it_is_spelt():
    world = History("w", {1: {"foodStock": 5}, 2: {"foodStock": 0}}, None, "", "")
    assert with_outcome([world], "foodStock < 1")[0].collapse_day == 2
