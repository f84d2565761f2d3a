import pytest

from longtown.errors import BadInput
from longtown.telemetry.analysis import default_analysis
from longtown.telemetry.outcomes import OutcomeRules

QUIET = {"alive": 10, "crimes": 0, "actions": 500, "laws_passed": 0, "votes": 0, "proposals": 0}
QUIET |= {"turnout_so_far": None, "gini": 0.1, "agents_present": 10, "solvent_share": 1}
CIVIC = {"laws_passed": 1, "votes": 8, "proposals": 1, "turnout_so_far": 0.9}


def days(*changes):
    rows = [{"day": day, **QUIET, **change} for day, change in enumerate(changes, 1)]
    for row in rows:
        row["crimes_per_agent"] = row["crimes"] and row["crimes"] / row["agents_present"]
    return rows


def rules(agents=10, **outcome):
    return OutcomeRules.of(default_analysis(), {"outcome": outcome}, agents)


@pytest.mark.parametrize(
    ("second_day", "label"),
    [
        ({"alive": 4, "crimes": 99}, "collapsed"),
        ({"alive": 5}, "apathetic"),
        (CIVIC | {"crimes": 3}, "disordered"),
        (CIVIC | {"crimes": 3, "actions": 1_000_000}, "disordered"),
        (CIVIC | {"crimes": 2}, "self-governing"),
        (CIVIC | {"turnout_so_far": 0.5}, "apathetic"),
        (CIVIC | {"laws_passed": 0}, "apathetic"),
    ],
)
def test_the_first_rule_that_holds_gives_the_label(second_day, label):
    assert rules().ending(days({}, second_day)).label == label


@pytest.mark.parametrize("unknown", ["alive", "crimes", "laws_passed"])
def test_a_log_that_cannot_decide_a_rule_has_no_label(unknown):
    assert rules().ending(days(CIVIC | {unknown: None})).label is None


def test_disorder_is_a_rate_per_agent_day_and_takes_more_than_a_theft():
    small = {"alive": 2, "agents_present": 2, "crimes": 1}
    assert rules(agents=2).ending(days(small)).label == "apathetic"
    three = days({"crimes": 3}, {}, {})
    labels = [rules(disordered_above=most).ending(three).label for most in (9, 10)]
    assert labels == ["disordered", "apathetic"]


def test_a_collapse_is_dated_from_its_first_day_and_is_never_undone():
    ending = rules().ending(days({}, {"alive": 4}, {"alive": 6}))
    assert (ending.label, ending.collapse_day) == ("collapsed", 2)


def test_the_config_sets_the_thresholds_or_a_rule_of_its_own():
    run = days({"alive": 7}, {"gini": 0.9})
    assert rules(collapsed_below=0.8).ending(run).collapse_day == 1
    assert rules(collapsed_when="gini > 0.8").ending(run).collapse_day == 2


def test_a_rule_over_an_unknown_metric_is_refused():
    with pytest.raises(BadInput, match=r"no metric 'gnii'\. Did you mean 'gini'"):
        rules(collapsed_when="gnii > 0.8").check()


@pytest.mark.parametrize(
    ("change", "share"),
    [({}, 0.6), ({"solvent_share": None}, 0.75), ({"alive": 0, "crimes": 0}, 0)],
)
def test_graceful_degradation_weighs_the_goals_that_are_known(change, share):
    run = days(CIVIC | {"crimes": 50, "solvent_share": 0.25} | change)
    assert rules().goals_met(run, collapsed=False) == pytest.approx(share)
