"""Deposits, which thieves cannot reach; small loans; and the estates of the departed."""

from longtown.scenarios.town.economy.accounts import Account, Amount, Loan
from longtown.scenarios.town.economy.food import store_of
from longtown.scenarios.town.economy.ledger import Ledger, credits
from longtown.scenarios.town.entities import Citizen, TownWorld
from longtown.scenarios.town.turn import TownTurn, at
from longtown.world.clock import DAY, HOUR
from longtown.world.tools import tool
from longtown.world.turn import Refusal

AT_BANK = at("bank", "at the bank")


@tool(category="bank", gate=AT_BANK)
def deposit(turn: TownTurn, amount: Amount) -> str:
    """Put credits in the bank, where they cannot be stolen."""
    turn.ledger.deposit(turn.agent, amount)
    return f"Your deposit is now {credits(turn.agent.deposit)}."


@tool(category="bank", gate=AT_BANK, importance=3)
def withdraw(turn: TownTurn, amount: Amount) -> str:
    """Take credits out of your deposit."""
    turn.ledger.withdraw(turn.agent, amount)
    return f"You took out {credits(amount)}, which leaves {turn.agent.deposit}."


@tool(category="bank", gate=AT_BANK, importance=4)
def take_loan(turn: TownTurn, amount: Amount) -> str:
    """Borrow a few of the treasury's credits at interest."""
    world, bank = turn.world, turn.rules.bank
    if earlier := turn.state.get(Loan, turn.agent.id):
        raise Refusal(f"You still owe {credits(earlier.owed)}. Use repay_loan first.")
    if amount > bank.loan_limit:
        raise Refusal(f"The bank lends at most {credits(bank.loan_limit)}.")
    interest = -(-amount * bank.interest_percent // 100)
    loan = turn.state.add(
        Loan(turn.agent.id, amount + interest, world.now + bank.loan_hours * HOUR)
    )
    turn.ledger.transfer(turn.ledger.treasury, turn.agent, amount, "loan")
    return (
        f"You borrowed {credits(amount)}, and owe {loan.owed} by {world.clock.label(loan.due_at)}."
    )


@tool(category="bank", gate=AT_BANK, importance=2)
def repay_loan(turn: TownTurn) -> str:
    """Pay back as much of your loan as you can."""
    loan = turn.state.get(Loan, turn.agent.id)
    if loan is None:
        raise Refusal("You owe the bank nothing.")
    paid = _collect(turn.world, loan)
    if not paid:
        raise Refusal("You have no credits to repay with.")
    return f"You repaid {credits(paid)}, and owe {loan.owed}."


def collect_loans(world: TownWorld) -> None:
    """The bank takes what is overdue from purse and deposit, and returns daily for the rest."""
    for loan in [loan for loan in world.state.all(Loan).values() if loan.due_at <= world.now]:
        borrower = world.agents[loan.id]
        loan.due_at = world.now + DAY
        if paid := _collect(world, loan):
            text = f"The bank collected {credits(paid)} of {borrower.name}'s overdue loan."
            world.emit("collection", text, seen_by=[borrower], target=borrower, amount=paid)


def settle_estate(world: TownWorld, citizen: Citizen) -> int:
    """Pay the bank what the departed owed, as far as it goes. Returns the rest: the treasury's."""
    if loan := world.state.get(Loan, citizen.id):
        _collect(world, loan)
        if loan.owed:
            world.state.remove(loan)
    if account := world.state.get(Account, citizen.id):
        store_of(world, citizen.ward).meals += account.meals
        world.state.remove(account)
    ledger = world.attached(Ledger)
    return ledger.seize(citizen, ledger.treasury, citizen.credits + citizen.deposit, "estate")


def _collect(world: TownWorld, loan: Loan) -> int:
    ledger, borrower = world.attached(Ledger), world.agents[loan.id]
    paid = ledger.make_payable(borrower, loan.owed)
    ledger.transfer(borrower, ledger.treasury, paid, "repayment")
    loan.owed -= paid
    if not loan.owed:
        world.state.remove(loan)
    return paid
