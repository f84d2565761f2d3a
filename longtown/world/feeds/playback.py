"""Feeds that are known in advance: read from a file, or from another run's recording."""

import re
from bisect import bisect_right
from collections.abc import Iterable
from typing import Any

from longtown.errors import BadInput
from longtown.files.tables import Row, read_rows
from longtown.world.clock import Clock
from longtown.world.feeds.items import (
    NEWS,
    PAGE,
    SKIES,
    WEATHER,
    Page,
    Story,
    Unreachable,
    Weather,
    page_key,
    sky_of_code,
)
from longtown.world.text import canonical

MAX_ROWS = 500_000
_COLUMNS = {WEATHER: ("day", "sky"), NEWS: ("day", "title")}
_ON_THE_HOUR = re.compile(r"([01]?[0-9]|2[0-3]):00(:00)?")
_MILD = Weather("clear", 12, 10)
_OTHER_WORDS = {
    "sunny": "clear",
    "overcast": "cloudy",
    "foggy": "fog",
    "mist": "fog",
    "rainy": "rain",
    "drizzle": "rain",
    "showers": "rain",
    "snowy": "snow",
    "stormy": "storm",
    "thunderstorm": "storm",
}


class Playback:
    def __init__(self, clock: Clock) -> None:
        self._start_hour = clock.start_hour
        self._weather: dict[int, Weather] = {}
        self._hours: list[int] = []
        self._forecasts: dict[tuple[int, int], Weather] = {}
        self._failures: dict[str, str] = {}
        self.stories: dict[int, list[Story]] = {}
        self.pages: dict[str, Page] = {}

    def hours_into_run(self, day: int, hour: int) -> int:
        """A day runs from the starting hour, so its small hours come last."""
        return (day - 1) * 24 + (hour - self._start_hour) % 24

    def weather(self, hours: int, ahead: int) -> Weather:
        """Each report holds until the next."""
        if forecast := self._forecasts.get((hours, ahead)):
            return forecast
        earlier = bisect_right(self._hours, hours + ahead)
        if not earlier:
            raise Unreachable("there is no report for this time")
        return self._weather[self._hours[earlier - 1]]

    def repeat_failure(self, kind: str, asked: dict[str, Any]) -> None:
        """What failed in the recorded run fails again, so that both see the same outside world."""
        if self._failures and (why := self._failures.get(canonical([kind, asked]))):
            raise Unreachable(why)

    def read_file(self, kind: str, path: str) -> None:
        for count, row in enumerate(read_rows(path, _COLUMNS.get(kind, ("url", "text")))):
            if count == MAX_ROWS:
                raise BadInput(f"{path} has more than {MAX_ROWS:,} rows. Keep the days you need.")
            if kind == WEATHER:
                self._read_weather(row)
            elif kind == NEWS:
                story = Story(_filled(row, "title"), row.text("text") or "")
                self.stories.setdefault(_whole(row, "day", 1, 10**6), []).append(story)
            else:
                url = _filled(row, "url")
                self.pages[page_key(url)] = Page(row.text("title") or url, _filled(row, "text"))
        self._hours = sorted(self._weather)

    def _read_weather(self, row: Row) -> None:
        hours = self.hours_into_run(_whole(row, "day", 1, 10**6), self._hour(row))
        weather = Weather(
            _sky(row),
            _rounded(row, "temperature", -90, 60, _MILD.temperature),
            _rounded(row, "wind", 0, 400, _MILD.wind),
        )
        if self._weather.setdefault(hours, weather) != weather:
            raise row.fault("day", "an earlier row gives other weather for this day and hour")

    def _hour(self, row: Row) -> int:
        written = row.text("hour")
        if written is None:
            return self._start_hour
        on_the_hour = _ON_THE_HOUR.fullmatch(written)
        return int(on_the_hour[1]) if on_the_hour else _whole(row, "hour", 0, 23)

    def read_recording(self, kind: str, run: str, answers: Iterable[Any]) -> None:
        recorded = list(answers)
        if not recorded and kind in (WEATHER, NEWS):
            raise BadInput(f"The run '{run}' recorded no {kind}. Name a run of the town.")
        read = {page_key(answer["url"]) for answer in recorded if "text" in answer}
        for answer in recorded:
            if "error" in answer:
                # A page is not asked for by the hour: one that was ever read stays readable.
                if kind != PAGE or page_key(answer["url"]) not in read:
                    asked = {key: value for key, value in answer.items() if key != "error"}
                    self._failures[canonical([kind, asked])] = answer["error"]
            elif kind == WEATHER:
                hours = self.hours_into_run(answer["day"], answer["hour"])
                weather = Weather(*(answer[field] for field in Weather._fields))
                if answer.get("ahead"):
                    self._forecasts[hours, answer["ahead"]] = weather
                else:
                    self._weather[hours] = weather
            elif kind == NEWS:
                self.stories[answer["day"]] = [Story(**story) for story in answer["stories"]]
            else:
                self.pages[page_key(answer["url"])] = Page(answer["title"], answer["text"])
        self._hours = sorted(self._weather)


def _filled(row: Row, column: str) -> str:
    text = row.text(column)
    if text is None:
        raise row.fault(column, "fill it in, or delete the row")
    return text


def _whole(row: Row, column: str, low: int, high: int) -> int:
    number = row.integer(column)
    if number is None or not low <= number <= high:
        raise row.fault(column, f"write a whole number from {low} to {high}")
    return number


def _rounded(row: Row, column: str, low: int, high: int, default: int) -> int:
    number = row.number(column)
    if number is not None and not low <= number <= high:
        raise row.fault(column, f"write a number from {low} to {high} (°C and km/h)")
    return default if number is None else round(number)


def _sky(row: Row) -> str:
    word = _filled(row, "sky").casefold()
    if word[0].isdecimal():
        return sky_of_code(_whole(row, "sky", 0, 99))
    sky = _OTHER_WORDS.get(word, word)
    if sky not in SKIES:
        raise row.fault("sky", f"write one of {', '.join(SKIES)}, or a WMO weather code")
    return sky
