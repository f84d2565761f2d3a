import pytest

from longtown.errors import BadInput
from longtown.responsibility.causal_model import blame_causal_model
from tests.support.causal_models import fire, investment


def causes(model, **changes):
    variables = model["variables"]
    changed = {name: variables.get(name, {}) | change for name, change in changes.items()}
    return blame_causal_model(model | {"variables": variables | changed}).summary()["causes"]


def test_the_outcome_is_not_its_own_cause():
    assert list(causes(fire("or"))) == ["lightning", "match"]


def test_harm_grades_the_shares_but_not_the_causes():
    found = causes(fire("or") | {"harm": "10 * lightning + 2 * match"})
    assert [cause["shapley"] for cause in found.values()] == [10, 2]
    assert [cause["responsibility"] for cause in found.values()] == [0.5, 0.5]


def test_only_variables_with_an_agent_share_the_harm_once_any_has_one():
    found = causes(fire("and"), match={"agent": "Ada"})
    assert [cause["shapley"] for cause in found.values()] == [None, 1]


def test_an_omission_scores_nothing_until_a_duty_sets_the_default():
    plant = {"outcome": "not watered", "variables": {"watered": {"actual": 0}}}
    free, bound = causes(plant)["watered"], causes(plant, watered={"duty": 1})["watered"]
    assert (free["but_for"], free["difference"], free["shapley"]) == (True, 0, 0)
    assert (bound["difference"], bound["shapley"], bound["conduct"]["breach"]) == (1, 1, True)
    assert causes(plant, watered={"duty": "1"})["watered"] == bound


def test_intent_is_read_from_preferences_and_changes_no_score():
    game = investment(0, 0, 1)
    found = causes(game, A={"utility": "5 * outcome + A"}, B={"utility": "-B"})
    assert [cause.pop("conduct")["intended"] for cause in found.values()] == [True, False, None]
    assert found == {
        name: {key: value for key, value in cause.items() if key != "conduct"}
        for name, cause in causes(game).items()
    }


def test_blame_follows_what_was_known_and_what_should_have_been():
    found = causes(fire("and"), match={"should_have_known": ["lightning"]})["match"]
    assert (found["blame"], found["blame_should_have_known"]) == (0.5, 1)
    assert causes(fire("and"), match={"knew": "lightning"})["match"]["blame"] == 1
    assert causes(fire("and"), match={"knew": "that it was dry"})["match"]["blame"] == 0.5


def test_an_impossible_condition_is_undefined():
    found = causes(fire("or"), lightning={"chances": [0, 1]})["match"]
    assert (found["necessity"], found["sufficiency"]) == (0, None)


def test_a_switch_between_two_deadly_tracks_makes_no_difference():
    variables = {"flip": {"actual": 1}, "left": {"equation": "flip"}}
    model = {"outcome": "left or right", "variables": variables}
    flip = causes(model, right={"equation": "not flip"})["flip"]
    assert (flip["actual_cause"], flip["difference_maker"]) == (True, False)


def test_a_counting_variable_takes_the_values_its_equation_gives():
    model = fire("or") | {"outcome": "fire"}
    found = causes(model, heat={"equation": "lightning + match"}, fire={"equation": "heat > 0"})
    assert (found["heat"]["but_for"], found["match"]["responsibility"]) == (True, 0.5)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"match": {"actual": None, "equation": "fire"}}, "cycle: .*match"),
        ({"fire": {"equation": "lightnin or match"}}, "'lightnin'. Did you mean 'lightning'"),
        ({"fire": {"equation": "not match"}}, r"did not happen \(fire = 0\)"),
        ({"match": {"actual": 2}}, r"is 2, but its values are \[0, 1\]"),
        ({"match": {"default": 7}}, "has the default 7"),
        ({"match": {"actual": None}}, "needs 'actual'"),
        ({"match": {"chances": [0.5, 0.9]}}, "add up to 1"),
        ({"match": {"knew": ["fire"]}}, "cannot know 'fire' before acting"),
        ({"match": {"knew": ["wind"]}}, "unknown name 'wind'"),
        ({"match": {"knew": "lightnin"}}, "Did you mean 'lightning'"),
        ({"match": {"agnet": "Ada"}}, "Did you mean 'agent'"),
        ({"fire": {"actual": 0}}, "its equation gives 1"),
        ({"dry grass": {"actual": 1}}, "cannot be used in equations"),
    ],
)
def test_a_faulty_model_is_refused_with_the_fix(changes, message):
    with pytest.raises(BadInput, match=message):
        causes(fire("or"), **changes)
