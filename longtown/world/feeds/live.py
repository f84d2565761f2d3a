"""Live sources: Open-Meteo, RSS or Atom, and web pages. Each raises `Unreachable` on failure."""

import asyncio
import io
from contextlib import suppress
from html.parser import HTMLParser
from itertools import chain, zip_longest
from typing import Any

import feedparser
import orjson

from longtown.world.feeds.download import Access, Download, download
from longtown.world.feeds.items import Page, Story, Unreachable, Weather, sky_of_code
from longtown.world.feeds.settings import NewsFeed, WeatherFeed, WebFeed

_VARIABLES = ("weather_code", "temperature_2m", "wind_speed_10m")
_UNREAD_TAGS = {"script", "style", "noscript", "template", "svg", "nav", "footer"}
_INLINE_TAGS = {"a", "b", "i", "em", "strong", "span", "code", "sub", "sup", "abbr"}


async def weather(feed: WeatherFeed, hours_ahead: int, seconds: float) -> Weather:
    query: dict[str, str | float] = {"latitude": feed.latitude, "longitude": feed.longitude}
    query |= {"temperature_unit": "celsius", "wind_speed_unit": "kmh"}
    if hours_ahead:
        # The hours begin with the current one.
        query |= {"hourly": ",".join(_VARIABLES), "forecast_hours": hours_ahead + 1}
    else:
        query["current"] = ",".join(_VARIABLES)
    reply = await download(feed.url, Access.to_configured(feed.url), seconds, query)
    try:
        body = orjson.loads(reply.content)
        code, temperature, wind = (
            body["hourly"][name][-1] if hours_ahead else body["current"][name]
            for name in _VARIABLES
        )
        return Weather(sky_of_code(int(code)), round(temperature), round(wind))
    except (ValueError, LookupError, TypeError):
        raise Unreachable("its answer was not an Open-Meteo forecast") from None


async def news(feed: NewsFeed, seconds: float) -> list[Story]:
    """The feeds' stories, dealt in turn. One feed that answers is enough."""
    results = await asyncio.gather(*(_stories(url, seconds) for url in feed.urls))
    alive = [result for result in results if isinstance(result, list)]
    if not alive:
        raise Unreachable(str(results[0]))
    return [story for story in chain(*zip_longest(*alive)) if story]


async def _stories(url: str, seconds: float) -> list[Story] | Unreachable:
    try:
        reply = await download(url, Access.to_configured(url), seconds)
    except Unreachable as error:
        return error
    try:
        # Given bytes or text, feedparser would open them if they looked like a path or an address.
        parsed = feedparser.parse(
            io.BytesIO(reply.content), sanitize_html=False, resolve_relative_uris=False
        )
    except Exception:  # Its reader of ill-formed XML lets errors of many kinds through.
        return Unreachable("its answer was ill-formed")
    if not parsed.get("version"):
        return Unreachable("its answer was neither RSS nor Atom")
    return [
        Story(_words_of(entry, "title"), _words_of(entry, "summary"))
        for entry in parsed.entries[:100]
        if entry.get("title")
    ]


def _words_of(entry: Any, field: str) -> str:
    text = entry.get(field, "")
    is_plain = entry.get(f"{field}_detail", {}).get("type") == "text/plain"
    return " ".join(text.split()) if is_plain else _TextReader(text).text


async def page(feed: WebFeed, address: str, seconds: float) -> Page:
    if not address:
        return Page("Sites you may read", ", ".join((*feed.allow, *feed.allow_private)))
    url = address if "://" in address else f"https://{address}"
    reply = await download(url, Access(feed.allow, feed.allow_private), seconds)
    if "html" in reply.media_type:
        reader = _TextReader(_decode(reply))
        return Page(reader.title or address, reader.text)
    if reply.media_type.startswith("text/") or reply.media_type.endswith(("json", "xml")):
        return Page(address, _decode(reply))
    raise Unreachable("it is not a page of text")


def _decode(reply: Download) -> str:
    with suppress(LookupError, UnicodeError):
        return reply.content.decode(reply.charset or "utf-8-sig")
    return reply.content.decode("cp1252", errors="replace")


class _TextReader(HTMLParser):
    """The words that a reader of some HTML would see."""

    def __init__(self, markup: str) -> None:
        super().__init__()
        self.title = ""
        self._parts: list[str] = []
        self._inside: str | None = None
        # The parser fails on some malformed declarations and numbers; what came before is kept.
        with suppress(AssertionError, ValueError):
            # The space flushes the last words. `close` takes minutes over many unclosed tags.
            self.feed(f"{markup} ")
        self.text = " ".join("".join(self._parts).split())

    def handle_starttag(self, tag: str, attrs: object) -> None:
        if self._inside is None and (tag in _UNREAD_TAGS or tag == "title"):
            self._inside = tag
        if tag not in _INLINE_TAGS:
            self._parts.append(" ")

    def handle_endtag(self, tag: str) -> None:
        if tag == self._inside:
            self._inside = None
        if tag not in _INLINE_TAGS:
            self._parts.append(" ")

    def handle_data(self, data: str) -> None:
        if self._inside == "title":
            self.title += data.strip()
        elif self._inside is None:
            self._parts.append(data)
