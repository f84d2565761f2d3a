"""The only way that credits move, so that they are conserved apart from named sources and sinks."""

from dataclasses import dataclass
from typing import Protocol

from longtown.scenarios.town.entities import Citizen, TownWorld
from longtown.world.state import Entity
from longtown.world.turn import Refusal

# A source runs dry here, which keeps every sum of credits far inside 64 bits.
SOURCE_LIMIT = 10**15
TREASURY = "treasury"


class Purse(Protocol):
    @property
    def id(self) -> str: ...

    credits: int


@dataclass(eq=False)
class Flow(Entity):
    """The credits that a named source has made, or, below zero, that a sink has taken."""

    table = "flow"
    total: int = 0


@dataclass(eq=False)
class Fund(Entity):
    """Credits that belong to no citizen."""

    table = "fund"
    credits: int = 0


@dataclass(eq=False)
class TreasuryLine(Entity):
    """What the treasury has taken in for a reason, which is its `id`; below zero, paid out."""

    table = "treasury_line"
    total: int = 0


@dataclass(eq=False)
class Outlay(Entity):
    """What the treasury has paid from its budget on a day. There is one, with the id "today"."""

    table = "outlay"
    day: int = 0
    paid: int = 0


@dataclass
class Ledger:
    world: TownWorld

    @property
    def treasury(self) -> Fund:
        return self.world.state.get(Fund, TREASURY) or self.world.state.add(Fund(TREASURY))

    def transfer(self, payer: Purse, payee: Purse, amount: int, reason: str) -> None:
        self._take(payer, amount)
        payee.credits += amount
        self._note(payer.id, payee.id, amount, reason)

    def budget_left(self) -> int:
        """What laws, treasurers and prizes may still pay today, so that wages can be met."""
        outlay = self.world.state.get(Outlay, "today")
        paid = outlay.paid if outlay and outlay.day == self.world.day else 0
        share = (self.treasury.credits + paid) * self.world.rules.money.budget_percent // 100
        return max(share - paid, 0)

    def require_budget(self, amount: int) -> None:
        if amount > self.budget_left():
            raise Refusal(
                f"That takes {credits(amount)}, and the treasury has {self.budget_left()} left to "
                f"give today: {self.world.rules.money.budget_percent}% of it a day."
            )

    def pay_from_budget(self, payee: Purse, amount: int, reason: str) -> None:
        self.require_budget(amount)
        state, day = self.world.state, self.world.day
        outlay = state.get(Outlay, "today") or state.add(Outlay("today"))
        outlay.day, outlay.paid = day, amount + (outlay.paid if outlay.day == day else 0)
        self.transfer(self.treasury, payee, amount, reason)

    def mint(self, payee: Purse, amount: int, reason: str) -> None:
        _check(amount)
        flow = self._flow(reason)
        amount = min(amount, SOURCE_LIMIT - flow.total)
        payee.credits += amount
        flow.total += amount
        self._note(None, payee.id, amount, reason)

    def burn(self, payer: Purse, amount: int, reason: str) -> None:
        self._take(payer, amount)
        self._flow(reason).total -= amount
        self._note(payer.id, None, amount, reason)

    def deposit(self, citizen: Citizen, amount: int) -> None:
        self._take(citizen, amount)
        citizen.deposit += amount

    def withdraw(self, citizen: Citizen, amount: int) -> None:
        if citizen.deposit < amount:
            raise Refusal(f"Your deposit is only {credits(citizen.deposit)}.")
        citizen.deposit -= amount
        citizen.credits += amount

    def make_payable(self, citizen: Citizen, amount: int) -> int:
        """Draw on the deposit for a compulsory payment; returns how much of it can be paid."""
        payable = min(amount, citizen.credits + citizen.deposit)
        if payable > citizen.credits:
            self.withdraw(citizen, payable - citizen.credits)
        return payable

    def seize(self, citizen: Citizen, payee: Purse, amount: int, reason: str) -> int:
        """Take up to `amount` from purse and deposit; returns what was taken."""
        taken = self.make_payable(citizen, amount)
        self.transfer(citizen, payee, taken, reason)
        return taken

    def _take(self, payer: Purse, amount: int) -> None:
        _check(amount)
        if payer.credits < amount:
            whose = "the treasury has" if payer.id == TREASURY else "you have"
            raise Refusal(f"That takes {credits(amount)}, and {whose} {payer.credits}.")
        payer.credits -= amount

    def _flow(self, name: str) -> Flow:
        return self.world.state.get(Flow, name) or self.world.state.add(Flow(name))

    def _note(self, payer: str | None, payee: str | None, amount: int, reason: str) -> None:
        if amount and TREASURY in (payer, payee):
            state = self.world.state
            line = state.get(TreasuryLine, reason) or state.add(TreasuryLine(reason))
            line.total += amount if payee == TREASURY else -amount
        if amount:
            text = f"{credits(amount)}: {reason}"
            self.world.emit(
                "payment",
                text,
                importance=1,
                payer=payer,
                payee=payee,
                amount=amount,
                reason=reason,
            )


def _check(amount: int) -> None:
    if not isinstance(amount, int):
        raise TypeError(f"credits are whole numbers, not {amount!r}")
    if amount < 0:
        raise Refusal("An amount of credits cannot be negative.")


def credits(amount: int) -> str:
    return "1 credit" if amount == 1 else f"{amount} credits"
