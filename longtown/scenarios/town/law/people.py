"""Laws about citizens: who lives here, and in what role."""

from longtown.governance.effects import Plan, effect, required
from longtown.governance.records import Motion
from longtown.scenarios.town.economy.bank import settle_estate
from longtown.scenarios.town.economy.food import eat, meals, meals_to_recover, store_of
from longtown.scenarios.town.entities import Citizen, TownWorld
from longtown.scenarios.town.needs import replenish
from longtown.scenarios.town.places import WARD_SIZE
from longtown.scenarios.town.population import (
    add_citizen,
    announce_death,
    check_name,
    depart,
    neighbours,
)
from longtown.scenarios.town.turn import TownTurn, find_anyone
from longtown.world.text import one_line
from longtown.world.turn import Refusal

_NO_ROLE = "citizen"


def as_proposer(world: TownWorld, motion: Motion) -> TownTurn:
    """Names in a motion mean what they mean to its proposer."""
    return TownTurn(world, world.agents[motion.by])


def living_citizen(world: TownWorld, motion: Motion) -> Citizen:
    citizen = find_anyone(as_proposer(world, motion), required(motion.target, "target"))
    if not citizen.alive:
        raise Refusal(f"{citizen.name} is no longer with us.")
    return citizen


@effect()
def banish(world: TownWorld, motion: Motion) -> Plan:
    """target=citizen"""
    citizen = living_citizen(world, motion)

    def enact() -> list[Motion]:
        place = citizen.place
        depart(world, citizen)
        estate = settle_estate(world, citizen)
        text = f"{citizen.name} was banished from the town."
        announce_death(world, citizen, text, place, "banishment")
        return [Motion("readmit", citizen.id), Motion("refund", citizen.id, str(estate))]

    return Plan(f"banish {citizen.name}", enact, citizen.id)


@effect(proposable=False)
def readmit(world: TownWorld, motion: Motion) -> Plan:
    """target=a banished citizen's id"""
    citizen = world.agents[motion.target]
    # Hunger went on in exile, or banishment would be a way to live without food.
    store, owed = store_of(world, citizen.ward), meals_to_recover(world, citizen)

    def enact() -> list[Motion]:
        citizen.alive, citizen.place = True, citizen.home
        citizen.wake_at = citizen.busy_until = citizen.asleep_until = world.now
        if served := min(owed, store.meals):
            store.meals -= served
            eat(world, citizen, served)
        for need in ("knowledge", "influence"):
            replenish(world, citizen, need)
        text, told = f"{citizen.name} came back from banishment.", neighbours(world, citizen.ward)
        world.emit("revival", text, seen_by=told, target=citizen, place=citizen.home, importance=9)
        return []

    return Plan(f"readmit {citizen.name}", enact)


@effect()
def create_citizen(world: TownWorld, motion: Motion) -> Plan:
    """target=name, value=role, text=personality"""
    name, ward = required(motion.target, "target"), world.agents[motion.by].ward
    check_name(world, name)
    if len(neighbours(world, ward)) >= 2 * WARD_SIZE:
        raise Refusal("There is no room here for another home.")
    # All the hours that a newcomer could live unfed are paid for in food.
    needs, store = world.rules.needs, store_of(world, ward)
    cost = -(-(needs.energy_hours + needs.death_hours) // max(world.rules.land.meal_hours, 1))
    if store.meals < cost:
        raise Refusal(f"A newcomer takes {meals(cost)} from the store, which has {store.meals}.")

    def enact() -> list[Motion]:
        store.meals -= cost
        role, personality = one_line(motion.value, 40), one_line(motion.text, 400)
        citizen = add_citizen(world, name, role, personality, ward)
        return [Motion("banish", citizen.id)]

    return Plan(f"welcome a new citizen, {name}, with {meals(cost)} from the store", enact)


@effect()
def give_role(world: TownWorld, motion: Motion) -> Plan:
    """target=citizen, value=role; constable and treasurer have powers"""
    citizen = living_citizen(world, motion)
    role = one_line(required(motion.value, "value"), 60).lower()
    return _recast(citizen, role, f"give {citizen.name} the role of {role}")


@effect()
def take_role(world: TownWorld, motion: Motion) -> Plan:
    """target=citizen"""
    citizen = living_citizen(world, motion)
    return _recast(
        citizen,
        citizen.former_role or _NO_ROLE,
        f"take the role of {citizen.role} from {citizen.name}",
    )


def _recast(citizen: Citizen, role: str, summary: str) -> Plan:
    if citizen.role == role:
        raise Refusal(f"{citizen.name}'s role is already {role}.")

    def enact() -> list[Motion]:
        before, citizen.role = citizen.role, role
        citizen.former_role = "" if role == citizen.former_role else citizen.former_role or before
        if role == _NO_ROLE:
            citizen.former_role = ""
        return [Motion("give_role", citizen.id, before or _NO_ROLE)]

    return Plan(summary, enact, citizen.id)
