"""When a request may start: within its endpoint's limits, and what is left of a budget."""

import asyncio
import heapq
import itertools
import math
import time
from collections import Counter, defaultdict
from collections.abc import Callable
from contextlib import ExitStack, suppress
from contextvars import ContextVar
from typing import NamedTuple, Protocol

from longtown.agents.concurrency import AdaptiveLimit, Sent
from longtown.agents.settings import ModelSettings

# So many go at once until an endpoint's speed, and a call's cost, are known.
FIRST_REQUESTS = 4
# A wait for a lease that is this much longer than the spacing comes from a Retry-After.
_HOLD_SECONDS = 1
# Of the requests that wait for an endpoint, those with the lowest rank go first.
rank: ContextVar[int] = ContextVar("rank", default=0)


class Leases(Protocol):
    """The count of requests in flight, by key."""

    def take(self, key: str, wanted: int, limit: float, spacing: float) -> tuple[int, float]:
        """Up to `wanted`, while fewer than `limit` are held and `spacing` seconds after the last.

        Returns how many were taken, and in how many seconds to ask for the rest.
        """

    def give_back(self, key: str, count: int) -> None: ...

    def hold_back(self, key: str, seconds: float) -> None:
        """None is taken for this long."""


class LocalLeases:
    def __init__(self) -> None:
        self._held: Counter[str] = Counter()
        self._latest: defaultdict[str, float] = defaultdict(lambda: -math.inf)

    def take(self, key: str, wanted: int, limit: float, spacing: float) -> tuple[int, float]:
        now = time.monotonic()
        if (early := self._latest[key] + spacing - now) > 0:
            return 0, early
        if taken := int(max(0, min(1 if spacing else wanted, limit - self._held[key]))):
            self._held[key] += taken
            self._latest[key] = now
        return taken, spacing or math.inf

    def give_back(self, key: str, count: int) -> None:
        self._held[key] -= count

    def hold_back(self, key: str, seconds: float) -> None:
        self._latest[key] = max(self._latest[key], time.monotonic() + seconds)


class _Waiter(NamedTuple):
    rank: int
    arrival: int
    spacing: float
    admitted: asyncio.Future[None]
    on_hold: Callable[[], None] | None


class _Gate:
    """A queue for leases. It takes and returns them in batches, since they may be in a database."""

    def __init__(self, leases: Leases, key: str) -> None:
        self._leases, self._key = leases, key
        self._queue: list[_Waiter] = []
        self._arrivals = itertools.count()
        self._timer: asyncio.TimerHandle | None = None
        self._is_due, self._unreturned = False, 0
        self.in_flight = 0

    def limits(self) -> tuple[float, float]:
        """On the requests of this process, and on those of all that share the leases."""
        raise NotImplementedError

    async def enter(self, spacing: float = 0, on_hold: Callable[[], None] | None = None) -> None:
        """`on_hold` is called, perhaps many times, while a Retry-After keeps it waiting."""
        admitted = asyncio.get_running_loop().create_future()
        waiter = _Waiter(rank.get(), next(self._arrivals), spacing, admitted, on_hold)
        heapq.heappush(self._queue, waiter)
        self._admit_soon()
        try:
            await admitted
        except asyncio.CancelledError:
            if admitted.done() and not admitted.cancelled():
                self.leave()
            raise

    def leave(self) -> None:
        """The next is let in only once this task waits, so its reply is stored by then."""
        self.in_flight -= 1
        self._unreturned += 1
        self._admit_soon()

    def _admit_soon(self) -> None:
        if not self._is_due:
            self._is_due = True
            asyncio.get_running_loop().call_soon(self._admit)

    def _admit(self) -> None:
        self._is_due = False
        if self._timer:
            self._timer.cancel()
        returned, self._unreturned = self._unreturned, 0
        try:
            self._leases.give_back(self._key, returned)
            wait = self._admit_first()
        except Exception as error:
            for waiter in self._queue:
                with suppress(asyncio.InvalidStateError):
                    waiter.admitted.set_exception(error)
            self._queue.clear()
        else:
            if self._queue and wait < math.inf:
                self._timer = asyncio.get_running_loop().call_later(wait, self._admit)

    def _admit_first(self) -> float:
        """Those at the head of the queue that have one spacing. Returns when to try again."""
        queue = self._queue
        while queue and queue[0].admitted.done():
            heapq.heappop(queue)
        if not queue:
            return math.inf
        own, shared = self.limits()
        if (room := min(own, shared) - self.in_flight) < 1:
            return math.inf
        first: list[_Waiter] = []
        spacing = queue[0].spacing
        while queue and queue[0].spacing == spacing and len(first) < (1 if spacing else room):
            if not (waiter := heapq.heappop(queue)).admitted.done():
                first.append(waiter)
        taken = 0
        try:
            taken, wait = self._leases.take(self._key, len(first), shared, spacing)
        finally:
            for waiter in first[taken:]:
                heapq.heappush(queue, waiter)
        self.in_flight += taken
        for waiter in first[:taken]:
            waiter.admitted.set_result(None)
        if spacing + _HOLD_SECONDS < wait < math.inf:
            for waiter in queue:
                if waiter.on_hold and not waiter.admitted.done():
                    waiter.on_hold()
        return 0 if taken == len(first) else wait


class EndpointGate(_Gate):
    """Requests with a limit per minute are spaced evenly, which no provider's window can exceed."""

    def __init__(self, leases: Leases, model: ModelSettings, start: int) -> None:
        super().__init__(leases, model.endpoint)
        self.adaptive = AdaptiveLimit(model.retries.timeout_seconds, start)
        self.concurrency: int | None = None  # The lowest that is set for any of its models.
        self.answers = 0
        self.outage = ""  # Why a run gave it up, if it has not answered since.
        self.retry_at = 0.0  # A request made after this time tries it again.

    def limits(self) -> tuple[float, float]:
        if self.concurrency:
            return math.inf, self.concurrency
        return self.adaptive.limit, math.inf

    def answered(self, sent: Sent, seconds: float, busy: float) -> None:
        self.answers, self.outage = self.answers + 1, ""
        self.adaptive.answered(sent, seconds, busy)

    def hold_back(self, seconds: float) -> None:
        self._leases.hold_back(self._key, seconds)


class _ModelGate(_Gate):
    """Only a few of a model's requests pass until one of them has been billed."""

    def __init__(self) -> None:
        super().__init__(LocalLeases(), "")
        self.dearest: float | None = None  # Of its last few hundred calls.

    def limits(self) -> tuple[float, float]:
        return FIRST_REQUESTS if self.dearest is None else math.inf, math.inf


class BudgetGate(_Gate):
    """No more requests are in flight than the money left would pay for, but always one."""

    def __init__(self, leases: Leases, key: str, left: Callable[[], float]) -> None:
        super().__init__(leases, key)
        self._left = left
        self._models: defaultdict[tuple[str, str], _ModelGate] = defaultdict(_ModelGate)
        self._sent = 0  # Of those let in, the rest still wait for an endpoint.

    async def reserve(self, model: ModelSettings, held: ExitStack) -> None:
        for gate in (self._models[model.name, model.endpoint], self):
            await gate.enter()
            held.callback(gate.leave)

    def confirm(self, held: ExitStack) -> bool:
        """Whether a reserved request may be sent now. Prices may have risen while it waited."""
        if self._sent >= self.limits()[1]:
            return False
        self._sent += 1
        held.callback(self._ended)
        return True

    def _ended(self) -> None:
        self._sent -= 1

    def billed(self, model: ModelSettings, usd: float) -> None:
        gate = self._models[model.name, model.endpoint]
        gate.dearest = max(usd, (gate.dearest or 0) * 0.998)

    def limits(self) -> tuple[float, float]:
        prices = (gate.dearest or 0 for gate in self._models.values() if gate.in_flight)
        price, left = max(prices, default=0), self._left()
        # Once it is spent all may pass, since each is then stopped before it is sent.
        return math.inf, max(1, left // price) if price and left > 0 else math.inf


class RateLimiter:
    """What the runs on one event loop share. With no arguments, it is one run's own."""

    def __init__(
        self,
        leases: Leases | None = None,
        budget: BudgetGate | None = None,
        start: int = FIRST_REQUESTS,
    ) -> None:
        self.budget = budget
        self._leases, self._start = leases or LocalLeases(), start
        self._gates: dict[str, EndpointGate] = {}

    def gate_of(self, model: ModelSettings) -> EndpointGate:
        if model.endpoint not in self._gates:
            self._gates[model.endpoint] = EndpointGate(self._leases, model, self._start)
        gate = self._gates[model.endpoint]
        gate.concurrency = min(filter(None, [gate.concurrency, model.concurrency]), default=None)
        return gate
