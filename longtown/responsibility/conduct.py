"""Duty, intent and knowledge: kept apart from the causal scores."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Conduct:
    """None means that the records or the model do not say."""

    agent: str | None = None
    duty: str | None = None
    breach: bool | None = None
    intent: str | None = None
    intended: bool | None = None
    knew: tuple[str, ...] = ()
    should_have_known: tuple[str, ...] = ()
