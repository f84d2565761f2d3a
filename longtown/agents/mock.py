"""A scripted policy behind the whole model path: prompt, wire-format reply, parsing and storage."""

import time
from functools import lru_cache

import orjson

from longtown.agents.chat import ChatRequest, Message, Mode, Reply
from longtown.agents.decision import Observation, Policy, ReflectionInput
from longtown.agents.prices import cost_of, price_of
from longtown.agents.prompts.tokens import tokens_in_messages
from longtown.agents.replies.echo import json_message
from longtown.agents.scripted import reflect_by_rule
from longtown.agents.settings import ModelSettings
from longtown.agents.use_tool import wrapped
from longtown.world.inputs import Answer, ModelCall, Recorder
from longtown.world.tools import Tool

# Its answer to the probe, which only an estimate sends it.
_RUNG = {"tool_calls": [{"id": "m0", "function": {"name": "ring_bell", "arguments": "{}"}}]}


class MockProvider:
    instant = True

    def __init__(
        self, model: ModelSettings, mode: Mode, policy: Policy, recorder: Recorder
    ) -> None:
        self._model = model
        self._price = price_of(model)
        self._mode = mode
        self._policy = policy
        self._recorder = recorder

    async def complete(self, request: ChatRequest) -> Answer:
        self._recorder.admit()
        model, form, about = self._model, request.form, request.about
        if isinstance(about, ReflectionInput):
            message = _reflect(about)
        else:
            message = self._act(about) if isinstance(about, Observation) else _RUNG
        read = form.tokens + tokens_in_messages(request.messages)
        written = tokens_in_messages([message])
        call = ModelCall(model.name, request.messages, form.tools, form.params, model.name)
        call.prompt_tokens, call.completion_tokens = read, written
        call.sent_ms = time.time_ns() // 1_000_000
        call.cost_usd = cost_of(self._price, read, written)
        reply = Reply(message=message, finish="stop")
        if request.probing:
            reply["prompt_tokens"] = read
        return Answer(reply, call, repeatable=True)

    def _act(self, seen: Observation) -> Message:
        decision = self._policy(seen)
        if self._mode != "native":
            return json_message(decision.reason, decision.calls)
        if not decision.calls:
            return {"content": decision.reason or "Nothing more for now."}
        native = _names_of(seen.identity.standing_tools)
        made = [c if c.tool in native or not native else wrapped(c) for c in decision.calls]
        calls = [
            {
                "id": f"m{seen.key.step:04}{index:04}",
                "type": "function",
                "function": {"name": call.tool, "arguments": orjson.dumps(call.args).decode()},
            }
            for index, call in enumerate(made)
        ]
        return {"content": decision.reason, "tool_calls": calls}


@lru_cache(maxsize=16)
def _names_of(tools: tuple[Tool, ...]) -> frozenset[str]:
    return frozenset(tool.name for tool in tools)


def _reflect(day: ReflectionInput) -> Message:
    reflection = reflect_by_rule(day)
    said = {"reflection": reflection.text, "episodes": reflection.sources}
    return {"content": orjson.dumps(said).decode()}
