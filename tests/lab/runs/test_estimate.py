import json

import pytest

import longtown
from tests.support.endpoint import Endpoint

PRICED = {"priced": {"model": "openai/loop", "price": {"input": 2, "output": 10, "cached": 0.2}}}


def test_an_estimate_is_near_a_mock_run_of_another_seed(tmp_path):
    run = longtown.run(model="mock", days=0.5, seed=77, db=tmp_path / "town.db")
    calls = run.table("model_calls")
    used = calls["prompt_tokens"].sum() + calls["completion_tokens"].sum()
    assert longtown.estimate(model="mock", days=0.5).tokens == pytest.approx(used, rel=0.25)


def test_an_estimate_prices_each_model_and_calls_none(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with Endpoint() as endpoint:
        world = {"days": 0.1, "api_base": endpoint.url, "endpoints": PRICED}
        estimate = longtown.estimate(world, model=["priced=2", "mock/civic=1", "scripted=3"])
    assert endpoint.requests == [] and list(tmp_path.iterdir()) == []
    priced, mock = estimate.models
    expected = (2 * priced.prompt_tokens + 10 * priced.completion_tokens) / 1e6
    assert priced.cost_usd == pytest.approx(expected, rel=0.01)
    assert priced.cost_usd_cached < priced.cost_usd < priced.cost_usd_if_restless
    assert mock.cost_usd is None and json.loads(json.dumps(estimate.as_json()))["cost_usd"] is None
    assert "Price unknown" in estimate.describe()


def test_a_world_of_scripted_agents_makes_no_calls():
    assert "no model call" in longtown.estimate(days=0.1).describe()


def test_an_estimate_does_not_count_on_agents_dying():
    world = {"days": 0.5, "agents": 4}
    gone = [{"kind": "departure", "tick": 12, "agents": ["Ada", "Bram", "Cleo", "Dov"]}]
    whole, cut = (longtown.estimate(world, model="mock/civic", shocks=s) for s in ([], gone))
    assert cut.models[0].calls_if_restless == whole.models[0].calls_if_restless == 4 * 24 * 4
