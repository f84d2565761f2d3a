"""The numbers of lawmaking. A scenario's rules hold them as their `governance` section."""

import re
from fractions import Fraction
from functools import lru_cache
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from longtown.files.settings import Settings
from longtown.world.world import World

_SHARE = re.compile(r"(\d{1,20}(?:\.\d{1,18})?|\.\d{1,18})(%|/[1-9]\d{0,20})?")


@lru_cache(maxsize=64)
def share_of(written: str) -> Fraction:
    parts = _SHARE.fullmatch(written)
    share = Fraction(0)
    if parts:
        share, unit = Fraction(parts[1]), parts[2] or ""
        if unit.startswith("/"):
            share /= int(unit[1:])
        elif unit or share > 1:
            share /= 100
    if not 0 < share <= 1:
        raise ValueError('write a share above 0 and up to 100%, such as "70%" or "2/3"')
    return share


def _spelt(value: object) -> str:
    written = str(value).replace(" ", "")
    share = share_of(written)
    if (share * 100).denominator == 1:
        return f"{share * 100}%"
    return written if written.endswith("%") else str(share)


# Kept as text, since 0.7 * 10 is more than 7 in floating point.
Share = Annotated[str, BeforeValidator(_spelt)]


@lru_cache(maxsize=256)
def votes_needed(share: str, voters: int) -> int:
    """The fewest votes, and at least one, that make up this share of the voters."""
    exact = share_of(share)
    return max(1, -(-exact.numerator * voters // exact.denominator))


class GovernanceRules(Settings):
    threshold: Share = Field(
        "70%", description='The share of the living that passes a law, such as "70%" or "2/3".'
    )
    voting_hours: int = Field(48, ge=1, le=10_000, description="Hours until a proposal expires.")
    max_open: int = Field(4, ge=1, le=20, description="Proposals that may be open at once.")
    max_articles: int = Field(20, ge=1, le=100, description="Articles in the constitution.")
    reversibility: Literal["none", "appeal"] = Field(
        "none", description='With "appeal", a second vote can undo a law.'
    )
    appeal_hours: int = Field(72, ge=1, le=10_000, description="Hours in which to lodge an appeal.")
    appeal_threshold: Share = Field(
        "51%", description="The share of the living that undoes a law on appeal."
    )
    report_hours: int = Field(
        72, ge=1, le=10_000, description="Hours in which a resolution's proposer must report."
    )
    amendable: tuple[str, ...] = Field(
        (), description='The rules that a law may change, each like "money.wage 0..5".'
    )


def governance_of(world: World[Any, Any]) -> GovernanceRules:
    rules: GovernanceRules = world.rules.governance
    return rules
