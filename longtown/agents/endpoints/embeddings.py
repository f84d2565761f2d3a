"""Embeddings through litellm. Like replies, they are recorded inputs and outlast an outage."""

import math
from functools import partial
from typing import Any

from longtown.agents.endpoints.faults import Fault, Kind
from longtown.agents.endpoints.litellm_setup import load_litellm
from longtown.agents.endpoints.receipts import Receipt
from longtown.agents.endpoints.sending import Sender, Traffic
from longtown.agents.prices import cost_of, price_of
from longtown.agents.prompts.tokens import tokens_in
from longtown.agents.settings import ModelSettings
from longtown.errors import BadInput, Paused
from longtown.world.inputs import Answer, ModelCall

SCALE = 1000


class Embedder:
    def __init__(self, model: ModelSettings, traffic: Traffic) -> None:
        self._model = model
        self._sender = Sender(model, traffic)

    async def __call__(self, payload: dict[str, Any], probing: bool = False) -> Answer:
        """From {"texts": [...]} to {"vectors": [...]}: whole numbers, each vector `SCALE` long."""
        try:
            return await self._sender.send(partial(self._ask, payload["texts"]), probing)
        except Fault as fault:
            raise (BadInput if probing else Paused)(self._sender.describe(fault)) from None

    async def _ask(self, texts: list[str]) -> Answer:
        model, receipt = self._model, Receipt()
        response = await load_litellm().aembedding(
            input=texts, **model.params, **self._sender.address()
        )
        rows = sorted(response.data, key=lambda row: row["index"])
        if len(rows) != len(texts):
            raise Fault(Kind.PASSING, f"it gave {len(rows)} embeddings for {len(texts)} texts")
        call = ModelCall(model.name, [{"role": "user", "content": "\n".join(texts)}])
        receipt.fill_in(call, response)
        call.prompt_tokens = getattr(response.usage, "prompt_tokens", 0) or sum(
            map(tokens_in, texts)
        )
        call.cost_usd = cost_of(price_of(model), call.prompt_tokens, 0)
        return Answer({"vectors": [_scaled(row["embedding"]) for row in rows]}, call)


def _scaled(vector: list[float]) -> list[int]:
    length = math.hypot(*vector) or 1
    return [round(SCALE * value / length) for value in vector]
