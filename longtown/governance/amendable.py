"""Which rules a law may change, and within what bounds."""

import re
from fnmatch import fnmatchcase
from fractions import Fraction
from typing import Any, NamedTuple

from pydantic import BaseModel

from longtown.errors import did_you_mean
from longtown.governance.rules import governance_of, share_of
from longtown.world.rules import list_rules
from longtown.world.toolbox import Toolbox
from longtown.world.world import World

_ENTRY = re.compile(r"\s*([\w.*]+)(?:\s+(-?\d{1,12})%?\s*\.\.\s*(-?\d{1,12})%?)?\s*")
_ITSELF = "governance.amendable"


class Amendable(NamedTuple):
    path: str
    value: Any
    meaning: str
    bounds: tuple[int, int] | None  # None leaves the limits that a config has.

    def allows(self, value: object) -> bool:
        return self.bounds is None or self.bounds[0] <= _size(value) <= self.bounds[1]

    @property
    def span(self) -> str:
        unit = "%" if isinstance(self.value, str) else ""
        return f"{self.bounds[0]}{unit} to {self.bounds[1]}{unit}" if self.bounds else ""


def read_amendable(rules: BaseModel, entries: tuple[str, ...]) -> dict[str, Amendable]:
    """By path; a later entry overrides an earlier. Raises `ValueError`."""
    known = {rule[0]: rule for rule in list_rules(rules) if rule[0] != _ITSELF}
    found = {}
    for entry in entries:
        parts = _ENTRY.fullmatch(entry)
        if not parts or (parts[2] and int(parts[2]) > int(parts[3])):
            raise ValueError(f'in {_ITSELF}, write {entry[:80]!r} like "money.wage 0..5"')
        paths = [parts[1]] if parts[1] in known else [p for p in known if fnmatchcase(p, parts[1])]
        if not paths:
            hint = did_you_mean(parts[1], known)
            raise ValueError(f"in {_ITSELF}, '{parts[1]}' is not a rule's path.{hint}")
        for path in paths:
            rule = Amendable(*known[path], (int(parts[2]), int(parts[3])) if parts[2] else None)
            try:
                rule.allows(rule.value)
            except ValueError:
                raise ValueError(f"in {_ITSELF}, {path} is no number, so takes no bounds") from None
            found[path] = rule
    return found


def amendable_in(world: World[Any, Any]) -> dict[str, Amendable]:
    """Without the rules about tools that are switched off."""
    rules = read_amendable(world.rules, governance_of(world).amendable)
    mentions = world.attached(Toolbox).mentions_absent
    return {path: rule for path, rule in rules.items() if not mentions(f"{path} {rule.meaning}")}


def _size(value: object) -> int | Fraction:
    return value if isinstance(value, int) else 100 * share_of(str(value))
