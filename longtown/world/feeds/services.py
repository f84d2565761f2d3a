"""The services that answer a world's requests for weather, news and pages.

An answer repeats what was asked, so that one run's answers can be played back in another.
A feed that fails answers `{"error": why}`, and the run goes on.
"""

from collections.abc import Awaitable, Callable, Iterable
from functools import partial
from typing import Any

from longtown.errors import BadInput
from longtown.files.text import warn_once
from longtown.world.clock import Clock
from longtown.world.feeds import synthetic
from longtown.world.feeds.items import NEWS, PAGE, WEATHER, Page, Unreachable, page_key
from longtown.world.feeds.playback import Playback
from longtown.world.feeds.settings import FeedSettings
from longtown.world.inputs import Answer, Recordings, Service
from longtown.world.text import one_line

_MAX_TITLE, _MAX_STORY, _MAX_PAGE = 160, 400, 6000


def _no_recordings(run: str, kind: str) -> Iterable[Any]:
    raise BadInput(f"Playing back the run '{run}' needs the database that holds it.")


class Feeds:
    """Live sources are imported on first use: httpx and feedparser are slow to load."""

    def __init__(self, settings: FeedSettings, clock: Clock) -> None:
        self._settings = settings
        self._playback = Playback(clock)
        self._loaded: set[str] = set()
        self._feeds = {WEATHER: settings.weather, NEWS: settings.news, PAGE: settings.web}

    def load(self, recordings: Recordings) -> None:
        """Read files and recordings now, so that a bad one fails before the first tick."""
        for kind in self._feeds:
            self._load(kind, recordings)

    def _load(self, kind: str, recordings: Recordings) -> None:
        feed = self._feeds[kind]
        if kind in self._loaded:
            return
        if feed.source == "file":
            self._playback.read_file(kind, feed.file)
            most, stories = self._settings.news.items_per_day, self._playback.stories
            if kind == NEWS and (days := [day for day in stories if len(stories[day]) > most]):
                warn_once(
                    f"{feed.file}: {sum(len(stories[day]) - most for day in days)} stories are "
                    f"past the limit of {most} a day, the first on day {min(days)}, and will not "
                    "appear. Raise feeds.news.items_per_day to show them."
                )
        elif feed.source == "recording":
            self._playback.read_recording(kind, feed.run, recordings(feed.run, kind))
        self._loaded.add(kind)

    def services(self) -> dict[str, Service]:
        return {
            WEATHER: partial(self._answer, WEATHER, self._weather),
            NEWS: partial(self._answer, NEWS, self._news),
            PAGE: partial(self._answer, PAGE, self._page),
        }

    async def _answer(
        self, kind: str, fetch: Callable[..., Awaitable[dict[str, Any]]], payload: dict[str, Any]
    ) -> Answer:
        self._load(kind, _no_recordings)
        try:
            self._playback.repeat_failure(kind, payload)
            found = await fetch(**payload)
        except Unreachable as error:
            found = {"error": str(error)}
        return Answer(payload | found, repeatable=self._feeds[kind].source == "synthetic")

    async def _weather(self, day: int, hour: int, ahead: int = 0) -> dict[str, Any]:
        settings, hours = self._settings, self._playback.hours_into_run(day, hour)
        if settings.weather.source == "synthetic":
            return synthetic.weather(settings.seed, hours + ahead, (hour + ahead) % 24)._asdict()
        if settings.weather.source != "live":
            return self._playback.weather(hours, ahead)._asdict()
        from longtown.world.feeds import live

        return (await live.weather(settings.weather, ahead, settings.timeout_seconds))._asdict()

    async def _news(self, day: int) -> dict[str, Any]:
        settings = self._settings
        if settings.news.source == "synthetic":
            stories = synthetic.news(settings.seed, day)
        elif settings.news.source != "live":
            stories = self._playback.stories.get(day, [])
        else:
            from longtown.world.feeds import live

            stories = await live.news(settings.news, settings.timeout_seconds)
        return {
            "stories": [
                {"title": one_line(title, _MAX_TITLE), "text": one_line(text, _MAX_STORY)}
                for title, text in stories[: settings.news.items_per_day]
            ]
        }

    async def _page(self, url: str) -> dict[str, Any]:
        """A page; for an empty address, a list of what can be read."""
        settings = self._settings
        if settings.web.source == "live":
            from longtown.world.feeds import live

            page = await live.page(settings.web, url, settings.timeout_seconds)
        elif settings.web.source == "synthetic":
            page = _page_among(synthetic.pages(), url)
        else:
            page = _page_among(self._playback.pages, url)
        return {"title": one_line(page.title, _MAX_TITLE), "text": one_line(page.text, _MAX_PAGE)}


def _page_among(pages: dict[str, Page], url: str) -> Page:
    key = page_key(url)
    if key in pages:
        return pages[key]
    if key:
        raise Unreachable("there is no such page")
    return Page("Pages you may read", ", ".join(pages))
