"""What becomes of the money of those who die or are banished."""

from longtown.scenarios.town.economy.accounts import Account, Loan
from longtown.scenarios.town.economy.bank import close_loan
from longtown.scenarios.town.entities import Citizen, TownWorld
from longtown.scenarios.town.ledger import Ledger


def settle_estate(world: TownWorld, citizen: Citizen) -> int:
    """The bank is paid first. Returns the rest, which goes to the treasury."""
    if loan := world.state.get(Loan, citizen.id):
        close_loan(world, loan)
    if account := world.state.get(Account, citizen.id):
        world.state.remove(account)
    ledger = world.attached(Ledger)
    return ledger.seize(citizen, ledger.treasury, citizen.credits + citizen.deposit, "estate")
