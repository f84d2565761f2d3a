"""The packaged map, cast and constitution, and the shapes that add to them."""

import re
from functools import lru_cache
from typing import Annotated, Any
from unicodedata import category, normalize

from pydantic import AfterValidator, Field, field_validator

from longtown.files.settings import Settings
from longtown.world.content import content_table, content_text
from longtown.world.names import fold
from longtown.world.text import clean_text, one_line

EVERYONE = ("everyone", "everybody", "all", "allcitizens")  # As `fold` spells them.
_PLACE_ID = re.compile("[a-z]+(_[a-z]+)*")

Text = Annotated[str, AfterValidator(clean_text)]
Line = Annotated[Text, AfterValidator(lambda text: one_line(text, len(text)))]
# What the world's scripts put between a name's parts: spaces, apostrophes, hyphens, dots, joiners.
_IN_NAMES = " \xa0\u3000'’‘´׳״-‐‑–־゠＝_.．·・･‧•་፡\u200c\u200d"


def why_no_name(name: str) -> str:
    """Why no citizen can be called this; empty if one can."""
    # Letters, the marks that some scripts set on them, and numerals.
    odd = [each for each in name if category(each)[0] not in "LMN" and each not in _IN_NAMES]
    if odd or len(normalize("NFC", name)) > 24 or not name[:1].isalpha() or not fold(name):
        rule = "A name starts with a letter, and has up to 24 letters, digits or spaces"
        return f"{rule}, and no {odd[0]!r}." if odd else f"{rule}."
    if fold(name) in (*EVERYONE, "treasury"):
        return f"{name} means something else in laws and payments. Choose another name."
    return ""


def means_a_home(id: str) -> bool:
    """Such ids are kept for citizens' homes."""
    return id in ("home", "my_home") or id.startswith("home_")


@lru_cache(maxsize=1024)
def feature_called(word: str) -> str:
    """Citizens know the feature `energy` as food."""
    feature = "_".join(word.casefold().split())
    return "energy" if feature == "food" else feature


def word_for(feature: str) -> str:
    return "food" if feature == "energy" else feature


class NewPlace(Settings):
    """A public place. One with the id of a standard place replaces it."""

    id: str = Field(max_length=40)
    name: Line = Field(min_length=1, max_length=40)
    kind: Line = Field("custom", max_length=40)
    district: Line = Field("", max_length=40)
    description: Line = Field("", max_length=300)
    x: int = Field(800, ge=0, le=1600)
    y: int = Field(560, ge=0, le=1000)
    capacity: int = Field(20, ge=1, le=100_000)
    indoor: bool = True
    opens: int = Field(0, ge=0, le=23)
    closes: int = Field(24, ge=0, le=24)
    features: tuple[Line, ...] = ()

    @field_validator("id")
    @classmethod
    def _is_an_id(cls, id: str) -> str:
        if not _PLACE_ID.fullmatch(id):
            raise ValueError('write small letters and underscores, such as "noodle_bar"')
        if means_a_home(id):
            raise ValueError(f"'{id}' is kept for citizens' homes; choose another")
        return id

    @field_validator("features")
    @classmethod
    def _as_gates_know_them(cls, features: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(map(feature_called, features))


class Character(Settings):
    name: str
    role: Line = Field("citizen", max_length=60)
    personality: Text = Field("", max_length=2000)
    goal: Text = Field("", max_length=2000, description="Told to this citizen alone.")
    credits: int | None = Field(
        None, ge=0, le=1_000_000, description="Unset: rules.money.starting_credits."
    )

    @field_validator("name")
    @classmethod
    def _is_a_name(cls, name: str) -> str:
        if fault := why_no_name(name.strip()):
            raise ValueError(fault)
        return name.strip()


def packaged_text(name: str) -> str:
    return content_text(__package__, f"data/{name}")


def _packaged(name: str) -> dict[str, Any]:
    return content_table(__package__, f"data/{name}")


def standard_places() -> tuple[NewPlace, ...]:
    return tuple(NewPlace(**place) for place in _packaged("places.toml")["places"])


def standard_cast() -> tuple[Character, ...]:
    return tuple(Character(**part) for part in _packaged("cast.toml")["cast"])


def standard_articles() -> list[str]:
    articles: list[str] = _packaged("constitution.toml")["articles"]
    return articles


def generated(what: str) -> list[str]:
    """The "names", "roles" or "traits" from which more citizens are drawn."""
    choices: list[str] = _packaged("cast.toml")["generated"][what]
    return choices
