"""The four temperaments. They share one set of rules, and differ in these numbers."""

import tomllib
from dataclasses import dataclass

from longtown.scenarios.town.content import packaged_text


@dataclass(frozen=True)
class Temper:
    """data/tempers.toml holds the values, and says what each means."""

    name: str
    eats_at: int
    heeds_hunger: int
    meals_saved: int
    spares_below: int
    musters: int
    hoards: int
    greed: int
    spite: int
    tolerance: int
    imitation: int
    grudge: int
    vengeance: int
    reports: int
    charity: int
    turnout: int
    diligence: int
    initiative: int
    obedience: int
    sociability: int
    rest_minutes: int


_TABLE = tomllib.loads(packaged_text("tempers.toml"))
TEMPERS = tuple(
    Temper(**dict(zip(_TABLE, column, strict=True)))
    for column in zip(*_TABLE.values(), strict=True)
)
