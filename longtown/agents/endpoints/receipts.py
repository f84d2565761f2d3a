"""What identifies a call on its provider's side: when it was sent, and the id of the response."""

import re
import time
from contextvars import ContextVar
from functools import cache
from typing import Any

from longtown.agents.endpoints.bodies import Body, body_of
from longtown.agents.endpoints.litellm_setup import load_litellm
from longtown.world.inputs import ModelCall
from longtown.world.text import clean_json

# litellm makes up an id of this form if there is none, and in place of Anthropic's. Some
# providers' own ids look the same.
_PERHAPS_MADE_UP = re.compile(r"chatcmpl-[0-9a-f]{8}-[0-9a-f-]{27}")
_LONGEST_ID = 200
_latest: ContextVar["Receipt"] = ContextVar("receipt")


class Receipt:
    """Make one just before a request, and give litellm `overhear` as its `logger_fn`."""

    def __init__(self) -> None:
        self._sent_ms = time.time_ns() // 1_000_000
        self._started = time.monotonic()
        self._raw: object = None
        _latest.set(self)

    @property
    def body(self) -> Body:
        """The reply as the server sent it, even if litellm then failed to read it."""
        return body_of(self._raw)

    def overhear(self, details: dict[str, Any]) -> None:
        self._raw = details.get("original_response")

    def fill_in(self, call: ModelCall, response: Any) -> None:
        """`response` is None if litellm raised."""
        call.sent_ms = self._sent_ms
        call.latency_ms = round(1000 * (time.monotonic() - self._started))
        served = response.model if response else self.body.get("model")
        call.served_model = clean_json(served) if isinstance(served, str) else None
        id = getattr(response, "id", None)
        if not response or (isinstance(id, str) and _PERHAPS_MADE_UP.fullmatch(id)):
            id = self.body.get("id")
        if isinstance(id, str) and 0 < len(id) <= _LONGEST_ID:
            call.response_id = clean_json(id)


@cache
def overhear_responses_api() -> None:
    """litellm drops `logger_fn` on the way to OpenAI's Responses API, but not its own callbacks."""
    litellm = load_litellm()
    from litellm.integrations.custom_logger import CustomLogger

    class Listener(CustomLogger):  # type: ignore[misc]
        def log_post_api_call(self, kwargs: Any, *_: Any, **__: Any) -> None:
            if receipt := _latest.get(None):
                receipt.overhear(kwargs)

    litellm.input_callback.append(Listener())
