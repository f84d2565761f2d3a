"""The recorder: it gives an input that is on record, and else fetches and records it."""

import math
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Any

from longtown.errors import Paused
from longtown.store.records import DISCARDED, InputRecord
from longtown.world.inputs import Answer, InputKey, ModelCall
from longtown.world.text import clean_json

# Finds a recorded input by its key and its request's digest.
RecordedInputs = Callable[[InputKey, str], Answer | None]


def nothing_recorded(key: InputKey, digest: str) -> None:
    return None


@dataclass
class InputRecorder:
    """With no arguments it fetches everything and keeps it in `pending`."""

    own: RecordedInputs = nothing_recorded  # What this run has recorded.
    borrowed: RecordedInputs = nothing_recorded  # What a fork may reuse from its parent.
    store: Callable[[InputRecord], None] | None = None  # Makes one input durable at once.
    budget: float | None = None
    spent: float = 0.0
    check_budget: Callable[[], None] | None = None  # A wider budget, such as a study's.
    passed: frozenset[str] = frozenset()  # The digests of pauses that the user has gone past.
    on_wait: Callable[[str], None] | None = None
    pending: list[InputRecord] = field(default_factory=list)  # To be stored with the tick.
    _tick: int = 0

    async def ask(self, key: InputKey, digest: str, fetch: Callable[[], Awaitable[Answer]]) -> Any:
        if found := self.own(key, digest):
            return found.value
        if digest in self.passed:
            return None
        if found := self.borrowed(key, digest):
            self.pending.append(InputRecord(key, digest, found, reused=True))
            return found.value
        self._tick = key.tick
        answer = await fetch()
        if not answer.repeatable:
            answer.value = clean_json(answer.value)
        self.keep(InputRecord(key, digest, answer))
        return answer.value

    def keep(self, record: InputRecord) -> None:
        answer = record.answer
        cost = (answer.call.cost_usd or 0.0) if answer.call else 0.0
        self.spent += cost
        if self.store and (cost or not answer.repeatable):
            self.store(record)
        elif record.key.purpose != DISCARDED:
            self.pending.append(record)

    def charge(self, call: ModelCall) -> None:
        self.keep(InputRecord(InputKey(self._tick, "", DISCARDED), "", Answer(None, call)))

    @property
    def budget_is_spent(self) -> bool:
        return self.budget is not None and self.spent >= self.budget

    def money_left(self) -> float:
        return math.inf if self.budget is None else self.budget - self.spent

    def admit(self) -> None:
        if self.budget_is_spent:
            raise BudgetSpent(
                f"The budget of ${self.budget:g} is spent (${self.spent:.4f} so far)."
            )
        if self.check_budget:
            self.check_budget()

    def waiting(self, what: str) -> None:
        if self.on_wait:
            self.on_wait(what)

    def take_pending(self) -> list[InputRecord]:
        pending, self.pending = self.pending, []
        return pending


class BudgetSpent(Paused):
    """Resuming needs a higher budget."""
