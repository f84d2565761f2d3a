"""Finding out whether a failure belongs to one request or to the endpoint.

A coin decides whether each further try sends the request or a canary, a short request that any
working endpoint answers. So no pattern of outages can favour the canary, and Fisher's exact test
gives the chance that the request would fail every time by bad luck, whatever the rate of failure.
"""

import math
import random
from dataclasses import dataclass

from longtown.agents.endpoints.faults import PASSING, Fault, Kind

_FAILURES_BEFORE_TRIAL = 2
_CANARIES_TO_GIVE_UP = 3
# About 15 failures against 15 answers. A 4xx itself says that the request is at fault: about 8.
_CHANCE, _CHANCE_AFTER_4XX = 1e-8, 1e-4
# The wait between tries, in `backoff_seconds`. A busy server gets time to recover.
_PACE, _PACE_AFTER_4XX, _PACE_WHEN_BUSY = 1, 0.1, 4

_coin = random.Random()


@dataclass
class Trial:
    """The evidence about one request that has not been answered yet."""

    suspicion: Fault | None = None  # The request's latest failure, if that may be its own fault.
    endpoint_answers: bool = False  # The latest canary was answered.
    _failures: int = 0
    _canaries: int = 0
    _failed_canaries: int = 0
    _failed_in_a_row: int = 0
    _only_4xx: bool = True

    def request_failed(self, fault: Fault) -> None:
        self.suspicion = fault if fault.in_doubt else None
        if fault.in_doubt:
            self._failures += 1
            self._only_4xx = self._only_4xx and fault.kind not in PASSING
        else:
            self.endpoint_answers = False

    def canary_was(self, answered: bool) -> None:
        self.endpoint_answers = answered
        self._canaries += 1
        self._failed_canaries += not answered
        self._failed_in_a_row = 0 if answered else self._failed_in_a_row + 1

    def picks_canary(self) -> bool:
        is_open = self.suspicion is not None and self._failures >= _FAILURES_BEFORE_TRIAL
        return is_open and _coin.random() < 0.5

    @property
    def pace(self) -> float:
        if self._only_4xx:
            return _PACE_AFTER_4XX
        return _PACE_WHEN_BUSY if self.suspicion and self.suspicion.kind is Kind.BUSY else _PACE

    @property
    def endpoint_is_at_fault(self) -> bool:
        return self._failed_in_a_row >= _CANARIES_TO_GIVE_UP

    @property
    def request_is_at_fault(self) -> bool:
        tries = max(self._failures - _FAILURES_BEFORE_TRIAL, 0)
        all_failures, all_tries = tries + self._failed_canaries, tries + self._canaries
        chance = math.comb(all_failures, tries) / math.comb(all_tries, tries)
        return chance < (_CHANCE_AFTER_4XX if self._only_4xx else _CHANCE)
