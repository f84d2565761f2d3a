"""The rule that brings the weather and the day's news into town."""

from dataclasses import dataclass

from longtown.scenarios.town.entities import Expiring, TownWorld
from longtown.scenarios.town.places import weather_in
from longtown.world.clock import DAY, HOUR
from longtown.world.feeds.items import NEWS, WEATHER
from longtown.world.inputs import Request, Steps

_NEWS_DAYS = 3


@dataclass(eq=False)
class Story(Expiring):
    table = "story"
    day: int
    title: str
    text: str


def print_story(world: TownWorld, title: str, text: str) -> None:
    """Put a story in the libraries."""
    id, expires = str(world.next_number("story")), world.now + _NEWS_DAYS * DAY
    world.state.add(Story(id, expires, world.day, title, text))


def take_in_feeds(world: TownWorld) -> Steps[None]:
    if world.now % (world.rules.weather.report_hours * HOUR) < world.clock.tick_minutes:
        report = yield Request(WEATHER, {"day": world.day, "hour": world.hour})
        if "error" in report:
            _note_failure(world, WEATHER, report["error"])
        else:
            _change_weather(world, report["sky"], report["temperature"], report["wind"])
    if world.now % DAY == 0:
        news = yield Request(NEWS, {"day": world.day})
        if "error" in news:
            _note_failure(world, NEWS, news["error"])
        printed = {story.title for story in world.state.all(Story).values()}
        for story in news.get("stories", ()):
            if story["title"] not in printed:
                print_story(world, story["title"], story["text"])


def _change_weather(world: TownWorld, sky: str, temperature: int, wind: int) -> None:
    weather = weather_in(world)
    if sky != weather.sky:
        world.emit("weather", f"The weather turned: {sky}.", importance=2, condition=sky)
    weather.sky, weather.temperature, weather.wind = sky, temperature, wind


def _note_failure(world: TownWorld, feed: str, why: str) -> None:
    """No citizen perceives it: the last weather holds, and the news is a day older."""
    world.emit("feed_failed", f"The {feed} feed failed: {why}.", importance=1, feed=feed)
