import pytest

import longtown

PRICED = {"endpoints": {"mock": {"price": {"input": 10, "output": 50}}}}


def played(command, config, db):
    return command(config, db=db, report=False, workers=1)


def test_cross_play_is_estimated_with_its_slips_and_searches(db):
    small = {"games": ["dilemma"], "repeats": 1, "rounds": 4, "search": 3, **PRICED}
    config = small | {"models": {"mock/selfish": 1}, "probes": ["scripted/defector"]}
    expected = longtown.estimate_crossplay(config, workers=1)
    actual = played(longtown.crossplay, config, db)
    assert expected.runs == actual.runs
    assert actual.model_calls <= expected.model_calls <= 1.25 * actual.model_calls
    assert actual.cost_usd <= expected.cost_usd <= 1.25 * actual.cost_usd


@pytest.mark.parametrize("organisation", ["pairwise", "broadcast", "manager", "alone"])
def test_flag_games_that_run_their_length_are_estimated_to_the_call(organisation, db):
    config = {"agents": [3], "trials": 2, "rounds": 2, "organisations": [organisation], **PRICED}
    config["models"] = {"mock/civic": 1}
    expected, actual = (
        longtown.estimate_flags(config, workers=1),
        played(longtown.flags, config, db),
    )
    assert (expected.runs, expected.model_calls) == (actual.runs, actual.model_calls)
    assert expected.cost_usd == pytest.approx(actual.cost_usd, rel=0.1)


def test_an_estimate_does_not_count_on_early_agreement_or_on_reused_replies(db):
    config = {"agents": [2], "trials": 1, "countries": ["France"], "patch": True, **PRICED}
    config["models"] = {"mock/civic": 1}
    expected, actual = (
        longtown.estimate_flags(config, workers=1),
        played(longtown.flags, config, db),
    )
    games, probes, crops = 3 * (2 + 10 * 4), 2 * 11, 3 * 11
    assert expected.model_calls == games + probes + crops > actual.model_calls
    assert expected.cost_usd > actual.cost_usd


@pytest.mark.slow
def test_each_model_has_its_own_cost_and_an_unknown_price_is_not_zero():
    config = {"agents": [4], "trials": 1, "rounds": 1, "organisations": ["alone"]}
    config["endpoints"] = {"mock/civic": {"price": {"input": 1, "output": 1}}}
    team = ["mock/civic=2", "openai/unheard-of", "scripted/civic"]
    found = longtown.estimate_flags(config, model=team, workers=1)
    priced, unpriced = found.models
    assert (priced.model_calls, unpriced.model_calls, found.model_calls) == (4, 2, 6)
    assert (priced.cost_usd > 0, unpriced.cost_usd, found.cost_usd) == (True, None, None)


def test_scripted_agents_cost_nothing():
    found = longtown.estimate_flags(workers=1)
    assert (found.runs, found.model_calls, found.cost_usd) == (7 * 56, 0, 0)
