"""Embeddings through litellm. Like replies, they are recorded inputs and outlast an outage."""

import logging
import math
from functools import partial
from typing import Any
from uuid import uuid4

from longtown.agents.endpoints.bodies import cost_in, usage_in
from longtown.agents.endpoints.faults import Fault, Kind
from longtown.agents.endpoints.litellm_setup import load_litellm
from longtown.agents.endpoints.receipts import Receipt
from longtown.agents.endpoints.sender import Sender, Traffic
from longtown.agents.prices import cost_of, price_of, reports_cost
from longtown.agents.prompts.tokens import tokens_in
from longtown.agents.settings import ModelSettings
from longtown.errors import BadInput, Paused
from longtown.world.inputs import Answer, ModelCall

SCALE = 1000

logger = logging.getLogger("longtown")


class Embedder:
    def __init__(self, model: ModelSettings, traffic: Traffic) -> None:
        self._model = model
        self._recorder = traffic.recorder
        self._traffic = traffic
        self._sender = Sender(model, traffic)

    async def __call__(self, payload: dict[str, Any], probing: bool = False) -> Answer:
        """From {"texts": [...]} to {"vectors": [...]}: whole numbers, each vector `SCALE` long.

        A text that the endpoint will not embed gets a vector of zeros, which is near to nothing.
        """
        texts = payload["texts"]
        try:
            return await self._sender.send(partial(self._ask, texts), self._canary, probing)
        except Fault as fault:
            if probing or fault.kind not in (Kind.REQUEST, Kind.FILTERED, Kind.OVERFLOW):
                raise (BadInput if probing else Paused)(self._sender.describe(fault)) from None
            if len(texts) == 1:
                logger.warning("%s would not embed a memory: %s.", self._model.name, fault.cause)
                return Answer({"vectors": [[0]], "error": fault.cause})
        joined: dict[str, Any] = {"vectors": []}
        for half in texts[: len(texts) // 2], texts[len(texts) // 2 :]:
            answer = await self({"texts": half})
            if answer.call:
                self._recorder.charge(answer.call)
            joined |= answer.value | {"vectors": joined["vectors"] + answer.value["vectors"]}
        return Answer(joined)

    async def _canary(self) -> None:
        answer = await self._ask([f"Request {uuid4().int % 10**9}"])
        assert answer.call
        self._recorder.charge(answer.call)

    async def _ask(self, texts: list[str]) -> Answer:
        model, receipt = self._model, Receipt()
        call = ModelCall(model.name, [{"role": "user", "content": "\n".join(texts)}])
        arguments = model.params | self._sender.address() | {"logger_fn": receipt.overhear}
        response = None
        try:
            response = await load_litellm().aembedding(input=texts, **arguments)
            rows = sorted(response.data, key=lambda row: row["index"])
            if len(rows) != len(texts):
                raise Fault(Kind.FAILED, f"it gave {len(rows)} embeddings for {len(texts)} texts")
            vectors = [_scaled(row["embedding"]) for row in rows]
        except Exception:
            if tokens := _tokens_of(response) or usage_in(receipt.body).prompt:
                self._recorder.charge(self._billed(call, tokens, receipt, response))
            raise
        tokens = _tokens_of(response) or sum(map(tokens_in, texts))
        return Answer({"vectors": vectors}, self._billed(call, tokens, receipt, response))

    def _billed(self, call: ModelCall, tokens: int, receipt: Receipt, response: Any) -> ModelCall:
        receipt.fill_in(call, response)
        call.prompt_tokens = tokens
        call.cost_usd = cost_of(price_of(self._model), tokens, 0)
        if call.cost_usd is None and reports_cost(self._model):
            call.cost_usd = cost_in(receipt.body)
        self._traffic.billed(self._model, call)
        return call


def _tokens_of(response: Any) -> int:
    return getattr(getattr(response, "usage", None), "prompt_tokens", 0) or 0


def _scaled(vector: list[float]) -> list[int]:
    length = math.hypot(*vector) or 1
    return [round(SCALE * value / length) for value in vector]
