"""Who lives in town: names, births, departures and each ward's census."""

from dataclasses import dataclass
from functools import lru_cache
from itertools import count

from longtown.scenarios.town.content import Character, generated, why_no_name
from longtown.scenarios.town.economy.ledger import Ledger
from longtown.scenarios.town.entities import Citizen, Place, TownWorld
from longtown.scenarios.town.places import WARD_SIZE, in_ward, ward_corner
from longtown.scenarios.town.travel import arrive
from longtown.world.clock import HOUR
from longtown.world.entities import Persona
from longtown.world.luck import Luck
from longtown.world.names import fold
from longtown.world.state import Entity
from longtown.world.turn import Refusal

# Where each lane of ten homes begins, between the districts.
_LANES = ((560, 335), (330, 555), (990, 320), (960, 685), (170, 785))
_HOME_SPACING = 26
_DEPARTED_KEPT = 12


@dataclass(eq=False)
class Name(Entity):
    """A name that is or was in use, folded. It is never given to anyone else."""

    table = "name"
    citizen: str


@dataclass(eq=False)
class Census(Entity):
    """Who is left in a ward, kept so that a view need not count. `id` is the ward's number."""

    table = "census"
    living: int = 0
    departed: tuple[str, ...] = ()


def neighbours(world: TownWorld, ward: int) -> list[Citizen]:
    """A ward's living citizens: those whom its news reaches."""
    return [citizen for citizen in world.state.where(Citizen, "ward", ward) if citizen.alive]


def take_census(world: TownWorld, ward: int, changed: Citizen | None = None) -> None:
    """`changed` is one who has just come or gone."""
    census = world.state.get(Census, str(ward)) or world.state.add(Census(str(ward)))
    census.living = len(neighbours(world, ward))
    if changed:
        others = tuple(id for id in census.departed if id != changed.id)
        census.departed = others if changed.alive else (*others, changed.id)[-_DEPARTED_KEPT:]


def check_name(world: TownWorld, name: str, for_citizen: str = "") -> None:
    if fault := why_no_name(name):
        raise Refusal(fault)
    taken = world.state.get(Name, fold(name))
    if taken and taken.citizen != for_citizen:
        raise Refusal(f"The name {name} is taken. Choose another.")


def register_name(world: TownWorld, name: str, citizen: str) -> None:
    check_name(world, name, citizen)
    if not world.state.get(Name, fold(name)):
        world.state.add(Name(fold(name), citizen))


def found_town(world: TownWorld, cast: list[Character], size: int) -> None:
    """Settle the first citizens, evenly over the wards."""
    wards = wards_for(size)
    for seat in range(size):
        part = cast[seat] if seat < len(cast) else _draw_character(world, seat)
        citizen = _settle(world, part, seat * wards // size + 1)
        purse = world.rules.money.starting_credits if part.credits is None else part.credits
        world.attached(Ledger).mint(citizen, purse, "endowment")
    for ward in range(1, wards + 1):
        take_census(world, ward)


def wards_for(size: int) -> int:
    return -(-size // WARD_SIZE)


def add_citizen(
    world: TownWorld, name: str = "", role: str = "", personality: str = "", ward: int = 1
) -> Citizen:
    """A newcomer. What is left out is drawn from the seed, and the treasury fills its purse."""
    drawn = _draw_character(world, len(world.agents))
    if name:
        check_name(world, name)
    part = Character.model_construct(
        name=name or drawn.name,
        role=role or drawn.role,
        personality=personality or drawn.personality,
    )
    citizen, ledger = _settle(world, part, ward), world.attached(Ledger)
    purse = min(world.rules.money.starting_credits, ledger.treasury.credits)
    ledger.transfer(ledger.treasury, citizen, purse, "grant")
    text, witnesses = f"{citizen.name} came to live in town.", neighbours(world, ward)
    world.emit("birth", text, seen_by=witnesses, target=citizen, place=citizen.place, importance=7)
    return citizen


def depart(world: TownWorld, citizen: Citizen) -> None:
    """Take a citizen out of the town, by death or by law. The caller announces it."""
    citizen.alive, citizen.place, citizen.heading, citizen.following = False, None, "", ""
    for follower in world.state.where(Citizen, "following", citizen.id):
        follower.following = ""


def announce_death(
    world: TownWorld, citizen: Citizen, text: str, place: str | None, cause: str
) -> None:
    told = neighbours(world, citizen.ward)
    world.emit("death", text, seen_by=told, target=citizen, place=place, importance=10, cause=cause)


@lru_cache(maxsize=1)
def _shuffled_names(seed: int) -> list[str]:
    return Luck(seed, "names").shuffled(generated("names"))


def _draw_character(world: TownWorld, seat: int) -> Character:
    luck = Luck(world.origin.seed, "cast", seat)
    order = _shuffled_names(world.origin.seed)
    for position in count(seat):
        generation, index = divmod(position, len(order))
        name = order[index] + (str(generation + 1) if generation else "")
        if not world.state.get(Name, fold(name)):
            break
    traits = generated("traits")
    # Traits come in opposed pairs, and nobody gets both of a pair.
    pairs = luck.shuffled(range(0, len(traits), 2))[:3]
    personality = " ".join(traits[pair + luck.below(2)] for pair in pairs)
    return Character(name=name, role=luck.choice(generated("roles")), personality=personality)


def _settle(world: TownWorld, part: Character, ward: int) -> Citizen:
    state, needs, seat = world.state, world.rules.needs, len(world.agents)
    register_name(world, part.name, part.name)
    home = _build_home(world, part.name, seat, ward)
    citizen = Citizen(part.name, part.name, seat, part.role, home=home.id, ward=ward)
    citizen.energy_until = world.now + needs.energy_hours * HOUR
    citizen.knowledge_until = world.now + needs.knowledge_hours * HOUR
    citizen.influence_until = world.now + needs.influence_hours * HOUR
    state.add(citizen)
    state.add(Persona(citizen.id, part.personality, part.goal))
    arrive(world, citizen, state.get(Place, in_ward("plaza", ward)) or home)
    return citizen


def _build_home(world: TownWorld, owner: str, seat: int, ward: int) -> Place:
    number, lane = divmod(seat % WARD_SIZE, len(_LANES))
    (left, top), (x, y) = ward_corner(ward), _LANES[lane]
    x, y = left + x + number * _HOME_SPACING, top + y
    home = Place(f"home_{owner}", f"{owner}'s home", "home", x, y, ("home",), capacity=8)
    home.description, home.ward, home.owner = "A door that only guests may pass.", ward, owner
    return world.state.add(home)
