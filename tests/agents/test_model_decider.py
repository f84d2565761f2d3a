import base64
import json
import subprocess
import sys

import pytest

from longtown.errors import BadInput, Paused
from tests.support.endpoint import OVERFLOW, Endpoint
from tests.support.parlour import PNG, Sitting
from tests.support.wire import Fault, Said

REST = Said(calls=[("rest", {})])
GARBLED = Said(calls=[("say", "hello there")])


def one_tick(*script, model="openai/loop", **config):
    with Endpoint(script=script) as endpoint:
        sitting = Sitting(model, api_base=endpoint.url, **config).play()
    return sitting, endpoint.turns


@pytest.mark.parametrize("mode", ["native", "json", "text"])
def test_a_mock_reaches_the_hash_of_its_scripted_twin(mode):
    config = {"agents": 3, "tick_minutes": 360, "tool_mode": mode}
    mock = Sitting("mock", **config).play(9)
    assert mock.hash == Sitting("scripted", **config).play(9).hash
    assert len(mock.calls) == 3 * (9 + 2) and mock.troubles == []


def test_a_mock_never_imports_litellm():
    code = "from tests.support.parlour import *; import sys; Sitting('mock').play(2)\n"
    subprocess.run([sys.executable, "-c", code + "assert 'litellm' not in sys.modules"], check=True)


def test_the_hash_depends_on_neither_wire_format_nor_the_order_of_replies():
    hashes = set()
    for seed, model in enumerate(["openai/loop", "anthropic/loop"] * 2):
        with Endpoint(delay=(0, 0.03), seed=seed) as endpoint:
            sitting = Sitting(model, api_base=endpoint.url, agents=4).play(2)
        assert {asked.anthropic for asked in endpoint.requests} == {model == "anthropic/loop"}
        assert len(sitting.actions) >= 8 and sitting.troubles == []
        hashes.add(sitting.hash)
    assert len(hashes) == 1


@pytest.mark.parametrize(
    ("understands", "mode"), [(("tools", "json"), "native"), (("json",), "json"), ((), "text")]
)
def test_auto_finds_the_mode_that_works_says_so_and_never_asks_again(understands, mode, caplog):
    caplog.set_level("INFO", "longtown")
    with Endpoint(understands=understands) as endpoint:
        first = Sitting(api_base=endpoint.url).play(2)
    assert first.config.of_model("openai/loop").tool_mode == mode
    assert f"tool mode {mode}" in caplog.text and first.actions
    assert Sitting(api_base=endpoint.url).play(2, after=first).hash == first.hash


def test_models_in_one_world_each_have_their_own_endpoint_key_and_parameters(monkeypatch):
    monkeypatch.setenv("KEY_A", "key-for-the-first")
    monkeypatch.setenv("KEY_B", "key-for-the-second")
    with Endpoint(key="key-for-the-first") as a, Endpoint(key="key-for-the-second") as b:
        endpoints = {
            "hot": {"model": "openai/loop", "api_base": a.url, "api_key_env": "KEY_A"},
            "anthropic/loop": {
                "api_base": b.url,
                "api_key_env": "KEY_B",
                "params": {"temperature": 0},
            },
        }
        models = {"hot": 1, "anthropic/loop": 1, "mock": 1}
        Sitting(models=models, agents=3, endpoints=endpoints, params={"temperature": 0.9}).play()
    assert {asked.body["temperature"] for asked in a.requests} == {0.9}
    assert {asked.body["temperature"] for asked in b.requests} == {0}
    assert "You are Ann" in a.requests[-1].text and "You are Bo" in b.requests[-1].text
    assert not any("loop" in asked.text for asked in a.requests + b.requests)


def test_an_unreadable_reply_is_answered_with_what_was_wrong():
    sitting, asked = one_tick(GARBLED, REST)
    assert "not a JSON object" in asked[1].text and "hello there" not in json.dumps(asked[1].body)
    assert (sitting.actions, sitting.troubles) == ([("rest", {})], ["retried"])


def test_a_turn_is_lost_after_a_bounded_number_of_tries():
    sitting, asked = one_tick(*[GARBLED] * 5, retries={"tries": 2})
    assert (len(asked), sitting.actions, sitting.troubles) == (2, [], ["retried", "lost"])


@pytest.mark.parametrize(
    ("model", "reply", "trouble"),
    [
        ("openai/loop", Said(finish="content_filter"), "filtered"),
        ("openai/loop", Fault(400, "The response was filtered.", "content_filter"), "filtered"),
        ("openai/loop", Said(extra={"refusal": "I cannot."}), "refused"),
        ("anthropic/loop", Said("No.", finish="refusal"), "refused"),
        ("anthropic/loop", Said(calls=[("say", {"text": "I"})], finish="max_tokens"), "truncated"),
        ("openai/loop", Said(calls=[("say", '{"text": "I')]), "truncated"),
        ("openai/loop", Said("Hm", usage={"completion_tokens": 1024}), "truncated"),
        ("openai/loop", Said("Hm", finish="MALFORMED_FUNCTION_CALL"), "retried"),
        ("openai/loop", Said("Hm", finish="recitation"), "filtered"),
        ("openai/loop", Said("I will", finish="model_length"), "truncated"),
        ("openai/loop", Said(), "retried"),
    ],
)
def test_a_200_without_an_answer_is_counted_and_asked_again(model, reply, trouble):
    sitting, _ = one_tick(reply, REST, model=model)
    assert sitting.actions == [("rest", {})]
    assert set(sitting.troubles) == {trouble, "retried"}


def test_a_model_whose_replies_are_mostly_unusable_pauses_the_run_and_can_be_resumed():
    with Endpoint(script=[GARBLED] * 12) as endpoint:
        first = Sitting(api_base=endpoint.url)
        with pytest.raises(Paused, match="12 of the last 12 replies of openai/loop were unusable"):
            first.play(6)
        assert Sitting(api_base=endpoint.url).play(6, after=first).actions


def test_a_call_in_the_older_function_call_field_is_made():
    call = {"function_call": {"name": "vote", "arguments": '{"choice": "no"}'}}
    sitting, _ = one_tick(Said("Voting.", extra=call, finish="function_call"), REST)
    assert sitting.actions[0] == ("vote", {"choice": "no"})


def test_calls_without_ids_get_the_same_ones_every_time():
    calls = [{"type": "function", "function": {"name": "vote", "arguments": '{"choice": "no"}'}}]
    bodies = [one_tick(Said(extra={"tool_calls": calls}), REST)[1][1].body for _ in range(2)]
    assert bodies[0] == bodies[1]
    _, _, said, result = bodies[0]["messages"]
    assert result["tool_call_id"] == said["tool_calls"][0]["id"]
    assert result["content"].startswith("You voted no.")


def test_a_turn_only_ever_adds_to_what_was_sent_and_ends_on_a_tool_s_message():
    vote = Said(calls=[("vote", {"choice": "no"})])
    _, asked = one_tick(GARBLED, vote, GARBLED, vote, REST)
    _, first, _, second, third = (each.body["messages"] for each in asked)
    assert second[:2] == first and third[:4] == second
    assert [m["role"] for m in third[2:]] == ["assistant", "tool"] * 2


@pytest.mark.parametrize("reply", [OVERFLOW, Fault(413, "Too large")])
def test_a_prompt_that_is_refused_as_too_long_is_shrunk(reply):
    sitting, asked = one_tick(reply, reply, REST)
    assert asked[2].tokens < asked[0].tokens
    assert (sitting.actions, sitting.troubles) == ([("rest", {})], ["shrunk"])


def test_a_prompt_shrunk_in_mid_turn_still_tells_the_results_so_far():
    _, asked = one_tick(Said(calls=[("vote", {"choice": "no"})]), OVERFLOW, REST)
    assert asked[2].step == 0 and "- vote: You voted no." in asked[2].text


def test_a_prompt_that_never_fits_pauses_the_run_and_costs_no_turn():
    with Endpoint(script=[OVERFLOW] * 5) as endpoint:
        first = Sitting(api_base=endpoint.url)
        with pytest.raises(Paused, match="maximum context length is exceeded"):
            first.play()
        assert "lost" not in Sitting(api_base=endpoint.url).play(after=first).troubles


def test_anthropic_gets_its_signed_thinking_back_within_a_turn_and_not_after():
    thought = Said(calls=[("vote", {"choice": "no"})], thinking="Let me see.")
    with Endpoint(script=[thought, REST, REST]) as endpoint:
        table = {"anthropic/claude-haiku-4-5": {"reasoning_effort": "high"}}
        Sitting(*table, api_base=endpoint.url, endpoints=table, params={"temperature": 1}).play(2)
    first, second, next_turn = [asked.body for asked in endpoint.turns]
    assert first["max_tokens"] > first["thinking"]["budget_tokens"]
    block = {"type": "thinking", "thinking": "Let me see.", "signature": "signed"}
    assert second["messages"][1]["content"][0] == block and "thinking" in second
    assert "Let me see" not in json.dumps(next_turn)


@pytest.mark.parametrize("model", ["openai/loop", "deepseek/deepseek-v4-flash"])
def test_reasoning_content_goes_back_within_a_turn(model, monkeypatch):
    monkeypatch.setenv("DEEPSEEK_API_KEY", "a-key-for-loopback")
    thought = Said(calls=[("vote", {"choice": "no"})], thinking="Let me see.")
    _, asked = one_tick(thought, REST, model=model)
    assert asked[1].body["messages"][2]["reasoning_content"] == "Let me see."


def test_a_model_that_thinks_during_the_probe_gets_room_to_think():
    def thinker(asked):
        if asked.body["max_tokens"] < 500:
            return Said(thinking="Well, well", finish="length")
        return Said(calls=[(list(asked.tools)[-1], {})])

    with Endpoint(reply=thinker) as endpoint:
        model = Sitting(api_base=endpoint.url).play().config.of_model("openai/loop")
    assert (model.tool_mode, model.max_tokens) == ("native", 8192)


@pytest.mark.parametrize("model", ["openai/loop", "anthropic/loop"])
def test_only_a_model_with_vision_is_sent_the_picture(model):
    picture = base64.b64encode(PNG).decode()
    assert picture in json.dumps(one_tick(GARBLED, REST, model=model, vision=True)[1][1].body)
    assert picture not in json.dumps(one_tick(REST, model=model)[1][0].body)


def test_a_scenario_can_read_a_reply_in_words_as_a_call():
    sitting, _ = one_tick(Said("Aye"), REST)
    assert (sitting.actions[0], sitting.troubles) == (("vote", {"choice": "yes"}), ["repaired"])


@pytest.mark.parametrize("understands", [("tools",), ("json",)])
def test_a_night_s_reflection_is_the_model_s_own_and_cites_its_episodes(understands):
    with Endpoint(understands=understands) as endpoint:
        sitting = Sitting(api_base=endpoint.url, tick_minutes=720).play(3)
    mind = sitting.simulation.minds.of("Ann")
    (reflection,) = mind.reflections()
    assert reflection.text.startswith("I think of") and reflection.sources
    assert set(reflection.sources) <= set(mind.memories)
    assert reflection.text in endpoint.requests[-1].text


@pytest.mark.parametrize(
    ("model", "hint"), [("mock/chaty", "Did you mean 'chatty'"), ("scriptd", "mean 'scripted'")]
)
def test_a_misspelt_stand_in_is_refused_with_the_right_name(model, hint):
    with pytest.raises(BadInput, match=hint):
        Sitting(model).play()
