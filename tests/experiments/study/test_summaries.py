import pytest

from longtown.experiments.study import summaries
from longtown.telemetry.statistics import wilson_interval
from tests.support.studies import evidence_of, trial

ALIVE = {"alive": [4]}


def fell(condition, seed, day=2, **fields):
    fields = {"outcome": "collapsed", "collapse_day": day, "days": day, **fields}
    return trial(condition, seed, daily=ALIVE, **fields)


def stood(condition, seed, **fields):
    return trial(condition, seed, outcome="apathetic", days=9, daily=ALIVE, **fields)


def test_a_dead_world_that_finished_first_is_in_no_share_until_its_seed_is_complete():
    evidence = evidence_of([stood("a", 1), stood("b", 1), fell("a", 2), trial("b", 2, "paused")])
    share = summaries.outcome_share(evidence, "a", "collapsed")
    assert (share.value, share.n) == (0, 1)


def test_a_failed_run_has_a_share_of_its_own_and_is_no_collapse():
    runs = [stood("a", 1), fell("a", 2, status="failed", outcome=None)]
    evidence = evidence_of(runs)
    assert summaries.endings(evidence) == ["apathetic", "run failed"]
    assert summaries.outcome_share(evidence, "a", "run failed").value == 0.5
    assert summaries.survival(evidence_of(runs), "a")[-1].survival.value == 1


def test_a_paused_run_is_censored():
    paused = trial("a", 2, "paused", days=3, daily=ALIVE)
    steps = summaries.survival(
        evidence_of([fell("a", 1), paused, fell("a", 3, day=5), stood("a", 4)]), "a"
    )
    assert [step.survival.value for step in steps] == pytest.approx([1, 0.75, 0.75, 0.375, 0.375])


def test_repeats_of_a_seed_do_not_narrow_an_interval():
    runs = [make("a", seed, repeat=r) for seed, make in enumerate([fell, stood]) for r in range(9)]
    assert summaries.outcome_share(evidence_of(runs), "a", "collapsed") == wilson_interval(1, 2)
    assert summaries.survival(evidence_of(runs), "a")[-1].survival == wilson_interval(1, 2)


def test_a_world_that_died_out_still_counts_as_none_alive():
    runs = [trial("a", 1, daily={"alive": [4, 0]}), trial("a", 2, daily={"alive": [4, 4, 4]})]
    assert [mean.value for mean in summaries.course(evidence_of(runs), "a", "alive")] == [4, 2, 2]


@pytest.mark.parametrize(
    ("measure", "value"),
    [("crimes", 3), ("total crimes", 9), ("final crimes", 2), ("highest crimes", 6),
     ("lowest crimes", 1), ("gini", None), ("collapsed", None), ("days standing", None)],
)  # fmt: skip
def test_a_measure_summarises_the_days_that_can_tell(measure, value):
    log = trial("a", 1, daily={"crimes": [1, 6, 2, None], "alive": [None] * 4})
    assert evidence_of([log]).measure(measure, log) == value


def test_a_last_survivors_quiet_days_do_not_dilute_a_rate_per_action():
    daily = {
        "actions": [900, 50, 50, 0],
        "crimes_per_1000_actions": [100, 0, 0, None],
        "invalid_share": [0, 1, 1, None],
    }
    run = trial("a", 1, daily=daily)
    measure = evidence_of([run]).measure
    assert measure("crimes_per_1000_actions", run) == pytest.approx(90)
    assert measure("invalid_share", run) == pytest.approx(0.1)
    assert measure("highest invalid_share", run) == 1


@pytest.mark.parametrize(
    ("metric", "below_zero", "above_one"),
    [("crimes", False, True), ("turnout", False, False), ("mean_trust", True, True),
     ("a_plugins_share", True, True)],
)  # fmt: skip
def test_a_daily_band_stops_only_at_what_its_metric_cannot_be(metric, below_zero, above_one):
    runs = [trial("a", seed, daily={metric: [value]}) for seed, value in enumerate([0, 0.2, 1])]
    [mean] = summaries.course(evidence_of(runs), "a", metric)
    assert (mean.low < 0, mean.high > 1) == (below_zero, above_one)
