"""An OpenAI client whose chat requests go to `ask_model`, for agents built on a framework."""

from importlib import import_module
from typing import Any

import orjson

from longtown.agents.custom.model_access import ask_model

# Longtown chooses the model, and keeps its own record.
_LEFT_OUT = ("model", "metadata", "store", "user")
_FINISH = {"stop": "stop", "length": "length"}


def openai_client() -> Any:
    """An `openai.AsyncOpenAI` that opens no connection. Any model's name will do."""
    import openai

    # httpx or httpx2, by the version of openai.
    http = import_module(openai.DefaultAsyncHttpxClient.__base__.__module__.partition(".")[0])

    async def answer(request: Any) -> Any:
        try:
            if not request.url.path.endswith("/chat/completions"):
                raise ValueError("only the Chat Completions API is served")
            return http.Response(200, json=await _complete(orjson.loads(request.content)))
        except (TypeError, ValueError, RuntimeError) as error:
            return http.Response(400, json={"error": {"message": f"Longtown: {error}"}})

    return openai.AsyncOpenAI(
        api_key="none",
        base_url="http://longtown.invalid/v1",
        max_retries=0,
        http_client=http.AsyncClient(transport=http.MockTransport(answer), trust_env=False),
    )


async def _complete(body: dict[str, Any]) -> dict[str, Any]:
    if body.pop("stream", False) or body.pop("n", 1) != 1:
        raise ValueError("ask for one whole reply, not a stream or several")
    if "max_completion_tokens" in body:
        body["max_tokens"] = body.pop("max_completion_tokens")
    reply = await ask_model(
        **{name: v for name, v in body.items() if name not in _LEFT_OUT and v is not None}
    )
    if reply.finish == "rejected":
        raise ValueError(f"the server refused the request: {reply.error}")
    finish = "tool_calls" if reply.calls else _FINISH.get(reply.finish, "content_filter")
    # Nothing here may vary, or the framework's next request could differ after a resume.
    return {
        "id": "longtown",
        "object": "chat.completion",
        "created": 1,
        "model": body.get("model", ""),
        "choices": [{"index": 0, "message": reply.message, "finish_reason": finish}],
    }
