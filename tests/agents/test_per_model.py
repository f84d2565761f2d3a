import json

import pytest

import longtown
from tests.support.endpoint import Endpoint

SMALL = {"days": 1, "tick_minutes": 240}


def test_two_architectures_play_side_by_side(db, tmp_path):
    (tmp_path / "terse").mkdir()
    (tmp_path / "terse" / "system.md").write_text("Be terse, $name.")
    forgetful = {
        "model": "mock/civic",
        "prompts": {"folder": str(tmp_path / "terse")},
        "memory": {"reflective": False, "episodic": False},
    }
    settings = SMALL | {"model": {"forgetful": 1, "mock/civic": 1}, "db": db}
    settings |= {"endpoints": {"forgetful": forgetful}}
    settings |= {"prompts": {"templates": {"turn": "Shared. $situation\n\nRecalled: $recalled"}}}
    run = longtown.run(**settings)
    halves = longtown.resume(longtown.run(**settings | {"days": 0.5}), days=1)

    def prompts(agent):
        calls = run.table("model_calls").filter(agent=agent, purpose="turn", step=0)
        return [[m["content"] for m in json.loads(each)["messages"]] for each in calls["request"]]

    assert {system for system, _ in prompts("Ada")} == {"Be terse, Ada."}
    assert all("You live in Longtown" in system for system, _ in prompts("Bram"))
    assert all(turn.startswith("Shared.") for _, turn in prompts("Ada") + prompts("Bram"))
    assert any("Recalled:" in turn for _, turn in prompts("Bram"))
    assert not any("Recalled:" in turn for _, turn in prompts("Ada"))
    assert run.table("decisions").filter(purpose="reflection")["agent"].to_list() == ["Bram"]
    assert halves.state_hash == run.state_hash
    assert longtown.replay(run).matches


def test_a_models_budget_leaves_the_other_budgets_as_the_config_has_them(db):
    settings = SMALL | {"agents": 2, "model": "mock/civic", "db": db}
    shared = longtown.run(**settings, prompts={"recall_tokens": 0, "news_tokens": 30})
    own = {"mock/civic": {"prompts": {"recall_tokens": 0}}}
    split = longtown.run(**settings, prompts={"news_tokens": 30}, endpoints=own)
    usual = longtown.run(**settings)
    requests = [run.table("model_calls")["request"].to_list() for run in (shared, split, usual)]
    assert requests[0] == requests[1] != requests[2]


@pytest.mark.parametrize("model", ["openai/loop", "anthropic/loop"])
def test_a_request_names_its_run_agent_and_tick_outside_its_body(db, model):
    bodies = []
    for name in ("one", "café 2"):
        with Endpoint() as endpoint:
            longtown.run(name=name, model=model, api_base=endpoint.url, agents=1, days=0.02, db=db)
        last = endpoint.answered[-1]
        bodies.append(last.body)
    headers = {name.lower(): value for name, value in last.headers.items()}
    said = [headers[f"x-longtown-{name}"] for name in ("run", "agent", "tick", "purpose")]
    assert said == ["caf%C3%A9%202", "Ada", "1", "turn"]
    assert bodies[0] == bodies[1]
