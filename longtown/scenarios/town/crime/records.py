"""What crime and policing keep in the world's state."""

from dataclasses import dataclass
from typing import Literal

from longtown.scenarios.town.entities import Citizen, TownWorld
from longtown.world.state import Entity

Crime = Literal["theft", "assault", "arson", "intimidation"]


@dataclass(eq=False)
class Standing(Entity):
    """What crime, done or suffered, has left on a citizen. `id` is the citizen's."""

    table = "standing"
    injured_until: int = 0
    afraid_until: int = 0
    jailed_until: int = 0
    last_crime_tick: int = 0
    lies_low_until: int = 0
    convictions: int = 0


@dataclass(eq=False)
class Offence(Entity):
    """A crime that has not been punished and is not yet too old. No citizen can read these."""

    table = "offence"
    culprit: str
    crime: str
    victim: str | None
    amount: int
    witnesses: tuple[str, ...]
    at: int
    goods: str = "credits"


@dataclass(eq=False)
class Complaint(Entity):
    """An open case. `id` is "accused:crime", so that one charge is not tried twice at once."""

    table = "complaint"
    ward: int
    accuser: str
    accused: str
    crime: str
    verdict_at: int
    testified: tuple[str, ...] = ()


@dataclass(eq=False)
class Watch(Entity):
    """`id` is the place that is being watched."""

    table = "watch"
    keeper: str
    until: int


@dataclass(eq=False)
class PoliceLog(Entity):
    """A ward's latest verdicts. `id` is the ward's number."""

    table = "police_log"
    verdicts: tuple[str, ...] = ()


_CLEAN = Standing("")


def standing_of(world: TownWorld, citizen: Citizen) -> Standing:
    return world.state.get(Standing, citizen.id) or world.state.add(Standing(citizen.id))


def peek_standing(world: TownWorld, citizen: Citizen) -> Standing:
    """To read only: gates and views must not change the state."""
    return world.state.get(Standing, citizen.id) or _CLEAN
