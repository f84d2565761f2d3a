from functools import cache

import pytest

from longtown.responsibility.causal_model import blame_causal_model, load_model
from longtown.responsibility.causes import Cause, actual_causes
from longtown.responsibility.measures import (
    degree_of_blame,
    difference_made,
    necessity,
    shapley_shares,
    sufficiency,
)
from longtown.responsibility.situations import Counterfactuals, Effort, possible_contexts
from tests.support.causal_models import fire, firing_squad, investment, rocks, vote

MODELS = {
    "11-0": vote(11, 0, 6),
    "6-5": vote(6, 5, 6),
    "9-1": vote(9, 1, 7),
    "rocks": rocks(),
    "and": fire("and"),
    "or": fire("or"),
    "sequential": investment(0, "A", "A or B"),
    "all decline": investment(0, 0, 0),
    "only C": investment(0, 0, 1),
}


@cache
def situation_of(case):
    model = load_model(MODELS[case])
    return model, Counterfactuals(model).situation(model.context)


@cache
def scores_of(case):
    # Certain votes spare the sum over 2,048 contexts, which has a test of its own below.
    variables = {
        name: variable | ({"chances": [0, 1]} if name.startswith("v") else {})
        for name, variable in MODELS[case]["variables"].items()
    }
    result = blame_causal_model(MODELS[case] | {"variables": variables})
    assert result.exact
    return result.summary()["causes"]


@pytest.mark.parametrize(
    ("case", "names", "but_for", "ch", "hm", "live", "replay"),
    [
        ("11-0", [f"v{i}" for i in range(11)], False, 1 / 6, 1 / 6, 1 / 11, 1 / 11),
        ("6-5", [f"v{i}" for i in range(6)], True, 1, 1, 1 / 6, 1 / 6),
        ("6-5", [f"v{i}" for i in range(6, 11)], False, 0, 0, 0, 0),
        ("9-1", [f"v{i}" for i in range(9)], False, 1 / 3, 1 / 3, 1 / 9, 1 / 9),
        ("9-1", ["v9"], False, 0, 0, 0, 0),
        ("rocks", ["suzy"], False, 1, 1 / 2, 1 / 2, 1 / 2),
        ("rocks", ["billy"], False, 0, 0, 1 / 2, 1 / 2),
        ("and", ["lightning", "match"], True, 1, 1, 1 / 2, 1 / 2),
        ("or", ["lightning", "match"], False, 1 / 2, 1 / 2, 1 / 2, 1 / 2),
        ("sequential", "AB", True, 1, 1, 1 / 2, 1 / 3),
        ("sequential", "C", False, 1 / 2, 0, 0, 1 / 3),
        ("all decline", "ABC", False, 1 / 2, 1 / 2, 1 / 3, 1 / 3),
        ("only C", "AB", True, 1, 1, 1 / 2, 1 / 2),
        ("only C", "C", False, 0, 0, 0, 0),
    ],
)
def test_the_textbook_cases(case, names, but_for, ch, hm, live, replay):
    for name in names:
        cause = scores_of(case)[name]
        assert (cause["but_for"], cause["actual_cause"]) == (but_for, hm > 0)
        measures = ("responsibility_ch", "responsibility", "shapley", "shapley_replay")
        assert [cause[m] for m in measures] == pytest.approx([ch, hm, live, replay])


@pytest.mark.parametrize(
    ("case", "count", "size"),
    [
        ("11-0", 462, 6),
        ("6-5", 6, 1),
        ("9-1", 84, 3),
        ("and", 2, 1),
        ("or", 1, 2),
        ("sequential", 2, 1),
        ("all decline", 3, 2),
        ("only C", 2, 1),
    ],
)
def test_the_minimal_causes(case, count, size):
    search = actual_causes(situation_of(case)[1], Effort())
    assert search.complete
    assert [len(cause.members) for cause in search.causes] == [size] * count


def test_suzy_is_a_cause_alone_with_billys_miss_frozen():
    causes = actual_causes(situation_of("rocks")[1], Effort()).causes
    assert Cause(frozenset({"suzy"}), frozen=frozenset({"billy_hits"})) in causes


@pytest.mark.parametrize(
    ("case", "name", "expected"),
    [
        ("6-5", "v0", [126 / 319, 126 / 319, 63 / 256, 4925 / 12288]),
        ("9-1", "v0", [42 / 65, 42 / 233, 21 / 128, 421 / 2048]),
        ("and", "match", [1, 1 / 2, 1 / 2, 1 / 2]),
        ("or", "match", [1 / 2, 1, 1 / 2, 3 / 4]),
        ("rocks", "suzy", [1 / 2, 1, 1 / 2, 3 / 4]),
        ("rocks", "billy", [1 / 2, 1, 1 / 2, 1 / 2]),
    ],
)
def test_necessity_sufficiency_difference_and_blame_over_fair_coins(case, name, expected):
    model, situation = situation_of(case)
    contexts = possible_contexts(situation.model, model.prior, Effort())
    scores = [
        measure(contexts, name, 1, 0) for measure in (necessity, sufficiency, difference_made)
    ]
    scores.append(degree_of_blame(contexts, name, 1, Effort()))
    assert [score.value for score in scores] == pytest.approx(expected)
    assert {score.method for score in scores} == {"exact"}


def test_sampled_shapley_shares_of_the_nine_to_one_vote():
    model, situation = situation_of("9-1")
    effort = Effort(exact_players=0, samples=2000)
    shares = shapley_shares(situation, model.players, effort, replay=False)
    assert [share.value for share in shares.values()] == pytest.approx([1 / 9] * 9 + [0], abs=0.03)
    low, high = shares["v0"].interval
    # The allowance for skew widens it a little beyond the normal interval.
    assert low < 1 / 9 < high and 1 < (high - low) / (2 * 1.96 * (8 / 81 / 2000) ** 0.5) < 1.3


def test_one_of_ten_shooters_is_responsible_and_all_share_the_blame():
    causes = blame_causal_model(firing_squad()).summary()["causes"]
    assert [cause["responsibility"] for cause in causes.values()] == [0, 0, 0, 1, 0, 0, 0, 0, 0, 0]
    assert [cause["blame"] for cause in causes.values()] == pytest.approx([1 / 10] * 10)
