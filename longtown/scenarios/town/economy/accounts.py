"""What a citizen owns and owes besides credits."""

from dataclasses import dataclass
from typing import Annotated, Literal

from longtown.scenarios.town.entities import Citizen, TownWorld
from longtown.world.arguments import Between
from longtown.world.state import Entity
from longtown.world.turn import Refusal

Amount = Annotated[int, Between(1, 1_000_000)]
Goods = Literal["credits", "meals"]


@dataclass(eq=False)
class Account(Entity):
    """`id` is the citizen's. It is apart from `Citizen`, which is stored again with every turn."""

    table = "account"
    meals: int = 0
    wares: int = 0
    relief_day: int = 0  # The day of the last grant.
    disbursed_day: int = 0  # Of a treasurer's last payment.
    fined_day: int = 0  # Of the last fine by law.
    extra_turn_tick: int = 0
    scraps: int = 0  # The part of a meal left over from the last haul, in thousandths.
    # Since the start: thousandths of a meal from the commons, and meals to and from the store.
    taken: int = 0
    stored: int = 0
    bought: int = 0


@dataclass(eq=False)
class Tally(Entity):
    """What counts toward a citizen's daily limits. `id` is the citizen's."""

    table = "tally"
    day: int
    minutes: int = 0  # Of labour.
    shifts: int = 0
    bought: int = 0


@dataclass(eq=False)
class Loan(Entity):
    """`id` is the borrower's."""

    table = "loan"
    owed: int
    due_at: int


_EMPTY = Account("")
_FRESH = Tally("", 0)


def account_of(world: TownWorld, citizen: Citizen) -> Account:
    return world.state.get(Account, citizen.id) or world.state.add(Account(citizen.id))


def peek_account(world: TownWorld, citizen: Citizen) -> Account:
    """To read only: gates and views must not change the state."""
    return world.state.get(Account, citizen.id) or _EMPTY


def tally_of(world: TownWorld, citizen: Citizen) -> Tally:
    tally = world.state.get(Tally, citizen.id) or world.state.add(Tally(citizen.id, world.day))
    if tally.day != world.day:
        tally.day, tally.minutes, tally.shifts, tally.bought = world.day, 0, 0, 0
    return tally


def peek_tally(world: TownWorld, citizen: Citizen) -> Tally:
    tally = world.state.get(Tally, citizen.id)
    return tally if tally and tally.day == world.day else _FRESH


def require_room(world: TownWorld, count: int, goods: str) -> None:
    if count > world.rules.money.carry_limit:
        raise Refusal(f"Nobody can carry more than {world.rules.money.carry_limit} {goods}.")


def unpack(world: TownWorld, citizen: Citizen, count: int) -> None:
    account = account_of(world, citizen)
    if account.meals < count:
        raise Refusal(f"Your packed meals number only {account.meals}.")
    account.meals -= count


def pack(world: TownWorld, citizen: Citizen, count: int) -> None:
    account = account_of(world, citizen)
    require_room(world, account.meals + count, "meals")
    account.meals += count


def room_for_meals(world: TownWorld, citizen: Citizen) -> int:
    return max(world.rules.money.carry_limit - peek_account(world, citizen).meals, 0)
