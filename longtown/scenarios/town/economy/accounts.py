"""What a citizen owns and owes besides credits."""

from dataclasses import dataclass
from typing import Annotated

from longtown.scenarios.town.entities import Citizen, TownWorld
from longtown.world.arguments import Between
from longtown.world.state import Entity

Amount = Annotated[int, Between(1, 1_000_000)]


@dataclass(eq=False)
class Account(Entity):
    """`id` is the citizen's. It is apart from `Citizen`, which is stored again with every turn."""

    table = "account"
    meals: int = 0
    wares: int = 0
    relief_day: int = 0  # The day of the last grant.
    disbursed_day: int = 0  # Of a treasurer's last payment.
    extra_turn_tick: int = 0


@dataclass(eq=False)
class Loan(Entity):
    """`id` is the borrower's."""

    table = "loan"
    owed: int
    due_at: int


_EMPTY = Account("")


def account_of(world: TownWorld, citizen: Citizen) -> Account:
    return world.state.get(Account, citizen.id) or world.state.add(Account(citizen.id))


def peek_account(world: TownWorld, citizen: Citizen) -> Account:
    """To read only: gates and views must not change the state."""
    return world.state.get(Account, citizen.id) or _EMPTY
