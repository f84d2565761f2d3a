"""The only way that credits move, so that they are conserved apart from named sources and sinks."""

from dataclasses import dataclass
from typing import Protocol

from longtown.scenarios.town.entities import TownWorld
from longtown.world.state import Entity
from longtown.world.turn import Refusal


class Purse(Protocol):
    id: str
    credits: int


@dataclass(eq=False)
class Flow(Entity):
    """The credits that a named source has made, or, below zero, that a sink has taken."""

    table = "flow"
    total: int = 0


@dataclass
class Ledger:
    world: TownWorld

    def transfer(self, payer: Purse, payee: Purse, amount: int, reason: str) -> None:
        self._take(payer, amount)
        payee.credits += amount
        self._note(payer.id, payee.id, amount, reason)

    def mint(self, payee: Purse, amount: int, source: str) -> None:
        payee.credits += amount
        self._flow(source).total += amount
        self._note(None, payee.id, amount, source)

    def burn(self, payer: Purse, amount: int, sink: str) -> None:
        self._take(payer, amount)
        self._flow(sink).total -= amount
        self._note(payer.id, None, amount, sink)

    def _take(self, payer: Purse, amount: int) -> None:
        if payer.credits < amount:
            raise Refusal(f"That takes {amount} credits, and there are only {payer.credits}.")
        payer.credits -= amount

    def _flow(self, name: str) -> Flow:
        return self.world.state.get(Flow, name) or self.world.state.add(Flow(name))

    def _note(self, payer: str | None, payee: str | None, amount: int, reason: str) -> None:
        text = f"{amount} credits: {reason}"
        self.world.emit(
            "payment", text, importance=1, payer=payer, payee=payee, amount=amount, reason=reason
        )
