import json

import pytest

import longtown
from longtown.agents.caching import PromptCache
from longtown.agents.prompts.tokens import tokens_in
from longtown.world.inputs import ModelCall
from tests.support.endpoint import Endpoint
from tests.support.wire import Said


def request(agent="Ada", turn="Go.", briefing=1000):
    system = f"{'x' * 4 * briefing}\n\nYou are {agent}.{'y' * 400}"
    messages = [{"role": "system", "content": system}, {"role": "user", "content": turn}]
    return ModelCall("m", messages, prompt_tokens=10**6)


def test_a_prefix_is_written_once_and_then_read_by_every_agent_until_it_expires():
    cache = PromptCache(1000, only_marked=True)
    assert cache.serve(request(), 0, batch=1) == (0, 1112)
    assert cache.serve(request("Ben"), 0, batch=1) == (0, 1112)
    assert cache.serve(request("Cyd"), 200, batch=2) == (1004, 108)
    assert cache.serve(request("Cyd", "Again."), 400, batch=3) == (1112, 0)
    assert cache.serve(request(), 400, batch=4) == (1004, 108)
    assert cache.serve(request(), 701, batch=5) == (0, 1112)


def test_nothing_is_cached_below_the_minimum():
    cache = PromptCache(4096, only_marked=True)
    assert [cache.serve(request(), 0, batch) for batch in (1, 2)] == [(0, 0), (0, 0)]


def test_a_provider_that_needs_no_marks_caches_the_whole_conversation():
    cache = PromptCache(1024, only_marked=False)
    cache.serve(request(), 0, batch=1)
    assert cache.serve(request(), 1, batch=2) == (1117, 0)


def test_every_turn_of_a_town_starts_with_the_same_tools_and_they_reach_claudes_minimum(db):
    run = longtown.run(model="mock", agents=4, days=1, db=db)
    calls = run.table("model_calls").filter(purpose="turn")
    (tools,) = {json.dumps(json.loads(each)["tools"], separators=",:") for each in calls["request"]}
    assert tokens_in(tools) > 4096
    assert '"name":"vote"' in tools and '"name":"steal"' not in tools
    assert "use_tool" in "".join(calls["reply"])
    assert "use_tool" not in run.table("actions")["tool"]


def play(db, *script):
    with Endpoint(lambda _: Said("Done."), script=script) as endpoint:
        world = {"agents": 1, "days": 0.02, "api_base": endpoint.url, "tool_mode": "native"}
        run = longtown.run(world, model="anthropic/loop", db=db)
    return run, [asked for asked in endpoint.requests if not asked.is_probe]


@pytest.mark.parametrize("arguments", ['{"name": "a", "text": "b"}', {"name": "a", "text": "b"}])
def test_a_discovered_tool_is_described_after_the_prefix_and_called_through_use_tool(db, arguments):
    write = ("use_tool", {"tool": "write_file", "arguments": arguments})
    learn = Said(calls=[write, ("load_skill", {"skill": "files"})])
    run, (first, second, _) = play(db, learn, Said(calls=[write]))
    assert "write_file" not in json.dumps(first.body)
    assert "- write_file(" in json.dumps(second.body["messages"])
    assert (first.body["tools"], first.body["system"]) == (
        second.body["tools"],
        second.body["system"],
    )
    done = run.table("actions").select("tool", "ok").rows()
    assert done == [("write_file", False), ("load_skill", True), ("write_file", True)]


def test_arguments_that_use_tool_cannot_read_are_a_bad_reply_and_no_action(db):
    run, _ = play(db, Said(calls=[("use_tool", {"tool": "steal", "arguments": '{"victim": "B'})]))
    assert run.actions == 0
    assert "retried" in run.table("decisions")["troubles"][0]
