"""Feeds that are known in advance: read from a file, or from another run's recording."""

import re
from bisect import bisect_right
from collections.abc import Iterable
from functools import cache
from typing import Any

from longtown.errors import BadInput
from longtown.files.spellings import field_name
from longtown.files.tables import Row, Table, read_rows
from longtown.files.text import warn_once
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
_REQUIRED = {WEATHER: ("day", "sky"), NEWS: ("day", "title"), PAGE: ("url", "text")}
_OPTIONAL = {WEATHER: ("hour", "temperature", "wind"), NEWS: ("text",), PAGE: ("title",)}
_OTHER_HEADINGS = {
    "sky": ("weather", "condition", "conditions", "weather_code"),
    "hour": ("time",),
    "temperature": ("temp", "temperature_2m"),
    "wind": ("wind_speed", "windspeed", "wind_speed_10m"),
    "title": ("headline",),
    "text": ("body", "content", "story", "summary", "description"),
    "url": ("link", "address"),
}
# The offset and the factor that give °C and km/h, by the unit after a heading.
_UNITS = {
    "temperature": {"c": (0, 1), "celsius": (0, 1), "f": (-32, 5 / 9), "fahrenheit": (-32, 5 / 9)},
    "wind": {"kmh": (0, 1), "kph": (0, 1), "ms": (0, 3.6), "mph": (0, 1.609), "kn": (0, 1.852)},
}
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


class _Headings:
    """Finds a feed's columns under their usual other names, and with a unit after them."""

    def __init__(self, kind: str, path: str) -> None:
        self.columns = (*_REQUIRED[kind], *_OPTIONAL[kind])
        self.scales: dict[str, tuple[float, float]] = {}
        self._path = path
        # A file's own `text` wins over its `summary`.
        given = next(iter(Table(path, self.columns)), None)
        self._names = {
            name: column
            for column in self.columns
            if not (given and column in given.cells)
            for name in (column, *_OTHER_HEADINGS.get(column, ()))
        }
        self.column = cache(self._column)

    def _column(self, heading: str) -> str:
        written = field_name(heading)
        for name, column in self._names.items():
            after = written.removeprefix(name)
            if not written.startswith(name) or after[:1].isalnum():
                continue
            unit = re.sub(r"[\W_]|deg(rees)?|(?<=_)in_", "", after)
            if scale := _UNITS.get(column, {}).get(unit):
                self.scales[column] = scale
            elif column in _UNITS and after.lstrip("_")[:1] in ("(", "["):
                raise BadInput(
                    f"{self._path}: the unit in the heading {heading!r} is not known. "
                    "Use °C or °F, and km/h, m/s, mph or kn."
                )
            if scale or not after or after.lstrip("_")[:1] in ("(", "["):
                return column
        return written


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
        headings, columns = _Headings(kind, path), set[str]()
        for count, row in enumerate(read_rows(path, _REQUIRED[kind], naming=headings.column)):
            columns.update(row.cells)
            if count == MAX_ROWS:
                raise BadInput(f"{path} has more than {MAX_ROWS:,} rows. Keep the days you need.")
            if kind == WEATHER:
                self._read_weather(row, headings.scales)
            elif kind == NEWS:
                story = Story(_filled(row, "title"), row.text("text") or "")
                self.stories.setdefault(_whole(row, "day", 1, 10**6), []).append(story)
            else:
                url = _filled(row, "url")
                page = Page(row.text("title") or url, _filled(row, "text"))
                if self.pages.setdefault(page_key(url), page) != page:
                    raise row.fault("url", "an earlier row gives another page at this address")
        if unread := sorted(columns.difference(headings.columns)):
            warn_once(
                f"{path}: these columns were not read: {', '.join(map(repr, unread[:30]))}. "
                f"This feed's columns are {', '.join(headings.columns)}."
            )
        self._hours = sorted(self._weather)

    def _read_weather(self, row: Row, scales: dict[str, tuple[float, float]]) -> None:
        hours = self.hours_into_run(_whole(row, "day", 1, 10**6), self._hour(row))
        weather = Weather(
            _sky(row),
            _rounded(row, scales, "temperature", -90, 60, _MILD.temperature),
            _rounded(row, scales, "wind", 0, 400, _MILD.wind),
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


def _rounded(
    row: Row, scales: dict[str, tuple[float, float]], column: str, low: int, high: int, default: int
) -> int:
    offset, factor = scales.get(column, (0, 1))
    written = row.number(column)
    number = None if written is None else (written + offset) * factor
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
