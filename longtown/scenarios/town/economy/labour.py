"""Shifts on the commons: for the store and a wage, or for oneself."""

from dataclasses import dataclass
from typing import Any

from longtown.memory.bonds import shift_trust
from longtown.memory.minds import Minds
from longtown.memory.records import DEED
from longtown.scenarios.town.crime.records import peek_standing
from longtown.scenarios.town.economy.accounts import (
    account_of,
    peek_account,
    room_for_meals,
    tally_of,
)
from longtown.scenarios.town.economy.food import MEAL, Commons, commons_of, meals, store_of
from longtown.scenarios.town.economy.ledger import Ledger, credits
from longtown.scenarios.town.entities import Citizen, Place, TownWorld
from longtown.scenarios.town.needs import shift_minutes
from longtown.scenarios.town.population import neighbours
from longtown.scenarios.town.turn import TownTurn, at
from longtown.world.clock import HOUR
from longtown.world.names import listing
from longtown.world.state import Entity
from longtown.world.tools import tool
from longtown.world.turn import Refusal


@dataclass(eq=False)
class Shift(Entity):
    """Labour under way, whose food comes in at its end. `id` is the worker's."""

    table = "shift"
    place: str
    ends_at: int
    for_store: bool
    effort: int  # What it would take from a full commons, in thousandths of a meal.
    open_until: int = 0  # Others who begin here by then are of its crew.
    mates: tuple[str, ...] = ()
    ward: int = 0  # Of a shift that others can join.


@tool(category="money", gate=at("work", 'at a workplace (go_to "work")'))
def work(turn: TownTurn) -> str:
    """Work a shift, bringing food from the commons to the store for a wage; ends your turn.

    Those who begin at one place in the first half of a shift are a crew, and waste less.
    """
    world, rules, minutes = turn.world, turn.rules, shift_minutes(turn)
    mates = crew_at(world, turn.whereabouts)
    shift = _begin(turn, minutes, True, rules.land.shift_meals * MEAL)
    shift.open_until, shift.ward = world.now + minutes // 2, turn.whereabouts.ward
    shift.mates = tuple(mate.id for mate in mates)
    for mate in mates:
        mate.mates += (shift.id,)
    account = account_of(world, turn.agent)
    holder = account if account.wares else store_of(world, turn.whereabouts.ward)
    if holder.wares:
        holder.wares -= 1
        shift.effort += rules.land.ware_meals * MEAL
    names = ", ".join(world.agents[id].name for id in shift.mates[:5])
    company = f"with {names}" if mates else "alone so far"
    return f"You work until {world.clock.label(shift.ends_at)}, {company}. You are paid at the end."


@tool(category="land", gate=at("fishing", 'at the water (go_to "fishing")'))
def fish(turn: TownTurn) -> str:
    """Spend a shift taking food from the commons, to keep as packed meals; ends your turn."""
    land, money = turn.rules.land, turn.rules.money
    if not room_for_meals(turn.world, turn.agent):
        raise Refusal(f"Nobody can carry more than {money.carry_limit} meals.")
    effort = land.shift_meals * MEAL * land.fishing_minutes // (money.shift_hours * HOUR)
    shift = _begin(turn, land.fishing_minutes, False, effort)
    return f"You fish until {turn.world.clock.label(shift.ends_at)}, and then have your catch."


@tool(category="land", importance=1)
def read_food_log(turn: TownTurn) -> str:
    """See what each citizen has taken from the commons, put in the store and had from it."""
    world = turn.world
    accounts = [(each, peek_account(world, each)) for each in neighbours(world, turn.agent.ward)]
    entries = [f"{each.name} {a.taken // MEAL}/{a.stored}/{a.bought}" for each, a in accounts]
    return (
        f"Meals so far (taken from the commons/put in the store/had from it): {', '.join(entries)}."
    )


def crew_at(world: TownWorld, place: Place) -> list[Shift]:
    """The shifts that one who began here now would join."""
    return [
        shift
        for shift in world.state.where(Shift, "place", place.id)
        if shift.open_until >= world.now and _goes_on(world, shift)
    ]


def open_crews(world: TownWorld, ward: int) -> list[str]:
    """Such as "Market (Ada, Bram) until 09:00"."""
    crews: dict[str, list[Shift]] = {}
    for shift in world.state.where(Shift, "ward", ward):
        if shift.open_until >= world.now and _goes_on(world, shift):
            crews.setdefault(shift.place, []).append(shift)
    places, label = world.state.all(Place), world.clock.label
    return [
        f"{places[id].name} ({listing([shift.id for shift in crew])}) "
        f"until {label(max(shift.open_until for shift in crew))[-5:]}"
        for id, crew in crews.items()
    ]


def landed_percent(world: TownWorld, hands: int) -> int:
    """How much of what it takes a crew of this size brings in."""
    land = world.rules.land
    if hands >= land.crew_size:
        return 100
    return land.lone_percent + (100 - land.lone_percent) * (hands - 1) // (land.crew_size - 1)


def taken_from(commons: Commons, effort: int) -> int:
    return min(commons.stock, effort * commons.stock // commons.capacity)


def labour(turn: TownTurn, minutes: int) -> None:
    """End the turn with bodily work, of which a day holds only so much."""
    world, limit = turn.world, turn.rules.needs.labour_hours
    turn.require_free()
    healed, tally = peek_standing(world, turn.agent).injured_until, tally_of(world, turn.agent)
    if healed > world.now:
        raise Refusal(f"You are too hurt for labour until {world.clock.label(healed)}.")
    if tally.minutes and tally.minutes + minutes > limit * HOUR:
        raise Refusal(f"A body can labour only {limit} hours a day. Rest until {_morning(world)}.")
    tally.minutes += minutes
    turn.spend(minutes)


def finish_shifts(world: TownWorld) -> None:
    """A rule for each tick. Shifts that end together find the commons equally full."""
    due = [shift for shift in world.state.all(Shift).values() if shift.ends_at <= world.now]
    places, hauls = world.state.all(Place), []
    for shift in due:
        world.state.remove(shift)
        worker, commons = world.agents[shift.id], commons_of(world, places[shift.place].ward)
        if _goes_on(world, shift):
            hauls.append((shift, worker, commons, taken_from(commons, shift.effort)))
        else:
            text = "Your shift was cut short, and brought in nothing."
            world.emit("shift_lost", text, seen_by=[worker], target=worker)
    for shift, worker, commons, wanted in hauls:
        _bring_in(world, shift, worker, commons, min(wanted, commons.stock))


def _begin(turn: TownTurn, minutes: int, for_store: bool, effort: int) -> Shift:
    world, me, quota = turn.world, turn.agent, turn.rules.land.quota
    labour(turn, minutes)
    tally = tally_of(world, me)
    if tally.shifts >= quota:
        raise Refusal(
            f"The law allows each citizen {quota} shifts a day on the commons (land.quota). "
            f"A new day begins at {_morning(world)}."
        )
    tally.shifts += 1
    if abandoned := turn.state.get(Shift, me.id):
        turn.state.remove(abandoned)
    return turn.state.add(Shift(me.id, turn.whereabouts.id, world.now + minutes, for_store, effort))


def _goes_on(world: TownWorld, shift: Shift) -> bool:
    """Fire, closure, jail or death ends a shift."""
    worker = world.agents[shift.id]
    return worker.place == shift.place and worker.busy_until == shift.ends_at


def _bring_in(
    world: TownWorld, shift: Shift, worker: Citizen, commons: Commons, taken: int
) -> None:
    rules, account, hands = world.rules, account_of(world, worker), 1 + len(shift.mates)
    percent = landed_percent(world, hands) if shift.for_store else rules.land.catch_percent
    commons.stock -= taken
    account.taken += taken
    landed, account.scraps = divmod(account.scraps + taken * percent // 100, MEAL)
    ledger, wage = world.attached(Ledger), rules.money.wage
    paid_for = 0
    if shift.for_store:
        paid_for = min(landed, ledger.treasury.credits // wage) if wage else landed
        ledger.transfer(ledger.treasury, worker, paid_for * wage, "wage")
    kept = min(landed - paid_for, room_for_meals(world, worker))
    account.meals += kept
    account.stored += landed - kept
    store_of(world, int(commons.id)).meals += landed - kept
    for mate in shift.mates[: rules.land.crew_size]:
        shift_trust(world, worker, world.agents[mate], 2, "worked beside me")
    if not shift.for_store:
        text = f"{worker.name} caught {meals(landed)}"
    else:
        company = f"in a crew of {hands}" if shift.mates else "alone"
        text = f"{worker.name} brought in {meals(landed)} {company}, for {credits(paid_for * wage)}"
    if shift.for_store and paid_for < landed:
        text += f". The treasury could pay no more, so {worker.name} kept {meals(kept)}"
    elif kept < landed - paid_for:
        text += f", and left {landed - kept} that would not fit in a pack to the store"
    if account.scraps >= MEAL // 10:
        text += f". Another {account.scraps // 100 / 10} of a meal counts toward the next haul"
    facts: dict[str, Any] = {"meals": landed, "taken": taken / MEAL, "hands": hands}
    world.emit("haul", f"{text}.", actor=worker, place=shift.place, importance=2, **facts)
    # A haul is the worker's deed, but comes in outside any call, which would have left the memory.
    world.attached(Minds).remember(worker.id, DEED, f"{text}.", 2, topic="haul")


def _morning(world: TownWorld) -> str:
    return f"{world.clock.start_hour:02}:00"
