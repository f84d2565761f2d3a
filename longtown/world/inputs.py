"""Recorded inputs: the one way in which all that is not deterministic enters a world."""

from collections.abc import Awaitable, Callable, Generator, Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol, TypeVar

T = TypeVar("T")
# Ends the purpose under which a custom agent's decision is recorded, apart from its model calls.
DECISION = " decision"
# The purpose under which a pause is recorded, at tick 0, so that it happens only once.
PAUSE = "pause"


class InputKey(NamedTuple):
    tick: int
    agent: str  # Empty for the world's own requests.
    purpose: str  # "turn", "reaction", "reflection", "probe", or a request's kind.
    step: int = 0
    attempt: int = 0


@dataclass(slots=True)
class ModelCall:
    """The request and the bill behind a model's reply."""

    model: str
    messages: list[dict[str, Any]]
    tools: list[dict[str, Any]] = field(default_factory=list)
    params: dict[str, Any] = field(default_factory=dict)  # The rest of the request. Never a key.
    served_model: str | None = None
    prompt_tokens: int = 0
    completion_tokens: int = 0
    cached_tokens: int = 0
    cost_usd: float | None = None  # None when the price is unknown.
    latency_ms: int = 0
    sent_ms: int | None = None  # Unix time.
    response_id: str | None = None  # The provider's own.


@dataclass(slots=True)
class Answer:
    """What came from outside: any JSON value."""

    value: Any
    call: ModelCall | None = None
    # A free answer that would come again the same can wait for its tick's commit.
    repeatable: bool = False


class Recorder(Protocol):
    async def ask(self, key: InputKey, digest: str, fetch: Callable[[], Awaitable[Answer]]) -> Any:
        """The value recorded under this key and request digest, else `fetch`'s, cleaned.

        A fetched answer is stored before any other task runs, so before its slot is reused.
        """

    def charge(self, call: ModelCall) -> None:
        """Count a reply that was billed but is thrown away. `ask` counts those that it returns."""

    def admit(self) -> None:
        """Call this right before each paid request; it raises `Paused` once the budget is spent."""

    def money_left(self) -> float:
        """Of the run's own budget, in dollars. It is infinite if there is none."""

    def waiting(self, what: str) -> None:
        """Tell the user what the run is waiting for; empty once the wait is over."""


@dataclass(slots=True)
class Request:
    """Yielded by a tool or a rule to get something from outside, such as a page."""

    kind: str
    payload: dict[str, Any]


@dataclass(slots=True)
class Call:
    """An attempt to use a tool. A tool may yield one, to use another tool as the same agent."""

    tool: str
    args: dict[str, Any] = field(default_factory=dict)
    problem: str = ""  # Why it could not be read. Such a call is refused with this text.


@dataclass(slots=True)
class Result:
    call: Call
    ok: bool
    text: str


# A generator that yields requests, is sent their results, and returns a T.
Steps = Generator[Request | Call, Any, T]
# Answers one kind of request. It reports failure in its value, such as {"error": "timed out"}.
Service = Callable[[dict[str, Any]], Awaitable[Answer]]
# Given another run's name and a kind of request, the answers that it recorded, in order.
Recordings = Callable[[str, str], Iterable[Any]]
