"""Simulated time. Tick 0 is the initial state; a day is 24 hours from the starting morning."""

import math
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property, lru_cache

HOUR = 60
DAY = 24 * HOUR


def day_of(tick: int, ticks_per_day: int) -> int:
    """Tick 0, the initial state, belongs to day 1."""
    return (tick - 1) // ticks_per_day + 1 if tick > 0 else 1


@dataclass(frozen=True)
class Clock:
    tick_minutes: int = 30
    start_hour: int = 7
    unit: str = "day"  # What a day is called. Only a day has a time of day.

    @cached_property
    def ticks_per_day(self) -> int:
        return DAY // self.tick_minutes

    def minute_of(self, tick: int) -> int:
        """Minutes from the start of the run to the start of a tick."""
        return max(tick - 1, 0) * self.tick_minutes

    def day_of(self, tick: int) -> int:
        return day_of(tick, self.ticks_per_day)

    def ticks_in(self, days: float) -> int:
        """The number of whole ticks that covers `days`, ignoring rounding in the last decimals."""
        return math.ceil(Fraction(days).limit_denominator(10_000) * self.ticks_per_day)

    def time_of_day(self, minute: int) -> int:
        """Minutes since midnight."""
        return (self.start_hour * HOUR + minute) % DAY

    def until_hour(self, minute: int, hour: int) -> int:
        """Minutes from `minute` until the town clock next shows `hour`; never 0."""
        return (hour * HOUR - self.time_of_day(minute)) % DAY or DAY

    def label(self, minute: int) -> str:
        """Such as "day 2 14:30", or "month 2"."""
        if self.unit != "day":
            return f"{self.unit} {minute // DAY + 1}"
        return _label(minute // DAY + 1, self.time_of_day(minute))


@lru_cache(maxsize=512)
def _label(day: int, time_of_day: int) -> str:
    hours, minutes = divmod(time_of_day, HOUR)
    return f"day {day} {hours:02}:{minutes:02}"
