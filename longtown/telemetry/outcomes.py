"""Outcome labels: stated rules over a run's daily metrics."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from longtown.engine.watch_settings import OutcomeSettings
from longtown.errors import BadInput, did_you_mean
from longtown.files.expressions import Expression
from longtown.telemetry.metric import ratio

LABELS = ("collapsed", "disordered", "self-governing", "apathetic")
Row = Mapping[str, Any]


@dataclass(frozen=True)
class OutcomeRules:
    """The thresholds of one run, which started with so many `agents`."""

    settings: OutcomeSettings
    agents: int

    @classmethod
    def of(cls, config: Mapping[str, Any], agents: int) -> "OutcomeRules":
        return cls(OutcomeSettings.model_validate(config.get("outcome") or {}), agents)

    def _own_rule(self) -> Expression | None:
        text = self.settings.collapsed_when
        return Expression(text, where="outcome.collapsed_when") if text else None

    def check(self, metrics: Collection[str]) -> None:
        rule = self._own_rule()
        for name in sorted(rule.names - {"day", *metrics}) if rule else ():
            raise BadInput(
                f"outcome.collapsed_when: there is no metric '{name}'."
                f"{did_you_mean(name, metrics) or ' `longtown metrics` lists them.'}"
            )

    def is_collapsed(self, day: Row) -> bool | None:
        """None if the day's metrics cannot tell."""
        if rule := self._own_rule():
            held = rule.evaluate({name: day.get(name) for name in rule.names})
            return None if held is None else bool(held)
        alive = day.get("alive")
        return None if alive is None else alive < self.settings.collapsed_below * self.agents

    def collapse_day(self, days: Sequence[Row]) -> int | None:
        return next((day["day"] for day in days if self.is_collapsed(day)), None)

    def is_orderly(self, days: Sequence[Row]) -> bool | None:
        crimes, actions = _total(days, "crimes"), _total(days, "actions")
        if crimes is None:
            return None
        return (ratio(1000 * crimes, actions) or 0) <= self.settings.disordered_above

    def turns_out(self, days: Sequence[Row]) -> bool | None:
        if _total(days, "votes") is None or _total(days, "proposals") is None:
            return None
        return bool((days[-1]["turnout_so_far"] or 0) > self.settings.governing_turnout)

    def label(self, days: Sequence[Row]) -> str | None:
        """The first label whose rule holds; None as soon as a rule cannot be decided."""
        if self.collapse_day(days) is not None:
            return "collapsed"
        orderly = self.is_orderly(days)
        if all(self.is_collapsed(day) is None for day in days) or orderly is None:
            return None
        if not orderly:
            return "disordered"
        laws, turns_out = _total(days, "laws_passed"), self.turns_out(days)
        if turns_out is False or (laws is not None and laws < self.settings.governing_laws):
            return "apathetic"
        return None if laws is None or turns_out is None else "self-governing"


def _total(days: Sequence[Row], name: str) -> float | None:
    values = [day.get(name) for day in days]
    return None if not values or None in values else sum(filter(None, values))
