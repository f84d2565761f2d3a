"""The steps that bring a stored config up to today's settings."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

# Changes a stored config's data in place.
Migration = Callable[[dict[str, Any]], object]


@dataclass(frozen=True)
class Renamed:
    """A setting or a table moved, each given by its dotted path. With no `new`, it is gone."""

    old: str
    new: str | None = None

    def __call__(self, config: dict[str, Any]) -> None:
        *sections, name = self.old.split(".")
        table: Any = config
        for section in sections:
            table = table.get(section) or {}
        if name not in table:
            return
        value = table.pop(name)
        if self.new:
            _set(config, self.new, value)
        if self.old.startswith("rules."):
            shocks = (self._shock(dict(shock)) for shock in config.get("shocks", ()))
            config["shocks"] = [shock for shock in shocks if shock]

    def rule_now(self, path: str) -> str | None:
        """What this step makes of a rule's path, which leaves out `rules.`."""
        if not f"rules.{path}.".startswith(f"{self.old}."):
            return path
        return self.new and f"{self.new}{f'rules.{path}'[len(self.old) :]}".removeprefix("rules.")

    def _shock(self, shock: dict[str, Any]) -> dict[str, Any] | None:
        key = next((key for key in shock if key.casefold() == "rule"), None)
        if key is None:
            return shock
        written = shock[key].strip().casefold().replace(" ", "_").removeprefix("rules.")
        # A shock may name a rule by the end of its path alone.
        path = self.old.removeprefix("rules.") if self.old.endswith(f".{written}") else written
        now = self.rule_now(path)
        return shock if now == path else shock | {key: now} if now else None


@dataclass(frozen=True)
class Added:
    """A new setting whose default is not how older runs behaved. They get `earlier`."""

    path: str
    earlier: Any

    def __call__(self, config: dict[str, Any]) -> None:
        _set(config, self.path, self.earlier)


def rule_now(path: str, migrations: Iterable[Migration]) -> str | None:
    """Today's path of a rule that a stored state names, or None if the rule is gone."""
    now: str | None = path
    for step in migrations:
        if now and isinstance(step, Renamed):
            now = step.rule_now(now)
    return now


def _set(table: dict[str, Any], path: str, value: Any) -> None:
    *sections, name = path.split(".")
    for section in sections:
        table = table.setdefault(section, {})
    table.setdefault(name, value)
