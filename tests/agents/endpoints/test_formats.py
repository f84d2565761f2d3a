"""What providers put in their replies, and want back, beyond OpenAI's chat format."""

import json
from dataclasses import replace

import pytest

from longtown.errors import Paused
from tests.support.endpoint import Endpoint
from tests.support.parlour import Sitting
from tests.support.wire import Fault, Said, improvise

GEMINI, RESPONSES = "gemini/gemini-3-flash-preview", "openai/responses/gpt-5.4"
VOTE, REST = ("vote", {"choice": "no"}), ("rest", {})
GEMINI_USAGE = {"usageMetadata": {"promptTokenCount": 900, "candidatesTokenCount": 9}}
THOUGHT = {"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "sealed"}


def gemini(name, args):
    part = {"functionCall": {"name": name, "args": args}, "thoughtSignature": "c2lnbmVk"}
    candidate = {"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
    return Fault.of_json(200, {"candidates": [candidate], "responseId": "r"} | GEMINI_USAGE)


def response_of(*output):
    usage = {"input_tokens": 900, "output_tokens": 9, "total_tokens": 909}
    head = {"id": "r", "object": "response", "created_at": 0, "status": "completed"}
    return Fault.of_json(200, head | {"model": "gpt-5.4", "output": output, "usage": usage})


def responses(name, args):
    call = {"type": "function_call", "call_id": "c1", "name": name, "arguments": json.dumps(args)}
    return response_of(THOUGHT, call)


def play(model, *script):
    """These formats are answered from a script, which begins with the probe's three replies."""
    bell = (gemini if model == GEMINI else responses)("ring_bell", {})
    with Endpoint(script=[bell] * 3 + list(script)) as served:
        table = {model: {"reasoning_effort": "low"}}
        sitting = Sitting(model, api_base=served.url, endpoints=table).play()
    return sitting, served.requests[3:]


def quota_error(*details):
    error = {"code": 429, "message": "You exceeded your current quota", "details": details}
    return Fault.of_json(429, {"error": error | {"status": "RESOURCE_EXHAUSTED"}})


@pytest.mark.slow  # litellm takes seconds to load these two providers.
class TestGeminiAndResponses:
    def test_gemini_gets_its_thought_signature_back(self):
        sitting, asked = play(GEMINI, gemini(*VOTE), gemini(*REST))
        assert (sitting.actions, sitting.troubles) == ([VOTE, REST], [])
        assert [call.response_id for call in sitting.calls] == ["r", "r"]
        assert asked[1].body["contents"][1]["parts"][0]["thoughtSignature"] == "c2lnbmVk"

    def test_openai_gets_its_encrypted_reasoning_back_and_tools_that_are_not_strict(self):
        sitting, asked = play(RESPONSES, responses(*VOTE), responses(*REST))
        assert (sitting.actions, sitting.troubles) == ([VOTE, REST], [])
        thoughts = [item for item in asked[1].body["input"] if "summary" in item]
        assert [item["encrypted_content"] for item in thoughts] == ["sealed"]
        assert {tool["strict"] for tool in asked[0].body["tools"]} == {False}

    def test_gemini_s_malformed_call_is_a_bad_reply_that_is_paid_for(self):
        body = {"candidates": [{"finishReason": "MALFORMED_FUNCTION_CALL"}]} | GEMINI_USAGE
        sitting, _ = play(GEMINI, Fault.of_json(200, body), gemini(*REST))
        assert (sitting.troubles, sitting.tokens_counted) == (["retried"], 5 * 909)

    def test_a_response_of_reasoning_alone_is_a_bad_reply_that_is_paid_for(self):
        sitting, _ = play(RESPONSES, response_of(THOUGHT), responses(*REST))
        assert (sitting.troubles, sitting.tokens_counted) == (["retried"], 5 * 909)

    def test_a_response_that_declines_is_a_refusal(self):
        said = {"type": "message", "id": "m", "role": "assistant", "status": "completed"}
        declined = response_of(said | {"content": [{"type": "refusal", "refusal": "I cannot."}]})
        assert play(RESPONSES, declined, responses(*REST))[0].troubles == ["refused", "retried"]

    def test_gemini_s_delay_is_waited_and_its_daily_quota_is_not(self):
        delay = {"retryDelay": "0.3s"}
        by_minute = {"violations": [{"quotaId": "GenerateRequestsPerMinutePerProject"}]}
        _, asked = play(GEMINI, quota_error(by_minute, delay), gemini(*REST))
        assert asked[1].at - asked[0].at >= 0.3
        by_day = {"violations": [{"quotaId": "GenerateRequestsPerDayPerProject"}]}
        with pytest.raises(Paused, match=r"exceeded your current quota.*daily quota"):
            play(GEMINI, quota_error(by_day, delay))


def second_step(first, model="openai/loop"):
    with Endpoint(script=[first, Said(calls=[REST])]) as endpoint:
        sitting = Sitting(model, api_base=endpoint.url).play()
    assert sitting.actions == [VOTE, REST]
    return sitting, endpoint.turns[1].body["messages"][2]


@pytest.mark.parametrize("model", ["openai/loop", "openrouter/google/gemini-3-pro"])
def test_openrouter_s_reasoning_details_go_back_at_the_top_of_the_message(model):
    details = [{"type": "reasoning.encrypted", "data": "sealed"}]
    _, said = second_step(Said(calls=[VOTE], extra={"reasoning_details": details}), model)
    assert said["reasoning_details"] == details and "provider_specific_fields" not in said


@pytest.mark.parametrize("model", ["openai/loop", "deepseek/deepseek-v4-flash"])
def test_empty_reasoning_goes_back_as_a_space(model):
    _, said = second_step(Said(calls=[VOTE], extra={"reasoning_content": ""}), model)
    assert said["reasoning_content"] == " "


@pytest.mark.parametrize(
    ("wanted", "words"),
    [(True, "reasoning_content must be passed back"), (False, "reasoning_content is unsupported")],
)
def test_a_server_that_demands_or_forbids_reasoning_in_the_history_gets_its_way(wanted, words):
    def insisting(asked):
        said = [each for each in asked.body["messages"] if each["role"] == "assistant"]
        if any(("reasoning_content" in each) != wanted for each in said):
            return Fault(400, words)
        return replace(improvise(asked), thinking=None if wanted else "Hm.")

    with Endpoint(reply=insisting) as endpoint:
        sitting = Sitting(api_base=endpoint.url).play(2)
    assert sitting.config.of_model("openai/loop").tool_mode == "native" and not sitting.troubles
    assert endpoint.answered[-1].step or endpoint.answered[-2].step


def test_content_in_parts_is_read_and_marked_as_repaired():
    thought = {"type": "thinking", "thinking": [{"type": "text", "text": "Best to vote."}]}
    parts = [thought, {"type": "text", "text": "Voting."}]
    sitting, said = second_step(Said(calls=[VOTE], extra={"content": parts}))
    assert sitting.troubles == ["repaired"] and sitting.calls[0].prompt_tokens > 500
    assert (said["content"], said["reasoning_content"]) == ("Voting.", "Best to vote.")
