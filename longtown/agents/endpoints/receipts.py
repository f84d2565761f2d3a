"""What identifies a call on its provider's side: when it was sent, and the id of the response."""

import re
import time
from contextlib import suppress
from typing import Any

import orjson

from longtown.world.inputs import ModelCall
from longtown.world.text import clean_json

# litellm makes up an id of this form if there is none, and in place of Anthropic's. Some
# providers' own ids look the same.
_PERHAPS_MADE_UP = re.compile(r"chatcmpl-[0-9a-f]{8}-[0-9a-f-]{27}")
_LONGEST_ID = 200


class Receipt:
    """Make one just before a request, and give litellm `overhear` as its `logger_fn`."""

    def __init__(self) -> None:
        self._sent_ms = time.time_ns() // 1_000_000
        self._started = time.monotonic()
        self._body: object = None

    def overhear(self, details: dict[str, Any]) -> None:
        self._body = details.get("original_response")

    def fill_in(self, call: ModelCall, response: Any) -> None:
        call.sent_ms = self._sent_ms
        call.latency_ms = round(1000 * (time.monotonic() - self._started))
        call.served_model = clean_json(response.model)
        id = getattr(response, "id", None)
        if isinstance(id, str) and _PERHAPS_MADE_UP.fullmatch(id):
            id = self._id_in_body()
        if isinstance(id, str) and 0 < len(id) <= _LONGEST_ID:
            call.response_id = clean_json(id)

    def _id_in_body(self) -> object:
        body = self._body
        if isinstance(body, str):
            with suppress(orjson.JSONDecodeError):
                body = orjson.loads(body)
        return body.get("id") if isinstance(body, dict) else None
