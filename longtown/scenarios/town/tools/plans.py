"""The to-do list and the calendar."""

from dataclasses import dataclass
from typing import Annotated

from longtown.scenarios.town.entities import Citizen, TownWorld
from longtown.scenarios.town.turn import TownTurn
from longtown.world.arguments import Between, MaxLength
from longtown.world.clock import DAY, HOUR
from longtown.world.state import Entity
from longtown.world.text import one_line
from longtown.world.tools import Tier, tool
from longtown.world.turn import Refusal

Short = Annotated[str, MaxLength(160)]
Hour = Annotated[int, Between(0, 23)]
_DAYS_AHEAD = 30


@dataclass(eq=False)
class Todos(Entity):
    table = "todos"
    items: tuple[str, ...] = ()


@dataclass(eq=False)
class Reminder(Entity):
    table = "reminder"
    agent: str
    tick: int
    text: str


@tool(category="planning")
def add_todo(turn: TownTurn, text: Short) -> str:
    """Add to the to-do list that you see every turn."""
    todos = turn.state.get(Todos, turn.agent.id) or turn.state.add(Todos(turn.agent.id))
    if len(todos.items) >= turn.rules.keeping.todos:
        raise Refusal("Your to-do list is full. Use finish_todo first.")
    todos.items += (one_line(text, 160),)
    return f"On your list: {text}"


@tool(category="planning", importance=2)
def finish_todo(turn: TownTurn, number: int) -> str:
    """Strike an item off your to-do list."""
    todos = turn.state.get(Todos, turn.agent.id)
    if not todos or not todos.items:
        raise Refusal("Your to-do list is empty.")
    done, todos.items = take_numbered(todos.items, number)
    return f"Struck off: {done}"


def take_numbered(items: tuple[str, ...], number: int) -> tuple[str, tuple[str, ...]]:
    """The item with that number, counting from 1, and the others."""
    if not 1 <= number <= len(items):
        raise Refusal(f"number must be from 1 to {len(items)}.")
    return items[number - 1], items[: number - 1] + items[number:]


def minute_at(turn: TownTurn, hour: int, day: int | None) -> int:
    """The minute that the town clock shows `hour` on `day`; without a day, the next time."""
    world = turn.world
    if day is None:
        return world.now + world.clock.until_hour(world.now, hour)
    minute = (day - 1) * DAY + (hour - world.clock.start_hour) % 24 * HOUR
    if not world.now < minute <= world.now + _DAYS_AHEAD * DAY:
        now = world.clock.label(world.now)
        raise Refusal(f"It is {now}. Choose a later time, within {_DAYS_AHEAD} days.")
    return minute


def remind(world: TownWorld, citizen: Citizen, minute: int, text: str) -> None:
    tick = _first_tick_from(world, minute)
    world.state.add(Reminder(str(world.next_number("reminder")), citizen.id, tick, text))


def reminders_for(world: TownWorld, minute: int) -> list[Reminder]:
    return world.state.where(Reminder, "tick", _first_tick_from(world, minute))


def _first_tick_from(world: TownWorld, minute: int) -> int:
    return -(-minute // world.clock.tick_minutes) + 1


def _calendar(turn: TownTurn) -> list[Reminder]:
    return sorted(turn.state.where(Reminder, "agent", turn.agent.id), key=lambda each: each.tick)


@tool(category="planning", tier=Tier.SKILL)
def schedule(turn: TownTurn, text: Short, hour: Hour, day: int | None = None) -> str:
    """Put a reminder in your calendar; it wakes you when it is due."""
    if len(_calendar(turn)) >= turn.rules.keeping.items:
        raise Refusal("Your calendar is full. Use unschedule first.")
    minute = minute_at(turn, hour, day)
    remind(turn.world, turn.agent, minute, one_line(text, 160))
    return f"In your calendar for {turn.world.clock.label(minute)}: {text}"


@tool(category="planning", tier=Tier.SKILL, importance=0)
def read_calendar(turn: TownTurn) -> str:
    """List your reminders."""
    clock = turn.world.clock
    lines = (
        f"({number}) {clock.label(clock.minute_of(each.tick))}: {each.text}"
        for number, each in enumerate(_calendar(turn), 1)
    )
    return "\n".join(lines) or "Your calendar is empty."


@tool(category="planning", tier=Tier.SKILL)
def unschedule(turn: TownTurn, number: int) -> str:
    """Remove a reminder, by its number in your calendar."""
    calendar = _calendar(turn)
    if not calendar:
        raise Refusal("Your calendar is empty.")
    text, _ = take_numbered(tuple(each.text for each in calendar), number)
    turn.state.remove(calendar[number - 1])
    return f"Removed from your calendar: {text}"


def ring_reminders(world: TownWorld) -> None:
    for reminder in world.state.where(Reminder, "tick", world.tick):
        world.state.remove(reminder)
        citizen = world.agents[reminder.agent]
        if citizen.alive:
            citizen.wake_at, citizen.asleep_until = max(world.now, citizen.busy_until), 0
            text = f"Your calendar: {reminder.text}"
            world.emit("reminder", text, seen_by=[citizen], target=citizen, importance=5)
