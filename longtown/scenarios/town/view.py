"""What a citizen perceives of its situation."""

from dataclasses import dataclass

from longtown.scenarios.town.affairs import Affairs, affairs_of
from longtown.scenarios.town.atlas import is_night, weather_in, why_closed
from longtown.scenarios.town.entities import Invitation
from longtown.scenarios.town.tools.gatherings import gathering_here
from longtown.scenarios.town.tools.planning import Todos
from longtown.scenarios.town.turn import TownTurn
from longtown.world.clock import HOUR

_NAMED = 20
_INVITATIONS = 3
_LOW_ENERGY = 8


@dataclass(slots=True)
class TownView:
    time: str
    hour: int
    night: bool
    sky: str
    temperature: int
    place: str | None  # An id; None on the road.
    place_name: str  # On the road, where it leads.
    closed: str  # Why this place's tools do not work; empty if they do.
    features: tuple[str, ...]
    at_home: bool
    present: list[str]  # Ids, which are the names given at birth.
    looks: dict[str, str]  # For those present who are asleep, renamed or in a mood.
    credits: int
    energy_hours: int  # Below zero: the hours spent at zero.
    hours_to_live: int
    knowledge_hours: int
    influence_hours: int
    busy: bool
    following: str
    skills: tuple[str, ...]
    todos: tuple[str, ...]
    invitations: list[str]
    gathering: str  # The title of the event under way here.
    affairs: Affairs

    def describe(self) -> str:
        lines = [
            f"It is {self.time}, {'night' if self.night else 'daylight'}, {self.sky}, "
            f"{self.temperature}°C.",
            self._surroundings(),
            f"Credits: {self.credits}. Energy: {self._energy()}. Knowledge: "
            f"{max(self.knowledge_hours, 0)}h. Influence: {max(self.influence_hours, 0)}h.",
        ]
        if self.busy:
            lines.append("You are in the middle of something, and can only talk or wait.")
        if self.gathering:
            lines.append(f"Event under way here: {self.gathering}.")
        if self.following:
            lines.append(f"You are following {self.following}.")
        if self.todos:
            lines.append("To do: " + " ".join(f"({n}) {t}" for n, t in enumerate(self.todos, 1)))
        return "\n".join(lines + self.invitations + self.affairs.describe())

    def _surroundings(self) -> str:
        if self.place is None:
            return f"You are on the road to {self.place_name}."
        where = "home" if self.at_home else self.place_name
        closed = f", which is {self.closed}" if self.closed else ""
        names = [f"{id} ({self.looks[id]})" if id in self.looks else id for id in self.present]
        more = f" and {len(names) - _NAMED} more" if len(names) > _NAMED else ""
        return (
            f"You are at {where}{closed}. With you: {', '.join(names[:_NAMED]) or 'nobody'}{more}."
        )

    def _energy(self) -> str:
        if self.energy_hours <= 0:
            return f"ZERO, and you die in {self.hours_to_live}h unless you recharge"
        return f"{self.energy_hours}h" + (" (low)" if self.energy_hours <= _LOW_ENERGY else "")


def view_of(turn: TownTurn) -> TownView:
    world, state, me = turn.world, turn.state, turn.agent
    now, place, weather, present = world.now, turn.whereabouts, weather_in(world), turn.present
    looks = {}
    for other in present:
        look = "asleep" if other.asleep_until > now else other.mood
        if other.name != other.id:
            look = f"now called {other.name}, {look}".rstrip(", ")
        if look:
            looks[other.id] = look
    todos, gathering = state.get(Todos, me.id), gathering_here(turn)
    invitations = state.where(Invitation, "guest", me.id)
    energy_hours = -((now - me.energy_until) // HOUR)
    return TownView(
        time=world.clock.label(now),
        hour=world.hour,
        night=is_night(world),
        sky=weather.sky,
        temperature=weather.temperature,
        place=me.place,
        place_name=place.name,
        closed="" if turn.features else why_closed(world, place),
        features=turn.features,
        at_home=me.place == me.home,
        present=[other.id for other in present],
        looks=looks,
        credits=me.credits,
        energy_hours=energy_hours,
        hours_to_live=energy_hours + world.rules.needs.death_hours,
        knowledge_hours=-((now - me.knowledge_until) // HOUR),
        influence_hours=-((now - me.influence_until) // HOUR),
        busy=me.busy_until > now,
        following=me.following,
        skills=me.skills,
        todos=todos.items if todos else (),
        invitations=[each.text for each in invitations[:_INVITATIONS] if each.expires > now],
        gathering=gathering.title if gathering else "",
        affairs=affairs_of(turn),
    )
