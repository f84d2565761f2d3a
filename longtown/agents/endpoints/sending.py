"""Sending one request until it is answered. Simulated time waits meanwhile."""

import asyncio
import itertools
import logging
import random
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeVar

from longtown.agents.endpoints.faults import Fault, Kind, classify
from longtown.agents.endpoints.keys import Credentials, credentials_for, key_advice
from longtown.agents.endpoints.litellm_setup import calling, load_litellm
from longtown.agents.limits import LocalRateLimiter, RateLimiter
from longtown.agents.settings import ModelSettings
from longtown.errors import BadInput, LongtownError, Paused
from longtown.world.inputs import Recorder

T = TypeVar("T")
_LONGEST_BACKOFF = 60
_FIRST_CONTACT_SECONDS = 45
_TRICKLE_SECONDS = 10
_jitter = random.Random()

logger = logging.getLogger("longtown")


@dataclass
class Traffic:
    """What the models of one run share."""

    recorder: Recorder
    limiter: RateLimiter = field(default_factory=LocalRateLimiter)
    quiet_until: dict[str, float] = field(default_factory=dict)  # By endpoint, from Retry-After.


class Sender:
    def __init__(self, model: ModelSettings, traffic: Traffic) -> None:
        self.model = model
        self._traffic = traffic

    @cached_property
    def _credentials(self) -> Credentials:
        return credentials_for(self.model)

    def address(self) -> dict[str, Any]:
        """litellm's arguments for reaching the model, with its own retries off."""
        model, base = self.model, self.model.api_base
        if base and model.route == "anthropic":
            base = base.removesuffix("/v1")  # litellm adds it.
        return self._credentials.arguments() | {
            "model": model.name,
            "api_base": base,
            "timeout": model.retries.timeout_seconds,
            "max_retries": 0,
        }

    async def send(self, request: Callable[[], Awaitable[T]], first_contact: bool = False) -> T:
        """Outlasts passing faults, or raises `Paused`. Any other is raised as a `Fault`.

        At first contact the user is still watching, and a fault is more likely a mistake of theirs.
        """
        recorder, retries = self._traffic.recorder, self.model.retries
        self._get_ready(first_contact)
        patience = retries.outage_seconds
        failing_since = None
        if first_contact:
            patience, failing_since = min(patience, _FIRST_CONTACT_SECONDS), time.monotonic()
        for failures in itertools.count():
            try:
                answer = await self._send_once(request)
                break
            except Fault as fault:
                gone = fault.kind is Kind.UNREACHABLE and not first_contact
                if not (gone or fault.kind is Kind.PASSING):
                    raise
                failing_since = failing_since or time.monotonic()
                wait = self._wait_after(fault, failures, time.monotonic() - failing_since, patience)
                recorder.waiting(f"{self.model.name}: {fault.cause}; trying again in {wait:.0f} s")
                if first_contact and failures == 2:
                    logger.warning("%s Still trying.", self.describe(fault))
            await asyncio.sleep(wait)
        if failures:
            recorder.waiting("")
        return answer

    def _wait_after(
        self, fault: Fault, failures: int, failing_for: float, patience: float
    ) -> float:
        if failing_for + fault.retry_after >= patience:
            asked = f", and asks for {fault.retry_after:.0f} s more" if fault.retry_after else ""
            fault.cause += f" (it has failed for {failing_for:.0f} s{asked})"
            raise Paused(self.describe(fault)) from None
        quiet, endpoint = self._traffic.quiet_until, self.model.endpoint
        quiet[endpoint] = max(quiet.get(endpoint, 0), time.monotonic() + fault.retry_after)
        backoff: float = self.model.retries.backoff_seconds * 2 ** min(failures, 30)
        return fault.retry_after + min(backoff, _LONGEST_BACKOFF) * _jitter.uniform(0.5, 1)

    def describe(self, fault: Fault) -> str:
        where = f" at {self.model.api_base}" if self.model.api_base else ""
        advice = key_advice(self.model) if fault.kind is Kind.KEY else fault.kind.value
        return f"{self.model.name}{where}: {fault.cause}. {advice}."

    def _get_ready(self, first_contact: bool) -> None:
        if not load_litellm.cache_info().currsize:
            self._traffic.recorder.waiting("litellm to load")
            load_litellm()
            self._traffic.recorder.waiting("")
        try:
            _ = self._credentials
        except BadInput as error:
            raise (error if first_contact else Paused(str(error))) from None

    async def _send_once(self, request: Callable[[], Awaitable[T]]) -> T:
        model, traffic = self.model, self._traffic
        release = await traffic.limiter.acquire(
            model.endpoint, model.concurrency, model.requests_per_minute
        )
        try:
            while (wait := traffic.quiet_until.get(model.endpoint, 0) - time.monotonic()) > 0:
                await asyncio.sleep(wait)
            traffic.recorder.admit()
            # The client's own timeout starts again with every byte that trickles in.
            async with asyncio.timeout(model.retries.timeout_seconds + _TRICKLE_SECONDS):
                with calling():
                    return await request()
        except (Fault, LongtownError):
            raise
        except Exception as error:
            fault = classify(error)
        finally:
            release()
        raise fault  # Out here it has no context, which could hold a key.
