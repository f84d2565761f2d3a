"""Providers with formats of their own get back what they signed, within a turn."""

import json

import pytest

from tests.support.endpoint import Endpoint
from tests.support.parlour import Sitting
from tests.support.wire import Fault

pytestmark = pytest.mark.slow  # litellm takes seconds to load these providers.


def second_step(model, reply, monkeypatch):
    monkeypatch.setenv("LOOPBACK_KEY", "a-key-for-loopback")
    replies = [reply("ring_bell", {}), reply("vote", {"choice": "no"}), reply("rest", {})]
    with Endpoint(script=[Fault(200, raw=json.dumps(each).encode()) for each in replies]) as served:
        table = {model: {"reasoning_effort": "low", "api_key_env": "LOOPBACK_KEY"}}
        sitting = Sitting(model, api_base=served.url, endpoints=table).play()
    assert (sitting.actions, sitting.troubles) == ([("vote", {"choice": "no"}), ("rest", {})], [])
    assert [call.response_id for call in sitting.calls] == ["r", "r"]
    return served.requests[2].body


def test_gemini_gets_its_thought_signature_back(monkeypatch):
    def reply(name, args):
        part = {"functionCall": {"name": name, "args": args}, "thoughtSignature": "c2lnbmVk"}
        candidate = {"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
        usage = {"promptTokenCount": 900, "candidatesTokenCount": 9, "totalTokenCount": 909}
        return {"candidates": [candidate], "usageMetadata": usage, "responseId": "r"}

    body = second_step("gemini/gemini-3-flash-preview", reply, monkeypatch)
    (part,) = body["contents"][1]["parts"]
    assert part["thoughtSignature"] == "c2lnbmVk"


def test_openai_gets_its_encrypted_reasoning_back(monkeypatch):
    def reply(name, args):
        thought = {"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "sealed"}
        call = {
            "type": "function_call",
            "call_id": "c1",
            "name": name,
            "arguments": json.dumps(args),
        }
        usage = {"input_tokens": 900, "output_tokens": 9, "total_tokens": 909}
        head = {"id": "r", "object": "response", "created_at": 0, "status": "completed"}
        return head | {"model": "gpt-5.4", "output": [thought, call], "usage": usage}

    body = second_step("openai/responses/gpt-5.4", reply, monkeypatch)
    assert [item["encrypted_content"] for item in body["input"] if "summary" in item] == ["sealed"]
