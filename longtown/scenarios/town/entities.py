"""Citizens, places and the weather."""

from dataclasses import dataclass

from longtown.scenarios.town.rules import TownRules
from longtown.world.entities import Agent
from longtown.world.state import Entity
from longtown.world.world import World

FOREVER = 2**53


@dataclass(eq=False)
class Citizen(Agent):
    """`place` is None on the road, and for the dead."""

    credits: int = 0
    deposit: int = 0
    # A need is the minute at which it runs out, so that draining changes no state.
    energy_until: int = 0
    knowledge_until: int = 0
    influence_until: int = 0
    hunger: int = 0  # How far hunger had got when it last gave warning; 0 when fed.
    busy_until: int = 0
    asleep_until: int = 0
    home: str = ""
    ward: int = 1
    heading: str = ""  # The place at the end of the road, reached at `busy_until`.
    following: str = ""
    former_role: str = ""  # What it was before a law gave it a role.
    mood: str = ""
    visited: int = 0  # How many different public places.

    def rouse(self, now: int) -> None:
        """Cut sleep short, and with it the wait for the next turn."""
        if self.asleep_until > now:
            self.asleep_until, self.wake_at = 0, max(now, self.busy_until)


@dataclass(eq=False)
class Place(Entity):
    table = "place"
    name: str
    kind: str
    x: int
    y: int
    features: tuple[str, ...]
    description: str = ""
    district: str = ""
    capacity: int = 20
    indoor: bool = True
    opens: int = 0
    closes: int = 24
    ward: int = 1
    owner: str = ""  # Of a home.
    closed_until: int = 0
    closed_for: str = ""


@dataclass(eq=False)
class Weather(Entity):
    """There is one, with the id "now"."""

    table = "weather"
    sky: str = "clear"
    temperature: int = 12
    wind: int = 10


@dataclass(eq=False)
class Expiring(Entity):
    """Removed within an hour of the minute `expires`, so that state does not grow with age."""

    expires: int


@dataclass(eq=False)
class Invitation(Expiring):
    """`id` is "guest:kind:subject"."""

    table = "invitation"
    guest: str
    kind: str  # "home", "event" or "memories".
    host: str
    subject: str  # The home's id, the event's number, or the host's id.
    text: str  # As the guest's view shows it.
    contents: tuple[str, ...] = ()


TownWorld = World[Citizen, TownRules]
