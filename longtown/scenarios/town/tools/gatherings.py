"""Public and private events, with invitations, talks and reviews."""

from dataclasses import dataclass
from typing import Annotated

from longtown.memory.bonds import shift_trust
from longtown.memory.minds import Minds
from longtown.memory.records import DEED, SPEECH
from longtown.scenarios.town.entities import Citizen, Expiring, Invitation, Place, TownWorld
from longtown.scenarios.town.needs import replenish, require, was_heard
from longtown.scenarios.town.population import neighbours
from longtown.scenarios.town.tools.invitations import (
    choose_invitation,
    invited_to,
    send_invitation,
    withdraw_invitation,
)
from longtown.scenarios.town.tools.plans import Hour, Short, minute_at, remind, reminders_for
from longtown.scenarios.town.tools.speech import Speech, as_spoken, require_welcome, what_was_cut
from longtown.scenarios.town.turn import AnyCitizen, AnyPlace, TownTurn
from longtown.world.arguments import Between, Lookup, MaxLength
from longtown.world.clock import DAY, HOUR
from longtown.world.names import match
from longtown.world.text import one_line
from longtown.world.tools import Gate, Tier, tool
from longtown.world.turn import Refusal

_HOSTED_AT_ONCE = 2
_LISTED = 8


@dataclass(eq=False)
class Gathering(Expiring):
    """It expires a day after it ends, which leaves time for reviews."""

    table = "gathering"
    title: str
    host: str
    place: str
    ward: int
    starts: int
    ends: int
    private: bool
    invited: tuple[str, ...] = ()
    attended: tuple[str, ...] = ()
    ratings: tuple[tuple[str, int], ...] = ()

    def admits(self, citizen: str) -> bool:
        return not self.private or citizen == self.host or citizen in self.invited


@dataclass(eq=False)
class Stub(Expiring):
    """A citizen's right to review the last event attended. `id` is the citizen's."""

    table = "stub"
    gathering: str


def gathering_here(turn: TownTurn) -> Gathering | None:
    for each in turn.state.where(Gathering, "place", turn.agent.place):
        if each.starts <= turn.world.now < each.ends and each.admits(turn.agent.id):
            return each
    return None


def _find_own(turn: TownTurn, written: str) -> Gathering:
    hosted = turn.state.where(Gathering, "host", turn.agent.id)
    coming = [each for each in hosted if each.ends > turn.world.now]
    return match(written, coming, lambda each: (each.title,), "event of yours")


OwnEvent = Annotated[Gathering, Lookup(_find_own)]


def _bill(world: TownWorld, event: Gathering) -> str:
    place = world.state.all(Place)[event.place].name
    return f'"{event.title}" at {place}, {world.clock.label(event.starts)}'


@tool(category="events", tier=Tier.SKILL, importance=5)
def host_event(
    turn: TownTurn,
    title: Annotated[str, MaxLength(80)],
    place: AnyPlace,
    hour: Hour,
    day: int | None = None,
    hours: Annotated[int, Between(1, 8)] = 2,
    private: bool = False,
) -> str:
    """Plan an event. Each guest who comes adds to your influence."""
    world, me = turn.world, turn.agent
    require(turn, "influence")
    if place.owner and (place.owner != me.id or not private):
        raise Refusal("An event in a home must be in your own, and private.")
    hosted = turn.state.where(Gathering, "host", me.id)
    if sum(each.ends > world.now for each in hosted) >= _HOSTED_AT_ONCE:
        raise Refusal(f"You already have {_HOSTED_AT_ONCE} events to come. Use cancel_event first.")
    starts = minute_at(turn, hour, day)
    ends = starts + hours * HOUR
    for other in turn.state.where(Gathering, "place", place.id):
        if other.starts < ends and starts < other.ends:
            raise Refusal(f"{place.name} is booked until {world.clock.label(other.ends)}.")
    id, title = str(world.next_number("gathering")), one_line(title, 80)
    event = Gathering(id, ends + DAY, title, me.id, place.id, place.ward, starts, ends, private)
    bill = _bill(world, turn.state.add(event))
    told = [] if private else neighbours(world, place.ward)
    turn.emit(
        "gathering", f"{me.name} will host {bill}.", seen_by=told, private=private, words=title
    )
    remind(world, me, starts, f"you host {bill}.")
    return f"You will host {bill}."


@tool(category="events", tier=Tier.SKILL, importance=0)
def list_events(turn: TownTurn) -> str:
    """List the events that you may attend, and the ratings of recent ones."""
    events = turn.state.where(Gathering, "ward", turn.whereabouts.ward)
    events = sorted((e for e in events if e.admits(turn.agent.id)), key=lambda e: e.starts)
    lines = [
        f"{_bill(turn.world, event)}, by {turn.world.agents[event.host].name}"
        + "".join(f", {stars}/5" for _, stars in event.ratings[:_LISTED])
        for event in events[-_LISTED:]
    ]
    return "\n".join(lines) or "No events are planned."


@tool(category="events", tier=Tier.SKILL, importance=2)
def invite(turn: TownTurn, event: OwnEvent, guest: AnyCitizen) -> str:
    """Invite someone to an event of yours, named by its title."""
    me = turn.agent
    require_welcome(turn, guest)
    if guest.id in event.invited:
        raise Refusal(f"{guest.name} is already invited.")
    event.invited += (guest.id,)
    text = f"{me.name} invites you to {_bill(turn.world, event)}."
    send_invitation(turn, guest, "event", event.id, f"{text} Use answer_invitation.", event.ends)
    turn.emit("invitation", text, seen_by=[guest], target=guest, importance=5)
    return f"You invited {guest.name}."


@tool(category="events", gate=invited_to("event", "when invited to an event"))
def answer_invitation(turn: TownTurn, accept: bool, host: AnyCitizen | None = None) -> str:
    """Accept, which puts the event in your calendar, or decline."""
    world, me = turn.world, turn.agent
    invitation = choose_invitation(turn, "event", host)
    event, host = turn.state.all(Gathering)[invitation.subject], world.agents[invitation.host]
    verb, bill = "accepted" if accept else "declined", _bill(world, event)
    if accept and event.starts > world.now:
        remind(world, me, event.starts, f"attend {bill}.")
    if accept and event.place == host.home:
        text = f"You may enter {host.name}'s home."
        send_invitation(turn, me, "home", host.home, text, event.ends).host = host.id
    text = f'{me.name} {verb} your invitation to "{event.title}".'
    turn.emit("rsvp", text, seen_by=[host], target=host, accepted=accept)
    return f"You {verb}: {bill}."


@tool(category="events", tier=Tier.SKILL, importance=3)
def cancel_event(turn: TownTurn, event: OwnEvent) -> str:
    """Call off an event of yours."""
    world = turn.world
    told = [world.agents[id] for id in event.invited]
    told += [] if event.private else neighbours(world, event.ward)
    turn.emit("cancellation", f"{turn.agent.name} called off {_bill(world, event)}.", seen_by=told)
    for guest in event.invited:
        withdraw_invitation(turn, guest, "event", event.id)
        _take_back_entry(turn, guest, event)
    for stub in turn.state.where(Stub, "gathering", event.id):
        turn.state.remove(stub)
    turn.state.remove(event)
    _strike_from_calendars(world, event)
    return f'You called off "{event.title}".'


def _take_back_entry(turn: TownTurn, guest: str, event: Gathering) -> None:
    """Leave to enter a home that came with this event now lasts for the guest's other ones."""
    entry = turn.state.get(Invitation, f"{guest}:home:{event.place}")
    if entry and entry.expires == event.ends:
        turn.state.remove(entry)
        there = turn.state.where(Gathering, "place", event.place)
        ends = max((e.ends for e in there if e is not event and guest in e.invited), default=0)
        if ends > turn.world.now:
            send_invitation(turn, turn.world.agents[guest], "home", event.place, entry.text, ends)


def _strike_from_calendars(world: TownWorld, event: Gathering) -> None:
    """A home is renamed with its owner, so a reminder is known by the event's title and time."""
    leads = (f'you host "{event.title}" at ', f'attend "{event.title}" at ')
    namesakes = [each for each in world.state.all(Gathering).values() if each.title == event.title]
    still_on = tuple(f"{_bill(world, each)}." for each in namesakes)
    for reminder in reminders_for(world, event.starts):
        concerned = reminder.agent in (event.host, *event.invited)
        if concerned and reminder.text.startswith(leads) and not reminder.text.endswith(still_on):
            world.state.remove(reminder)


@tool(
    category="events",
    gate=Gate("at an event that is under way", lambda turn: gathering_here(turn) is not None),
    importance=0,
)
def give_talk(turn: TownTurn, text: Speech) -> str:
    """Address the event: listeners gain knowledge, and you influence."""
    require(turn, "knowledge")
    event = gathering_here(turn)
    audience = [each for each in turn.listeners if event and event.admits(each.id)]
    if not audience:
        raise Refusal("There is no audience yet. Wait for guests.")
    for listener in audience:
        replenish(turn.world, listener, "knowledge", turn.rules.needs.reading_hours)
    replenish(turn.world, turn.agent, "influence")
    me, words = turn.agent, as_spoken(text)
    heard = f'{me.name} gave a talk: "{words}"'
    turn.emit(SPEECH, heard, seen_by=audience, importance=5, words=words, volume="say", talk=True)
    told = f'You gave a talk to {len(audience)}: "{words}"'
    turn.world.attached(Minds).remember(me.id, DEED, told, 4, topic="give_talk")
    return told + what_was_cut(text)


def _may_review(turn: TownTurn) -> bool:
    stub = turn.state.get(Stub, turn.agent.id)
    return stub is not None and stub.expires > turn.world.now


@tool(category="events", gate=Gate("after attending an event", _may_review))
def review_event(turn: TownTurn, stars: Annotated[int, Between(1, 5)], text: Short) -> str:
    """Rate the event that you last attended, from 1 to 5."""
    me, stub = turn.agent, turn.state.all(Stub)[turn.agent.id]
    event = turn.state.all(Gathering)[stub.gathering]
    turn.state.remove(stub)
    event.ratings += ((me.id, stars),)
    host = turn.world.agents[event.host]
    review = f'{me.name} gave "{event.title}" {stars}/5: "{text}"'
    turn.emit("review", review, seen_by=[host], target=host, importance=4, stars=stars, words=text)
    was_heard(turn)
    return f'You gave "{event.title}" {stars}/5.'


def hold_gatherings(world: TownWorld) -> None:
    """Each tick: count the guests who have come to each event under way."""
    state = world.state
    for event in state.all(Gathering).values():
        if not event.starts <= world.now <= event.ends:
            continue
        host = world.agents[event.host]
        for guest in state.where(Citizen, "place", event.place):
            new = guest is not host and guest.id not in event.attended
            if new and event.admits(guest.id) and guest.asleep_until <= world.now:
                event.attended += (guest.id,)
                if earlier := state.get(Stub, guest.id):
                    state.remove(earlier)
                state.add(Stub(guest.id, event.expires, event.id))
                if host.alive:
                    replenish(world, host, "influence", world.rules.needs.heard_hours)
                    shift_trust(world, host, guest, 3, f"came to {event.title}")
