"""What the feeds deliver, whatever their source."""

from typing import NamedTuple

WEATHER, NEWS, PAGE = "weather", "news", "page"  # The kinds of request.
SKIES = ("clear", "cloudy", "fog", "rain", "snow", "storm")
# The first WMO weather code of each run of codes that mean the same sky.
_FIRST_CODES = {
    0: "clear",
    2: "cloudy",
    40: "fog",
    50: "rain",
    70: "snow",
    80: "rain",
    85: "snow",
    91: "storm",
}


class Unreachable(Exception):
    """A feed has no answer. The message may reach an agent, so it holds no address."""


class Weather(NamedTuple):
    sky: str
    temperature: int  # Degrees Celsius.
    wind: int  # km/h.


class Story(NamedTuple):
    title: str
    text: str


class Page(NamedTuple):
    title: str
    text: str


def sky_of_code(code: int) -> str:
    if not 0 <= code <= 99:
        raise ValueError(f"{code} is not a WMO weather code")
    return _FIRST_CODES[max(first for first in _FIRST_CODES if first <= code)]


def page_key(address: str) -> str:
    """An address without the parts that people leave off."""
    return address.strip().casefold().split("://")[-1].removeprefix("www.").rstrip("/")
