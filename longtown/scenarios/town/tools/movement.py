"""Getting about, and finding out what is where."""

from functools import lru_cache, partial

from longtown.scenarios.town.content import word_for
from longtown.scenarios.town.entities import Citizen
from longtown.scenarios.town.places import Atlas, metres_between, why_barred, why_closed
from longtown.scenarios.town.population import neighbours
from longtown.scenarios.town.travel import arrive, minutes_between, set_out
from longtown.scenarios.town.turn import AnyPlace, NearbyCitizen, TownTurn
from longtown.world.tools import Gate, tool
from longtown.world.turn import Refusal

_LISTED = 60


@tool(category="moving")
def go_to(turn: TownTurn, place: AnyPlace) -> str:
    """Walk to a place by name, or to "home", or to the nearest with a use, such as "food"."""
    world, me, start = turn.world, turn.agent, turn.whereabouts
    if place.id == me.place:
        closed = why_closed(world, place)
        return f"You are already at {place.name}" + (f", which is {closed}." if closed else ".")
    turn.require_free()
    if barred := why_barred(world, me, place):
        raise Refusal(f"{place.name} is {barred}.")
    minutes = minutes_between(world, me, start, place)
    turn.minutes_used += minutes
    at_once = turn.minutes_used <= world.clock.tick_minutes
    followers = turn.state.where(Citizen, "following", me.id)
    followers = followers and [each for each in followers if _can_come(turn, each)]
    if me.following:
        me.following = ""
    for walker in (me, *followers):
        if walker is not me and why_barred(world, walker, place):
            continue
        if at_once:
            arrive(world, walker, place)
        else:
            set_out(world, walker, place, turn.minutes_used)
    if at_once:
        return f"You are at {place.name}."
    turn.end()
    return f"You set out for {place.name}, {minutes} minutes away. Your turn is over."


def _can_come(turn: TownTurn, follower: Citizen) -> bool:
    free = max(follower.busy_until, follower.asleep_until) <= turn.world.now
    return free and follower.place == turn.agent.place


@tool(category="moving", importance=2)
def follow(turn: TownTurn, citizen: NearbyCitizen) -> str:
    """Go wherever someone here goes, until you walk off by yourself."""
    turn.agent.following = citizen.id
    text = f"{turn.agent.name} began to follow {citizen.name}."
    turn.emit("follow", text, seen_by=[citizen], target=citizen)
    return f"You follow {citizen.name}."


@tool(category="moving", gate=Gate("while following someone", lambda t: bool(t.agent.following)))
def stop_following(turn: TownTurn) -> str:
    """Stay behind."""
    turn.agent.following = ""
    return "You stopped following."


@tool(category="moving", importance=0)
def list_places(turn: TownTurn) -> str:
    """List the town's places, nearest first, and what each offers."""
    start = turn.whereabouts
    places = turn.world.attached(Atlas).public_places(start.ward)
    entries = []
    for place in sorted(places, key=partial(metres_between, start))[:_LISTED]:
        closed = ", closed now" if why_closed(turn.world, place) else ""
        entries.append(f"{place.name} ({_offers(place.features)}{closed})")
    return "; ".join(entries)


@tool(category="moving", importance=1)
def describe_place(turn: TownTurn, place: AnyPlace) -> str:
    """Learn a place's hours, distance and use."""
    minutes = minutes_between(turn.world, turn.agent, turn.whereabouts, place)
    all_day = (place.closes - place.opens) % 24 == 0
    hours = "all hours" if all_day else f"{place.opens:02}:00-{place.closes:02}:00"
    return (
        f"{place.name}: {place.description} Offers {_offers(place.features)}. "
        f"{'Indoors' if place.indoor else 'Outdoors'}, room for {place.capacity}, {hours}, "
        f"now {why_closed(turn.world, place) or 'open'}, {minutes} minutes away."
    )


@lru_cache(maxsize=256)
def _offers(features: tuple[str, ...]) -> str:
    return ", ".join(map(word_for, features)) or "nothing special"


@tool(category="people", importance=0)
def list_citizens(turn: TownTurn) -> str:
    """List the living citizens and their roles."""
    citizens = neighbours(turn.world, turn.whereabouts.ward)
    return ", ".join(f"{each.name} ({each.role})" for each in citizens[:_LISTED]) or "Nobody."
