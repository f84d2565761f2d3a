"""A real model, too small to call tools natively or to be wise."""

import os

import pytest

import longtown

pytestmark = [pytest.mark.small_model, pytest.mark.timeout(1500)]


def test_a_real_model_chooses_valid_actions_and_the_run_replays_without_it(tmp_path, monkeypatch):
    db = tmp_path / "small.db"
    address = os.environ["LONGTOWN_TEST_MODEL_URL"]
    # One request at a time, since the server samples differently in a batch.
    world = {
        "agents": 2,
        "days": 1 / 48,
        "max_tokens": 300,
        "params": {"seed": 1},
        "concurrency": 1,
        "turn": {"steps": 2, "reaction_steps": 0},
        "retries": {"timeout_seconds": 900},
    }
    run = longtown.run(world, model="openai/small", api_base=address, db=db)
    assert run.config["endpoints"]["openai/small"]["tool_mode"] == "json"
    assert run.table("actions")["ok"].any()

    monkeypatch.setattr("litellm.acompletion", None)
    replay = longtown.replay(run.name, db=db)
    assert replay.matches and replay.state_hash == run.state_hash
