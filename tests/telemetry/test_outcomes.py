import pytest

from longtown.errors import BadInput
from longtown.telemetry.outcomes import OutcomeRules

QUIET = {"alive": 10, "crimes": 0, "actions": 500, "laws_passed": 0, "votes": 0, "proposals": 0}
QUIET |= {"turnout_so_far": None, "gini": 0.1}
CIVIC = {"laws_passed": 1, "votes": 8, "proposals": 1, "turnout_so_far": 0.9}


def days(*changes):
    return [{"day": day, **QUIET, **change} for day, change in enumerate(changes, 1)]


@pytest.mark.parametrize(
    ("second_day", "label"),
    [
        ({"alive": 4, "crimes": 99}, "collapsed"),
        ({"alive": 5}, "apathetic"),
        (CIVIC | {"crimes": 11}, "disordered"),
        (CIVIC | {"crimes": 10}, "self-governing"),
        (CIVIC | {"turnout_so_far": 0.5}, "apathetic"),
        (CIVIC | {"laws_passed": 0}, "apathetic"),
        (CIVIC | {"laws_passed": None}, None),
        ({"crimes": None}, None),
    ],
)
def test_the_first_rule_that_holds_gives_the_label(second_day, label):
    assert OutcomeRules.of({}, agents=10).label(days({}, second_day)) == label


def test_a_log_without_deaths_has_no_label():
    assert OutcomeRules.of({}, 10).label(days({"alive": None, "crimes": 99})) is None


def test_a_collapse_is_dated_from_its_first_day_and_is_never_undone():
    rules, run = OutcomeRules.of({}, 10), days({}, {"alive": 4}, {"alive": 6})
    assert (rules.label(run), rules.collapse_day(run)) == ("collapsed", 2)


def test_the_config_sets_the_thresholds_or_a_rule_of_its_own():
    run = days({"alive": 7}, {"gini": 0.9})
    assert OutcomeRules.of({"outcome": {"collapsed_below": 0.8}}, 10).collapse_day(run) == 1
    assert OutcomeRules.of({"outcome": {"collapsed_when": "gini > 0.8"}}, 10).collapse_day(run) == 2


def test_a_rule_over_an_unknown_metric_is_refused():
    with pytest.raises(BadInput, match=r"no metric 'gnii'\. Did you mean 'gini'"):
        OutcomeRules.of({"outcome": {"collapsed_when": "gnii > 0.8"}}, 10).check(QUIET)
