"""The fast searches against the definitions, and the Shapley axioms, on generated models."""

import itertools
import random

import pytest

from longtown.responsibility.causal_model import blame_causal_model, load_model
from longtown.responsibility.causes import responsibility_ch, responsibility_hm
from longtown.responsibility.measures import shapley_shares
from longtown.responsibility.situations import Counterfactuals, Effort
from tests.support.causal_models import vote


def formula(chance, names):
    a, b, c = (f"({chance.choice(['', '', 'not '])}{chance.choice(names)})" for _ in range(3))
    return f"{a} {chance.choice(['and', 'or', '!='])} ({b} {chance.choice(['and', 'or'])} {c})"


def generated(seed):
    chance = random.Random(seed)
    variables = {name: {"actual": chance.randint(0, 1)} for name in "ab"}
    for name in "cde":
        variables[name] = {"equation": formula(chance, list(variables))}
    outcome = formula(chance, list(variables))
    model = load_model({"outcome": outcome, "variables": variables})
    if not model.solve(model.context).happened:
        model = load_model({"outcome": f"not ({outcome})", "variables": variables})
    return Counterfactuals(model).situation(model.context)


def subsets(names):
    return [set(c) for size in range(len(names) + 1) for c in itertools.combinations(names, size)]


def hm_by_definition(situation, name):
    actual, names = situation.actual.values, set(situation.model.factors)

    def witnesses(members):
        return [
            len(frozen)
            for values in itertools.product([0, 1], repeat=len(members))
            for frozen in subsets(names - members)
            if not situation.under(
                dict(zip(members, values, strict=True)) | {n: actual[n] for n in frozen}
            ).happened
        ]

    found = {frozenset(x): min(sizes) for x in subsets(names) if (sizes := witnesses(x))}
    minimal = [x for x in found if name in x and not any(other < x for other in found)]
    return max((1 / (len(x) + found[x]) for x in minimal), default=0)


def ch_by_definition(situation, name):
    actual, others = situation.actual.values, set(situation.model.factors) - {name}
    degrees = [0]
    for held in subsets(others):
        for values in itertools.product([0, 1], repeat=len(held)):
            setting = dict(zip(held, values, strict=True))
            if not situation.under(setting | {name: 1 - actual[name]}).happened and all(
                situation.under(setting | {n: actual[n] for n in reset | {name}}).happened
                for reset in subsets(others - held)
            ):
                degrees.append(1 / (1 + sum(setting[n] != actual[n] for n in held)))
    return max(degrees)


@pytest.mark.parametrize("seed", range(30))
def test_the_searches_agree_with_brute_force(seed):
    situation = generated(seed)
    for name in situation.model.factors:
        assert responsibility_hm(situation, name, Effort()).value == hm_by_definition(
            situation, name
        )
        assert responsibility_ch(situation, name, Effort()).value == ch_by_definition(
            situation, name
        )


@pytest.mark.parametrize("replay", [False, True])
@pytest.mark.parametrize("exact_players", [12, 0])
@pytest.mark.parametrize("seed", range(8))
def test_shapley_shares_are_efficient_symmetric_and_ignore_a_null_player(
    seed, exact_players, replay
):
    chance = random.Random(seed)
    variables = {name: {"actual": 1, "agent": name} for name in ("twin", "other_twin", "a", "null")}
    inputs = ["a", "(twin and other_twin)", "(twin or other_twin)"]
    for name in "bc":
        variables[name] = {"equation": formula(chance, inputs), "agent": name}
        inputs.append(name)
    harm = " + ".join(f"{chance.randint(-5, 9)} * ({formula(chance, inputs)})" for _ in range(3))
    model = load_model({"outcome": "a", "harm": harm, "variables": variables})
    situation = Counterfactuals(model).situation(model.context)
    effort = Effort(exact_players=exact_players, samples=100, seed=seed)

    shares = shapley_shares(situation, model.players, effort, replay=replay)

    nobody = situation.under(dict.fromkeys(model.players, 0)).harm
    assert sum(s.value for s in shares.values()) == pytest.approx(situation.actual.harm - nobody)
    assert shares["null"].value == 0
    noise = sum(shares[n].bounds[1] - shares[n].bounds[0] for n in ("twin", "other_twin"))
    assert shares["twin"].value == pytest.approx(shares["other_twin"].value, abs=noise + 1e-9)


@pytest.mark.slow
def test_a_large_vote_is_sampled_and_says_so():
    result = blame_causal_model(vote(19, 2, 11))
    yes, no = result.causes["v0"].scores, result.causes["v20"].scores
    assert not result.exact
    for measure in ("responsibility", "responsibility_ch"):
        assert (yes[measure].value, yes[measure].method) == (1 / 9, "sampled")
        assert no[measure].value == 0
    # 10 of the other 20 fair coins make a voter pivotal.
    for measure, truth in (("shapley", 1 / 19), ("difference", 184_756 / 2**20)):
        low, high = yes[measure].interval
        assert yes[measure].value == pytest.approx(truth, abs=high - low)
