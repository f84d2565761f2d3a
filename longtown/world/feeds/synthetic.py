"""A seeded outside world. Each answer depends only on the seed and on what is asked."""

import tomllib
from functools import cache
from importlib.resources import files
from typing import Any

from longtown.world.feeds.items import Page, Story, Weather
from longtown.world.luck import Luck


@cache
def _content() -> dict[str, Any]:
    return tomllib.loads((files("longtown.world.feeds") / "synthetic.toml").read_text("utf-8"))


def weather(seed: int, hours: int, hour_of_day: int) -> Weather:
    """The weather `hours` into the run."""
    damp = _drift(seed, "damp", hours, 15)
    wind = 70 * _drift(seed, "wind", hours, 20) ** 2 // 100**2
    after_dawn = 6 - abs(hour_of_day - 14) // 2
    temperature = _drift(seed, "warmth", hours, 72) // 4 - 6 + after_dawn
    if damp > 66:
        sky = "storm" if wind > 32 else "snow" if temperature <= 1 else "rain"
    elif damp > 44:
        sky = "fog" if wind < 5 else "cloudy"
    else:
        sky = "clear"
    return Weather(sky, temperature, wind)


def _drift(seed: int, what: str, hours: int, span: int) -> int:
    """From 0 to 100, sliding between draws made `span` hours apart, so that spells last."""
    step, into = divmod(hours, span)
    before, after = (Luck(seed, what, at).below(101) for at in (step, step + 1))
    return (before * (span - into) + after * into) // span


def news(seed: int, day: int) -> list[Story]:
    luck, content = Luck(seed, "news", day), _content()
    stories = []
    for template in luck.shuffled(content["stories"]):
        words = {"town": luck.choice(content["towns"]), "number": luck.between(3, 40)}
        stories.append(Story(template["title"].format(**words), template["text"].format(**words)))
    return stories


def pages() -> dict[str, Page]:
    return {page["url"]: Page(page["title"], page["text"]) for page in _content()["pages"]}
