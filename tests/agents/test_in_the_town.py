"""The model path with the real town and a real database."""

import pytest

import longtown
from benchmarks.fault_drill_endpoints import transport_drill
from longtown.agents.prompts.tokens import HEADROOM
from longtown.scenarios.town.toolbox import TownToolbox
from tests.support.endpoint import Endpoint
from tests.support.wire import Fault, Said


@pytest.fixture
def db(tmp_path):
    return tmp_path / "town.db"


def test_a_town_of_mocks_is_the_town_of_their_scripted_twins(db):
    hashes = {longtown.run(model=model, days=1, db=db).state_hash for model in ("mock", "scripted")}
    assert len(hashes) == 1


@pytest.mark.slow
def test_three_requests_in_ten_failing_leave_the_hash_unchanged():
    drill = transport_drill("openai/loop", 3, 0.15, list(Endpoint.faults), seed=2)
    assert drill.failed > 5 and drill.actions > 5
    assert drill.rough_hash == drill.calm_hash
    assert drill.tokens_paid_for == drill.tokens_reported


def test_a_town_has_one_hash_in_either_wire_format(db):
    with Endpoint() as endpoint:
        world = {"agents": 2, "days": 0.05, "api_base": endpoint.url}
        runs = [longtown.run(world, model=f"{p}/loop", db=db) for p in ("openai", "anthropic")]
    assert runs[0].actions and runs[0].state_hash == runs[1].state_hash


@pytest.mark.parametrize(("mode", "context"), [("native", 8192), ("native", 6144), ("json", 3200)])
def test_prompts_fit_the_context_that_they_are_told_to(mode, context, db):
    crowded = {"news_tokens": 5000, "recall_tokens": 5000}
    world = {"days": 0.25, "tool_mode": mode, "context_tokens": context, "prompts": crowded}
    world["max_tokens"] = 400
    longest = longtown.run(world, model="mock", db=db).table("model_calls")["prompt_tokens"].max()
    assert longest * HEADROOM + 400 <= context


def test_no_key_reaches_the_database_even_when_the_server_quotes_it(db, monkeypatch):
    key = "key-that-must-not-be-kept"
    monkeypatch.setenv("OPENAI_API_KEY", key)
    with Endpoint(script=[Fault(401, f"Revoked: {key}")], key=key) as endpoint:
        with pytest.raises(longtown.Paused, match="longtown resume keyed"):
            world = {"api_base": endpoint.url, "api_key_env": "OPENAI_API_KEY", "days": 0.02}
            longtown.run(world, model="openai/loop", name="keyed", db=db)
        assert "Revoked" in longtown.open_run("keyed", db=db).reason
        assert not any(key.encode() in file.read_bytes() for file in db.parent.glob("*.db*"))
        assert longtown.resume("keyed", db=db).status == "finished"
    assert sum(asked.is_probe for asked in endpoint.requests) == 3
    assert longtown.replay("keyed", db=db).matches


def test_embeddings_are_recorded_so_that_a_run_replays_without_their_server(db):
    with Endpoint() as endpoint:
        world = {"days": 0.1, "agents": 3, "memory": {"embedding_model": "openai/embed"}}
        run = longtown.run(world, model="mock", api_base=endpoint.url, db=db)
    assert any(asked.body["input"] != ["a test"] for asked in endpoint.answered)
    assert longtown.replay(run.name, db=db).matches


@pytest.mark.parametrize("tools_change", [False, True])
def test_signed_thinking_goes_back_only_with_the_tools_that_it_was_made_with(
    db, monkeypatch, tools_change
):
    if tools_change:
        monkeypatch.setattr(TownToolbox, "standing", ())
    walk = Said(calls=[("go_to", {"place": "food"})], thinking="I am hungry.")
    with Endpoint(script=[walk, Said("Done.")]) as endpoint:
        world = {"agents": 1, "days": 0.02, "api_base": endpoint.url}
        longtown.run(world, model="anthropic/loop", db=db)
    before, after = endpoint.turns
    assert (after.tools != before.tools) == tools_change
    assert ("I am hungry." in str(after.body["messages"])) != tools_change
    assert "You are at" in str(after.body["messages"][-1])
