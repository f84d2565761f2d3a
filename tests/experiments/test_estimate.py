import json

import pytest

import longtown
from longtown.agents.endpoints.litellm_setup import load_litellm, shipped_table
from longtown.engine.registry import build_scenario, read_config
from longtown.engine.simulation import Simulation
from tests.support.endpoint import Endpoint

PRICED = {"priced": {"model": "openai/loop", "price": {"input": 2, "output": 10, "cached": 0.2}}}


def test_an_estimate_is_near_the_mean_of_mock_runs_of_other_seeds(db):
    runs = [longtown.run(model="mock", days=0.5, seed=seed, db=db) for seed in (77, 78, 79)]
    calls = [run.table("model_calls") for run in runs]
    used = sum(each["prompt_tokens"].sum() + each["completion_tokens"].sum() for each in calls) / 3
    found = longtown.estimate(model="mock", days=0.5)
    assert found.prompt_tokens + found.completion_tokens == pytest.approx(used, rel=0.25)


def test_an_estimate_prices_each_model_and_calls_none(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with Endpoint() as endpoint:
        world = {"days": 0.1, "api_base": endpoint.url, "endpoints": PRICED}
        estimate = longtown.estimate(world, model=["priced=2", "mock/civic=1", "scripted=3"])
    assert endpoint.requests == [] and list(tmp_path.iterdir()) == []
    priced, mock = estimate.models
    expected = (2 * priced.prompt_tokens + 10 * priced.completion_tokens) / 1e6
    assert priced.cost_usd == pytest.approx(expected, rel=0.01)
    assert priced.cost_usd_cached < priced.cost_usd < priced.cost_usd_without_rest
    assert mock.cost_usd == 0 and estimate.cost_usd == pytest.approx(priced.cost_usd)
    assert json.loads(json.dumps(estimate.summary())) == estimate.summary()
    assert str(estimate).startswith("If all 6 agents live")


@pytest.mark.parametrize(
    ("settings", "least", "most"),
    [
        ({}, 0.2, 0.6),
        ({"tool_mode": "json"}, 1, 1),  # Its prompt is under the minimum of 4,096 tokens.
        ({"realtime": 1, "agents": 1, "turn": {"steps": 1}}, 1.1, 1.25),  # Each write expires.
    ],
)
def test_an_estimate_follows_the_providers_rules_for_its_cache(settings, least, most):
    world = {"agents": 4, "days": 0.5} | settings
    found = longtown.estimate(world, model="anthropic/claude-haiku-4-5")
    assert least <= found.cost_usd_cached / found.cost_usd <= most


def test_an_estimate_counts_the_probe(db):
    with Endpoint() as endpoint:
        world = {"agents": 1, "days": 0.02, "api_base": endpoint.url}
        real, mock = (longtown.estimate(world, model=name) for name in ("openai/loop", "mock"))
        longtown.run(world, model="openai/loop", db=db)
    probes = [asked.tokens for asked in endpoint.requests if asked.is_probe]
    assert real.model_calls - mock.model_calls == len(probes) == 3
    assert real.prompt_tokens - mock.prompt_tokens == pytest.approx(sum(probes), rel=0.15)


def test_an_unknown_price_leaves_the_total_unknown():
    estimate = longtown.estimate(model=["openai/unlisted=1", "mock/civic=1"], days=0.05)
    assert estimate.cost_usd is None
    assert "Price unknown" in str(estimate)


def test_an_estimate_catches_a_misspelt_stand_in():
    with pytest.raises(longtown.BadInput, match="Did you mean 'scripted'"):
        longtown.estimate(model="scriptd", days=0.05)


def test_a_world_of_scripted_agents_makes_no_calls():
    assert "no model call" in str(longtown.estimate(days=0.1))


def test_an_outside_seats_decisions_are_not_model_calls():
    estimate = longtown.estimate(model={"outside": 1, "mock/civic": 1}, days=0.1)
    assert [each.model for each in estimate.models] == ["mock/civic"]


def test_an_estimate_does_not_count_on_agents_dying():
    world = {"days": 0.5, "agents": 4}
    gone = [{"kind": "departure", "tick": 12, "agents": ["Ada", "Bram", "Cleo", "Dov"]}]
    whole, cut = (longtown.estimate(world, model="mock/civic", shocks=s) for s in ([], gone))
    assert (
        cut.models[0].model_calls_without_rest
        == whole.models[0].model_calls_without_rest
        == 4 * 24 * (4 + 12 / 2)
    )


def test_a_model_that_takes_over_after_the_rehearsed_days_is_counted(monkeypatch):
    world = {"days": 4, "agents": 2, "tick_minutes": 360, "models": {"scripted/civic": 2}}
    shocks = [{"kind": "model", "day": 3, "model": "mock/civic"}]
    whole = longtown.estimate(world, shocks=shocks)
    monkeypatch.setattr("longtown.experiments.estimate._REHEARSED", 16)
    in_part = longtown.estimate(world, shocks=shocks)
    assert in_part.rehearsed_days == 2
    assert in_part.model_calls == pytest.approx(whole.model_calls, rel=0.25)


def test_an_estimate_asks_for_no_embedding_and_says_that_it_leaves_them_out(caplog):
    with Endpoint() as endpoint:
        memory = {"embedding_model": "openai/embed"}
        longtown.estimate(days=0.05, agents=2, api_base=endpoint.url, memory=memory)
    assert endpoint.requests == [] and "leaves out the embeddings" in caplog.text


def test_an_estimate_names_the_model_that_an_alarm_would_bring_in(caplog):
    shocks = [{"kind": "model", "model": model} for model in ("scripted/civic", "openai/gpt-4o")]
    longtown.estimate(days=0.05, agents=2, warning={"file": "w.json", "shocks": shocks})
    assert caplog.messages == ["This leaves out openai/gpt-4o, which an alarm would bring in."]


def test_the_largest_world_is_estimated_from_a_sample_in_which_each_model_counts_in_full():
    world = {"agents": 100_000, "days": 36_500, "tick_minutes": 720}
    world["models"] = {"mock/civic": 3, "mock/selfish": 9_997, "scripted/passive": 90_000}
    shocks = [{"kind": "model", "tick": 1, "model": "mock/hostile", "agents": ["Bram"]}]
    found, shocked = (longtown.estimate(world, shocks=each) for each in ([], shocks))
    steps = 36_500 * 2 * (4 + 12 / 2)
    assert (found.agents, found.rehearsed_agents) == (100_000, 51)
    assert [each.model_calls_without_rest / steps for each in found.models] == [3, 9_997]
    assert shocked.models[0].model_calls_without_rest == steps
    study = longtown.estimate_study({"name": "vast", "seeds": 2, "world": world}, workers=1)
    assert study.model_calls == pytest.approx(2 * found.model_calls, rel=0.5)


def test_a_shock_outside_the_sample_is_checked_against_the_whole_world():
    world = {"agents": 151, "days": 0.02, "models": {"scripted/passive": 1}}
    last = list(Simulation(build_scenario(read_config(world))).world.agents)[-1]
    longtown.estimate(world, shocks=[{"kind": "departure", "tick": 1, "agents": [last]}])
    with pytest.raises(longtown.BadInput, match="Nobody"):
        longtown.estimate(world, shocks=[{"kind": "departure", "tick": 1, "agents": ["Nobody"]}])


def test_the_prices_that_a_dry_run_reads_from_a_file_are_those_that_litellm_loads():
    shipped, loaded = shipped_table(), load_litellm().model_cost
    priced = {name: facts for name, facts in shipped.items() if "input_cost_per_token" in facts}
    assert len(priced) > 1000 and not loaded.keys() - shipped.keys()
    assert all(facts.items() <= loaded[name].items() for name, facts in priced.items())
