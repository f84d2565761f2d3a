"""Food: each ward's commons, which regrows, and its store, which spoils.

A meal comes only from labour on the commons or in a garden. Everything else moves or eats one.
"""

from dataclasses import dataclass

from longtown.scenarios.town.entities import Citizen, Place, TownWorld
from longtown.world.clock import DAY, HOUR
from longtown.world.state import Entity

MEAL = 1000  # The commons is counted in thousandths of a meal.
_FEWEST_FOUNDERS = 3  # One or two citizens cannot form a full crew, so they get the land of three.
_SEED_PERCENT = 5  # An emptier commons regrows as if it were this full.


@dataclass(eq=False)
class Commons(Entity):
    """`id` is the ward's number. Its size is fixed by the founders, whoever comes or goes later."""

    table = "commons"
    founders: int
    stock: int
    capacity: int

    @property
    def percent(self) -> int:
        return 100 * self.stock // self.capacity


@dataclass(eq=False)
class Store(Entity):
    """What all of a ward's food places and markets sell from. `id` is the ward's number."""

    table = "store"
    meals: int
    wares: int = 0


def commons_of(world: TownWorld, ward: int) -> Commons:
    return world.state.all(Commons)[str(ward)]


def store_of(world: TownWorld, ward: int) -> Store:
    return world.state.all(Store)[str(ward)]


def found_commons(world: TownWorld) -> None:
    state, land = world.state, world.rules.land
    for ward in sorted({place.ward for place in state.all(Place).values()}):
        founders = len(state.where(Citizen, "ward", ward))
        capacity = _capacity(world, founders)
        state.add(Commons(str(ward), founders, capacity * land.starting_percent // 100, capacity))
        state.add(Store(str(ward), founders * land.starting_meals))


def regrow(world: TownWorld) -> None:
    """A rule for each tick."""
    if not world.state.all(Commons):  # A stored town may be older than its commons.
        found_commons(world)
    for commons in world.state.all(Commons).values():
        commons.capacity = _capacity(world, commons.founders)
        growth = daily_growth(world, commons) * world.clock.tick_minutes // DAY
        commons.stock = min(commons.capacity, commons.stock + growth)


def daily_growth(world: TownWorld, commons: Commons) -> int:
    """Growth is logistic: fastest at half full, and slow when stripped or crowded."""
    size = commons.capacity
    stock = min(max(commons.stock, size * _SEED_PERCENT // 100), size)
    return 4 * world.rules.land.regrowth_percent * stock * (size - stock) // (100 * size)


def spoil(world: TownWorld) -> None:
    """A rule for the end of a day."""
    for store in world.state.all(Store).values():
        lose_meals(world, store, world.rules.land.spoilage_percent, "spoiled")


def lose_meals(world: TownWorld, store: Store, percent: int, cause: str) -> int:
    lost = store.meals * percent // 100
    if lost:
        store.meals -= lost
        text = f"{meals(lost)} in the store {cause}."
        world.emit("food_lost", text, importance=1, meals=lost, cause=cause)
    return lost


def appetite(world: TownWorld, citizen: Citizen) -> int:
    """The whole meals that a citizen has room for."""
    rules = world.rules
    room = world.now + rules.needs.energy_hours * HOUR - citizen.energy_until
    return max(room // (min(rules.land.meal_hours, rules.needs.energy_hours) * HOUR or 1), 0)


def meals_to_recover(world: TownWorld, citizen: Citizen) -> int:
    """The fewest meals that would lift a citizen above zero energy."""
    owed = world.now - citizen.energy_until
    return max(owed // (world.rules.land.meal_hours * HOUR or 1) + 1, 0)


def eat(world: TownWorld, citizen: Citizen, count: int) -> str:
    """Hours spent at zero are made up first, so fasting saves no food. Returns how it went."""
    rules = world.rules
    full = world.now + rules.needs.energy_hours * HOUR
    citizen.energy_until = min(full, citizen.energy_until + count * rules.land.meal_hours * HOUR)
    world.emit(
        "meal", f"{citizen.name} ate {meals(count)}.", actor=citizen, importance=1, meals=count
    )
    hours = -((world.now - citizen.energy_until) // HOUR)
    if hours > 0:
        return f"Energy: {hours}h."
    return f"Still starving, with {hours + rules.needs.death_hours}h to live."


def meals(count: int) -> str:
    return "1 meal" if count == 1 else f"{count} meals"


def _capacity(world: TownWorld, founders: int) -> int:
    return max(founders, _FEWEST_FOUNDERS) * world.rules.land.commons_meals * MEAL
