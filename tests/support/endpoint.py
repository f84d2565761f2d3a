"""A model server on loopback that speaks the OpenAI and the Anthropic wire format.

Replies are a function of the request alone, so runs against it repeat whatever the delays and
faults. `python -m tests.support.endpoint --delay 1` serves it from a process of its own.

    with Endpoint(delay=(0, 0.02), fault_rate=0.3) as endpoint:
        run(model="openai/loop", api_base=endpoint.url)  # or "anthropic/loop"
    assert len(endpoint.answered) > 0
"""

import argparse
import contextlib
import hashlib
import json
import random
import socket
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, Self

from tests.support.wire import Asked, Fault, Said, embeddings, improvise

_BILLED = {"id": "x", "model": "m", "usage": {"prompt_tokens": 700, "completion_tokens": 7}}
_BROKEN_OFF = {
    "index": 0,
    "message": {"role": "assistant", "content": "I"},
    "finish_reason": "error",
}
TRANSPORT_FAULTS = {
    "rate limit": Fault(429, "Rate limit reached.", "rate_limit_error", {"Retry-After": "0.01"}),
    "rate limit, no header": Fault(429, "Too many requests.", "rate_limit_error"),
    "rate limit, worded as quota": Fault(429, "You exceeded your quota of tokens per minute."),
    "overload": Fault(529, "Overloaded", "overloaded_error"),
    "server error": Fault(500, "Internal error"),
    "bad gateway": Fault(502, raw=b"<html><h1>502 Bad Gateway</h1></html>"),
    "unavailable": Fault(503, "Loading model"),
    "request timeout": Fault(408, "Request timed out"),
    "empty choices": Fault(200, raw=b'{"id":"x","model":"m","choices":[]}'),
    "null choices": Fault(200, raw=b'{"id":"x","model":"m","choices":null}'),
    "empty choices, billed": Fault.of_json(200, _BILLED | {"choices": []}),
    "broken off, billed": Fault.of_json(200, _BILLED | {"choices": [_BROKEN_OFF]}),
    "unparsable, billed": Fault.of_json(200, _BILLED | {"choices": [{"message": 7}]}),
    "error in a 200": Fault(200, "Upstream error"),
    "not json": Fault(200, raw=b"upstream connect error"),
    "dropped": Fault(connection="drop"),
    "dropped midway": Fault(connection="midway"),
    "hang": Fault(connection="hang"),
}
OVERFLOW = Fault(400, "This model's maximum context length is exceeded: prompt is too long.")
# The last two, OpenAI's Responses and Gemini's own format, can only be answered from a script.
_ROUTES = ("/v1/chat/", "/v1/messages", "/v1/embeddings", "/v1/responses", "/v1/models/")


@dataclass
class Endpoint:
    reply: Callable[[Asked], Said | Fault] = improvise
    script: Iterable[Said | Fault] = ()  # Served in order to the turns' first requests.
    delay: tuple[float, float] = (0, 0)
    fault_rate: float = 0
    faults: Iterable[str] = tuple(name for name in TRANSPORT_FAULTS if name != "hang")
    seed: int = 0
    key: str | None = None  # The only key that it accepts.
    understands: tuple[str, ...] = ("tools", "json")  # It ignores tools, and refuses a schema.
    port: int = 0
    requests: list[Asked] = field(default_factory=list)
    answered: list[Asked] = field(default_factory=list)  # Those that a provider would bill.
    failed: list[Fault] = field(default_factory=list)
    most_at_once: int = 0
    usages: list[dict[str, int]] = field(default_factory=list)  # All that it has reported.

    def __enter__(self) -> Self:
        self._script = deque(self.script)
        self._random = random.Random(self.seed)
        self._lock = threading.Lock()
        self._at_once = 0
        self._deck: list[int] = []
        self._connections: set[socket.socket] = set()
        self._server = _Server(("127.0.0.1", self.port), _Handler)
        self._server.endpoint = self
        self.port = self._server.server_address[1]
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._server.shutdown()
        self._server.server_close()
        for connection in list(self._connections):
            with contextlib.suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.port}/v1"

    @property
    def turns(self) -> list[Asked]:
        return [asked for asked in self.requests if asked.is_turn]

    @property
    def tokens_reported(self) -> int:
        names = ("prompt_tokens", "completion_tokens", "input_tokens", "output_tokens")
        return sum(usage.get(name, 0) for usage in self.usages for name in names)

    def serve(self, asked: Asked) -> dict[str, Any] | Fault:
        with self._lock:
            self.requests.append(asked)
            self._at_once += 1
            self.most_at_once = max(self.most_at_once, self._at_once)
            delay = self._random.uniform(*self.delay)
            outcome = self._planned(asked)
        time.sleep(delay)
        if outcome is None and not asked.path.endswith("embeddings"):
            outcome = self.reply(asked)
        with self._lock:
            self._at_once -= 1
            if isinstance(outcome, Fault):
                self.failed.append(outcome)
                return outcome
            self.answered.append(asked)
        return outcome.on_the_wire(asked) if outcome else embeddings(asked)

    def _planned(self, asked: Asked) -> Said | Fault | None:
        if self.key is not None and asked.key != self.key:
            return Fault(401, f"Incorrect API key provided: {asked.key}", "authentication_error")
        if "tools" not in self.understands:
            asked.body.pop("tools", None)
        if "json" not in self.understands and "response_format" in asked.body:
            return Fault(400, "response_format is not supported.", "invalid_request_error")
        if self._script and asked.is_turn:
            return self._script.popleft()
        # Dealt from a deck, so that the rate holds over any twenty requests of a short run.
        self._deck = self._deck or self._random.sample(range(20), 20)
        if self._deck.pop() < 20 * self.fault_rate:
            return TRANSPORT_FAULTS[self._random.choice(list(self.faults))]
        return None


class _Server(ThreadingHTTPServer):
    endpoint: Endpoint
    request_queue_size = 512

    def handle_error(self, request: Any, client_address: Any) -> None:
        if not isinstance(sys.exception(), OSError):  # Clients get killed on purpose.
            super().handle_error(request, client_address)


class _Handler(BaseHTTPRequestHandler):
    server: _Server
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self) -> None:
        self.server.endpoint._connections.add(self.connection)
        try:
            super().handle()
        finally:
            self.server.endpoint._connections.discard(self.connection)

    def do_POST(self) -> None:
        length = int(self.headers["Content-Length"])
        raw = self.rfile.read(length)
        if len(raw) < length:
            return None
        key = self.headers.get("x-api-key") or self.headers.get("Authorization", "").split(" ")[-1]
        asked = Asked(self.path, json.loads(raw), key, hashlib.sha256(raw).hexdigest())
        asked.headers = {name.lower(): value for name, value in self.headers.items()}
        if not self.path.startswith(_ROUTES):
            return self._fail(Fault(404, f"No route {self.path}", "not_found_error"))
        outcome = self.server.endpoint.serve(asked)
        if isinstance(outcome, Fault):
            return self._fail(outcome)
        return self._send(200, json.dumps(outcome).encode(), {})

    def _fail(self, fault: Fault) -> None:
        if not fault.connection:
            return self._send(fault.status, fault.body(), fault.headers)
        self.close_connection = True
        if fault.connection == "midway":
            self.wfile.write(b'HTTP/1.1 200 OK\r\nContent-Length: 900\r\n\r\n{"id": "x", "cho')
        elif fault.connection == "hang":
            self.rfile.read(1)  # Until the client gives up.
        return None

    def _send(self, status: int, body: bytes, headers: dict[str, str]) -> None:
        if b'"usage"' in body:
            self.server.endpoint.usages.append(json.loads(body)["usage"])
        self.send_response(status)
        fixed = {"Content-Type": "application/json", "Content-Length": str(len(body))}
        for name, value in (fixed | headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_: Any) -> None:
        pass


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Serve until standard input closes.")
    parser.add_argument("--port", type=int, default=0)
    parser.add_argument("--delay", type=float, default=0)
    flags = parser.parse_args()
    with Endpoint(port=flags.port, delay=(flags.delay, flags.delay)) as served:
        print(served.url, flush=True)
        sys.stdin.read()
