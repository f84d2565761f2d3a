"""What can be learnt of the town as a whole: at the records office, a lookout, or the cemetery."""

from collections import Counter
from dataclasses import dataclass

from longtown.scenarios.town.entities import Citizen, Place
from longtown.scenarios.town.needs import has_read
from longtown.scenarios.town.places import is_night, weather_in
from longtown.scenarios.town.population import neighbours
from longtown.scenarios.town.tools.people import Anyone
from longtown.scenarios.town.tools.plans import Short
from longtown.scenarios.town.travel import Visits
from longtown.scenarios.town.turn import TownTurn, at
from longtown.world.feeds.items import WEATHER
from longtown.world.inputs import Request, Steps
from longtown.world.state import Entity
from longtown.world.text import one_line
from longtown.world.tools import tool
from longtown.world.turn import Refusal

AT_RECORDS = at("records", "at the Records Office")
AT_LOOKOUT = at("lookout", "at the Lighthouse or the Observatory")
AT_MEMORIAL = at("memorial", "at the Cemetery")
_FORECAST_HOURS = (6, 12, 24)
_LISTED = 12


@dataclass(eq=False)
class Epitaph(Entity):
    """`id` is the departed citizen's."""

    table = "epitaph"
    text: str


def _ever_lived_here(turn: TownTurn) -> list[Citizen]:
    return turn.state.where(Citizen, "ward", turn.whereabouts.ward)


@tool(category="records", gate=AT_RECORDS, importance=3)
def town_statistics(turn: TownTurn) -> str:
    """Read the figures on population, wealth and needs."""
    now, everyone = turn.world.now, _ever_lived_here(turn)
    living = [citizen for citizen in everyone if citizen.alive]
    wealth = sorted(citizen.credits + citizen.deposit for citizen in living) or [0]
    has_read(turn)
    return (
        f"{len(living)} living, {len(everyone) - len(living)} gone. "
        f"They hold {sum(wealth)} credits: "
        f"poorest {wealth[0]}, middle {wealth[len(wealth) // 2]}, richest {wealth[-1]}. At zero: "
        f"energy {sum(each.energy_until <= now for each in living)}, "
        f"knowledge {sum(each.knowledge_until <= now for each in living)}, "
        f"influence {sum(each.influence_until <= now for each in living)}."
    )


@tool(category="records", gate=AT_RECORDS, importance=3)
def look_up_citizen(turn: TownTurn, citizen: Anyone) -> str:
    """Read anyone's entry in the register."""
    born = f" (born {citizen.id})" if citizen.name != citizen.id else ""
    hours = max(citizen.influence_until - turn.world.now, 0) // 60
    status = f"influence {hours}h" if citizen.alive else "gone"
    return f"{citizen.name}{born}: {citizen.role}, has seen {citizen.visited} places, {status}."


@tool(category="records", gate=AT_RECORDS, importance=1)
def popular_places(turn: TownTurn) -> str:
    """Read which places most citizens have visited."""
    visits, places = turn.state.all(Visits), turn.state.all(Place)
    visitors = Counter(
        id for each in _ever_lived_here(turn) if each.id in visits for id in visits[each.id].places
    )
    return ", ".join(f"{places[id].name} {count}" for id, count in visitors.most_common(_LISTED))


@tool(category="lookout", gate=AT_LOOKOUT, importance=3)
def forecast_weather(turn: TownTurn) -> Steps[str]:
    """Read the instruments for the next day's weather."""
    world, lines = turn.world, []
    for ahead in _FORECAST_HOURS:
        then = yield Request(WEATHER, {"day": world.day, "hour": world.hour, "ahead": ahead})
        if "error" in then:
            raise Refusal("The instruments show nothing just now. Try later.")
        lines.append(
            f"In {ahead}h: {then['sky']}, {then['temperature']}°C, wind {then['wind']} km/h."
        )
    return " ".join(lines)


@tool(category="lookout", gate=AT_LOOKOUT, importance=1)
def survey_town(turn: TownTurn) -> str:
    """See who is out of doors, and where."""
    world, places = turn.world, turn.state.all(Place)
    if is_night(world) or weather_in(world).sky in ("fog", "snow", "storm"):
        raise Refusal("You can make out nothing. It takes daylight, and no fog, snow or storm.")
    outdoors: dict[str, list[str]] = {}
    for citizen in neighbours(world, turn.whereabouts.ward):
        if not (citizen.place and places[citizen.place].indoor):
            where = places[citizen.place].name if citizen.place else "On the road"
            outdoors.setdefault(where, []).append(citizen.name)
    seen = (f"{where}: {', '.join(names)}." for where, names in outdoors.items())
    return " ".join(seen) or "Nobody is out of doors."


@tool(category="memorial", gate=AT_MEMORIAL, importance=3)
def read_graves(turn: TownTurn) -> str:
    """Read the names of those who are gone."""
    epitaphs = turn.state.all(Epitaph)
    gone = [citizen for citizen in _ever_lived_here(turn) if not citizen.alive][:_LISTED]
    stones = (
        f"{c.name}, {c.role}. {epitaphs[c.id].text if c.id in epitaphs else ''}" for c in gone
    )
    return "\n".join(stone.strip() for stone in stones) or "Nobody lies here yet."


@tool(category="memorial", gate=AT_MEMORIAL, importance=5)
def write_epitaph(turn: TownTurn, citizen: Anyone, text: Short) -> str:
    """Carve words, once and for good, on the stone of one who is gone."""
    if citizen.alive:
        raise Refusal(f"{citizen.name} is alive. Use read_graves to see who is not.")
    if turn.state.get(Epitaph, citizen.id):
        raise Refusal(f"{citizen.name}'s stone is carved already.")
    turn.state.add(Epitaph(citizen.id, f'"{one_line(text, 160)}" ({turn.agent.name})'))
    told = f'{turn.agent.name} carved on {citizen.name}\'s stone: "{text}"'
    turn.emit("post", told, seen_by=turn.listeners, target=citizen, medium="epitaph", words=text)
    return f"You carved {citizen.name}'s stone."
