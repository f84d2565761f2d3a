"""The packaged map, cast and constitution, and the shapes that add to them."""

import tomllib
from functools import cache, lru_cache
from importlib.resources import files
from typing import Any

from pydantic import Field, field_validator

from longtown.files.settings import Settings

NAME_PATTERN = r"^[^\W\d_][\w '-]{0,23}$"


@lru_cache(maxsize=1024)
def feature_called(word: str) -> str:
    """Citizens know the feature `energy` as food."""
    feature = "_".join(word.casefold().split())
    return "energy" if feature == "food" else feature


class NewPlace(Settings):
    """A public place. One with the id of a standard place replaces it."""

    id: str = Field(pattern=r"^[a-z]+(_[a-z]+)*$", max_length=40)
    name: str = Field(min_length=1, max_length=40)
    kind: str = Field("custom", max_length=40)
    district: str = Field("", max_length=40)
    description: str = Field("", max_length=300)
    x: int = Field(800, ge=0, le=1600)
    y: int = Field(560, ge=0, le=1000)
    capacity: int = Field(20, ge=1, le=100_000)
    indoor: bool = True
    opens: int = Field(0, ge=0, le=23)
    closes: int = Field(24, ge=0, le=24)
    features: tuple[str, ...] = ()

    @field_validator("features")
    @classmethod
    def _as_gates_know_them(cls, features: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(map(feature_called, features))


class Character(Settings):
    name: str = Field(pattern=NAME_PATTERN)
    role: str = Field("citizen", max_length=60)
    personality: str = Field("", max_length=2000)


def packaged_text(name: str) -> str:
    return (files("longtown.scenarios.town") / "data" / name).read_text("utf-8")


@cache
def _packaged(name: str) -> dict[str, Any]:
    return tomllib.loads(packaged_text(name))


@cache
def standard_places() -> tuple[NewPlace, ...]:
    return tuple(NewPlace(**place) for place in _packaged("places.toml")["places"])


@cache
def standard_cast() -> tuple[Character, ...]:
    return tuple(Character(**part) for part in _packaged("cast.toml")["cast"])


def standard_articles() -> list[str]:
    articles: list[str] = _packaged("constitution.toml")["articles"]
    return articles


def generated(what: str) -> list[str]:
    """The "names", "roles" or "traits" from which more citizens are drawn."""
    choices: list[str] = _packaged("cast.toml")["generated"][what]
    return choices
