"""Finding out, before the first tick, whether a model answers and how it can call tools."""

import logging
import zlib
from dataclasses import dataclass
from functools import partial

from longtown.agents.chat import ChatRequest, Mode, Provider, Reply, request_digest
from longtown.agents.prompts.offers import Detail, offer_of
from longtown.agents.prompts.template import default_text
from longtown.agents.replies.reading import read_turn
from longtown.agents.settings import ModelSettings
from longtown.errors import BadInput
from longtown.world.inputs import InputKey, Recorder
from longtown.world.tools import tool

_MODES: tuple[Mode, ...] = ("native", "json", "text")
_DESCRIBED = {
    "native": "calls tools natively",
    "json": "cannot call tools natively, so it answers in JSON held to a schema",
    "text": "takes neither tools nor a schema, so it is asked for JSON in plain text",
}
_ASK = "This is a connection test. Call the one tool that you have been given, once."
_PROBE_TOKENS = 128
# Models without native tools tend to be small and slow, and to ramble up to the cap.
_REPLY_TOKENS = {"native": 1024, "json": 400, "text": 400}
_THINKING_TOKENS = 8192

logger = logging.getLogger("longtown")


@dataclass(frozen=True)
class Abilities:
    mode: Mode
    max_tokens: int


@tool(category="probe")
def ring_bell(_: object) -> str:
    """Ring the bell."""
    return "It rang."


def assumed(model: ModelSettings, mode: Mode, thinks: bool = False) -> Abilities:
    cap = _THINKING_TOKENS if thinks or _told_to_think(model) else _REPLY_TOKENS[mode]
    if model.context_tokens:
        cap = min(cap, model.context_tokens // 4)
    return Abilities(mode, model.max_tokens or cap)


async def probe(
    label: str, model: ModelSettings, provider: Provider, recorder: Recorder
) -> Abilities:
    """Try each mode that the settings allow. Every reply is recorded, at tick 0."""
    modes = _MODES if model.tool_mode == "auto" else (model.tool_mode,)
    thinks, refusal = False, ""
    for mode in modes:
        reply = await _ask(label, model, provider, recorder, mode)
        thinks = thinks or reply.get("thinks", False)
        if reply["finish"] == "rejected":
            refusal = reply["message"]["content"]
            continue
        if mode == "native" and not _called_a_tool(reply):
            if model.tool_mode == "auto":
                continue
            logger.warning("%s called no tool when asked to. Try --tool-mode auto.", label)
        elif model.tool_mode == "auto":
            logger.info("%s %s (tool mode %s).", label, _DESCRIBED[mode], mode)
        return assumed(model, mode, thinks)
    raise BadInput(refusal + ("" if model.tool_mode == "auto" else " Or try --tool-mode auto."))


async def _ask(
    label: str, model: ModelSettings, provider: Provider, recorder: Recorder, mode: Mode
) -> Reply:
    offer = offer_of((ring_bell,), mode, Detail.FULL, True)
    text = _ASK if mode == "native" else f"{default_text('act_json')}\n{offer.core}\n\n{_ASK}"
    caps = (_THINKING_TOKENS,) if _told_to_think(model) else (_PROBE_TOKENS, _THINKING_TOKENS // 4)
    for again, cap in enumerate(caps):
        request = ChatRequest([{"role": "user", "content": text}], offer.form, cap, None)
        # The step tells models apart whatever their order, so that a fork can reuse its parent's.
        step = zlib.crc32(label.encode()) >> 1
        key = InputKey(0, "", "probe", step, 2 * _MODES.index(mode) + again)
        fetch = partial(provider.complete, request)
        reply: Reply = await recorder.ask(key, request_digest(model, request), fetch)
        if reply["finish"] != "length" or (reply["message"].get("content") and not reply["thinks"]):
            break
    return reply | {"thinks": True} if again else reply


def _called_a_tool(reply: Reply) -> bool:
    """The prompt does not name the tool, so even a call written as text shows that it was seen."""
    reading = read_turn(reply, {"ring_bell": ring_bell}, in_json=False, may_be_empty=True)
    return "tool_calls" in reply["message"] or any(c.tool == "ring_bell" for c in reading.calls)


def _told_to_think(model: ModelSettings) -> bool:
    return model.reasoning_effort not in (None, "none") or "thinking" in model.params
