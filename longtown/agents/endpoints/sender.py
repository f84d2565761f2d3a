"""Sending one request until it is answered. Simulated time waits meanwhile."""

import asyncio
import logging
import math
import random
import time
from collections.abc import Awaitable, Callable
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, TypeVar

from longtown.agents.endpoints.faults import PASSING, Fault, Kind, classify
from longtown.agents.endpoints.keys import Credentials, credentials_for, key_advice
from longtown.agents.endpoints.litellm_setup import calling, load_litellm
from longtown.agents.endpoints.proxies import bypass_for_loopback, proxy_note
from longtown.agents.endpoints.trial import Trial
from longtown.agents.limits import BudgetGate, EndpointGate, LocalLeases, RateLimiter
from longtown.agents.settings import ModelSettings
from longtown.errors import BadInput, LongtownError, Paused
from longtown.world.inputs import ModelCall, Recorder

T = TypeVar("T")
_LONGEST_BACKOFF = 60
_FIRST_CONTACT_SECONDS = 45
_TRICKLE_SECONDS = 10
_WAITED_OUT = (*PASSING, Kind.UNREACHABLE)
_PUSHBACK = (Kind.THROTTLED, Kind.BUSY, Kind.TIMEOUT)
_jitter = random.Random()

logger = logging.getLogger("longtown")


@dataclass
class Traffic:
    """What the models of one run share."""

    recorder: Recorder
    limiter: RateLimiter = field(default_factory=RateLimiter)
    run: str = ""  # Its name, once it is stored.
    retry_at: float = 0  # Until then, it is saying which fault it waits out.

    @cached_property
    def budgets(self) -> list[BudgetGate]:
        """Its own, and one that it shares."""
        own = BudgetGate(LocalLeases(), "", self.recorder.money_left)
        has_own = self.recorder.money_left() < math.inf
        return [own] * has_own + list(filter(None, [self.limiter.budget]))

    def billed(self, model: ModelSettings, call: ModelCall) -> None:
        for budget in self.budgets:
            budget.billed(model, call.cost_usd or 0)


@dataclass
class _Outage:
    """The time since the endpoint last answered."""

    patience: float
    since: float | None = None
    failures: int = 0
    answers: int | None = None  # How many the endpoint had given when it began.

    def is_too_long(self, fault: Fault) -> bool:
        self.since = self.since or time.monotonic()
        return time.monotonic() - self.since + fault.retry_after >= self.patience

    def noted_in(self, fault: Fault) -> Fault:
        lasted = time.monotonic() - (self.since or 0)
        asked = f", and asks for {fault.retry_after:.0f} s more" if fault.retry_after else ""
        return replace(fault, cause=f"{fault.cause} (it has failed for {lasted:.0f} s{asked})")


class Sender:
    def __init__(self, model: ModelSettings, traffic: Traffic) -> None:
        self.model = model
        self._traffic = traffic

    @cached_property
    def _credentials(self) -> Credentials:
        credentials = credentials_for(self.model)
        bypass_for_loopback(self.model.api_base)  # After .env is read, which may set a proxy.
        return credentials

    @cached_property
    def _gate(self) -> EndpointGate:
        return self._traffic.limiter.gate_of(self.model)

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

    async def send(
        self,
        request: Callable[[], Awaitable[T]],
        canary: Callable[[], Awaitable[object]],
        first_contact: bool = False,
    ) -> T:
        """Outlasts passing faults, or raises `Paused`. Any other is raised as a `Fault`.

        At first contact the user is still watching, and a fault is more likely a mistake of theirs.
        """
        recorder, retries = self._traffic.recorder, self.model.retries
        self._get_ready(first_contact)
        outage = _Outage(retries.outage_seconds)
        if first_contact:
            outage = _Outage(min(outage.patience, _FIRST_CONTACT_SECONDS), time.monotonic())
        trial, testing, has_waited = Trial(), False, False
        try:
            while True:
                try:
                    if not testing:
                        return await self._send_once(request, outage)
                    await self._send_once(canary, outage)
                    trial.canary_was(answered=True)
                    outage = _Outage(outage.patience)
                except Fault as fault:
                    if testing:
                        self._canary_failed(fault, trial)
                    elif fault.kind in PASSING or (_may_mend(fault) and not first_contact):
                        trial.request_failed(fault)
                    else:
                        raise
                    latest = fault
                    if outage.answers is None:
                        outage.answers = self._gate.answers
                if trial.suspicion and trial.request_is_at_fault:
                    raise Fault(Kind.REQUEST, trial.suspicion.cause)
                if trial.suspicion and (trial.endpoint_answers or latest.kind not in _WAITED_OUT):
                    wait = retries.backoff_seconds * trial.pace * _jitter.uniform(0.5, 1)
                elif outage.is_too_long(latest):
                    # A pause for one request's fault would only come again on resuming.
                    if trial.suspicion and outage.patience and not testing:
                        testing = True
                        continue
                    why = self.describe(outage.noted_in(latest))
                    if outage.answers == self._gate.answers:
                        # Else each request in the queue would have to wait it out in turn.
                        self._gate.outage = why
                        self._gate.retry_at = time.monotonic() + _LONGEST_BACKOFF
                    raise Paused(why)
                else:
                    wait = self._wait_after(latest, outage)
                    if first_contact and outage.failures == 3:
                        logger.warning("%s Still trying.", self.describe(latest))
                has_waited = True
                recorder.waiting(f"{self.model.name}: {latest.cause}; trying again in {wait:.0f} s")
                self._traffic.retry_at = time.monotonic() + wait
                await asyncio.sleep(wait)
                testing = trial.picks_canary()
        finally:
            if has_waited:
                recorder.waiting("")

    def _canary_failed(self, fault: Fault, trial: Trial) -> None:
        trial.canary_was(answered=False)
        if fault.kind in _WAITED_OUT or (fault.in_doubt and not trial.endpoint_is_at_fault):
            return
        causes = dict.fromkeys(each.cause for each in (trial.suspicion, fault) if each)
        kind = Kind.REFUSING if fault.kind is Kind.REJECTED else fault.kind
        raise Paused(self.describe(Fault(kind, "; then ".join(causes)))) from None

    def _wait_after(self, fault: Fault, outage: _Outage) -> float:
        if fault.retry_after:
            self._gate.hold_back(fault.retry_after)
        backoff: float = self.model.retries.backoff_seconds * 2 ** min(outage.failures, 30)
        outage.failures += 1
        return fault.retry_after + min(backoff, _LONGEST_BACKOFF) * _jitter.uniform(0.5, 1)

    def describe(self, fault: Fault) -> str:
        where = f" at {self.model.api_base}" if self.model.api_base else ""
        advice = key_advice(self.model) if fault.kind is Kind.KEY else fault.kind.value
        return (
            f"{self.model.name}{where}: {fault.cause}. {advice}.{proxy_note(self.model.api_base)}"
        )

    def _get_ready(self, first_contact: bool) -> None:
        if not load_litellm.cache_info().currsize:
            self._traffic.recorder.waiting("litellm to load")
            load_litellm()
            self._traffic.recorder.waiting("")
        try:
            _ = self._credentials
        except BadInput as error:
            raise (error if first_contact else Paused(str(error))) from None

    async def _send_once(self, request: Callable[[], Awaitable[T]], outage: _Outage) -> T:
        gate, budgets = self._gate, self._traffic.budgets
        queued, answers = time.monotonic(), gate.answers
        with ExitStack() as held:
            while True:
                # The endpoint comes last, so that its slot and its spacing are used at once.
                for budget in budgets:
                    await budget.reserve(self.model, held)
                await self._enter_endpoint(held)
                if all(budget.confirm(held) for budget in budgets):
                    break
                held.close()
            if outage.since and gate.answers != answers:
                outage.since += time.monotonic() - queued  # A queue that moves is no outage.
            self._traffic.recorder.admit()
            if gate.outage and queued < gate.retry_at:
                raise Paused(gate.outage)
            return await self._timed(request)

    async def _enter_endpoint(self, held: ExitStack) -> None:
        traffic, per_minute, has_said = self._traffic, self.model.requests_per_minute, False

        def on_hold() -> None:
            nonlocal has_said
            if not has_said and time.monotonic() > traffic.retry_at:
                has_said = True
                traffic.recorder.waiting(f"{self.model.name}: its endpoint's Retry-After to pass")

        try:
            await self._gate.enter(60 / per_minute if per_minute else 0, on_hold)
            held.callback(self._gate.leave)
        finally:
            if has_said:
                traffic.recorder.waiting("")

    async def _timed(self, request: Callable[[], Awaitable[T]]) -> T:
        gate = self._gate
        sent, began, worked = (
            gate.adaptive.send(gate.in_flight),
            time.monotonic(),
            time.process_time(),
        )
        try:
            # The client's own timeout starts again with every byte that trickles in.
            async with asyncio.timeout(self.model.retries.timeout_seconds + _TRICKLE_SECONDS):
                with calling():
                    result = await request()
        except LongtownError:
            raise
        except Exception as error:
            fault = error if isinstance(error, Fault) else classify(error)
        else:
            gate.answered(sent, time.monotonic() - began, time.process_time() - worked)
            return result
        if fault.kind in _PUSHBACK:
            gate.adaptive.refused(sent, gate.in_flight, fault.kind is Kind.TIMEOUT)
        raise fault  # Out here it has no context, which could hold a key.


def _may_mend(fault: Fault) -> bool:
    return fault.in_doubt or fault.kind is Kind.UNREACHABLE
