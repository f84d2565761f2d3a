"""What early warning learns from: each world's daily signals, and the day on which it fell."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from longtown.errors import BadInput, did_you_mean
from longtown.files.expressions import Expression
from longtown.files.spellings import field_name

Days = Mapping[int, Mapping[str, float | None]]


@dataclass(frozen=True)
class History:
    """One world. Worlds that share a `family` (a seed, or a parent) are never split by a fold."""

    name: str
    days: Days
    collapse_day: int | None
    condition: str
    family: str
    outcome_known: bool = True
    ended_standing: bool = False  # Its scenario's rule ended it early, so it can collapse no more.

    @property
    def last_day(self) -> int:
        return max(self.days, default=0)


def signals_in(histories: Sequence[History]) -> list[str]:
    """Every signal that any world has a value for, in alphabetical order."""
    rows = (row for history in histories for row in history.days.values())
    return sorted({name for row in rows for name, value in row.items() if value is not None})


def require_signals(wanted: Sequence[str], known: Sequence[str], where: str) -> list[str]:
    """The `wanted` signals as the data spell them."""
    spellings = {field_name(name): name for name in known}
    for name in wanted:
        if field_name(name) not in spellings:
            fix = did_you_mean(name, known) or f" There are: {', '.join(known[:60])}."
            raise BadInput(f"{where}: no world has a value for '{name}'.{fix}")
    return sorted({spellings[field_name(name)] for name in wanted})


def usual_horizon(histories: Sequence[History]) -> int:
    """The commonest last day among worlds that never fell; failing that, the latest day seen."""
    standing = (h for h in histories if h.collapse_day is None and not h.ended_standing)
    lengths = Counter(history.last_day for history in standing)
    if not lengths:
        return max((history.last_day for history in histories), default=0)
    return max(lengths, key=lambda length: (lengths[length], length))


def with_outcome(histories: Sequence[History], rule: str) -> list[History]:
    """The same worlds, each falling on the first day on which `rule` holds for its metrics."""
    expression = Expression(rule, where="--outcome")
    require_signals(sorted(expression.names - {"day"}), signals_in(histories), "--outcome")

    def holds(day: int, row: Mapping[str, float | None]) -> float | None:
        known = {field_name(name): value for name, value in row.items()} | {"day": day}
        return expression.evaluate({name: known.get(field_name(name)) for name in expression.names})

    def judged(history: History) -> History:
        verdicts = {day: holds(day, row) for day, row in history.days.items()}
        return replace(
            history,
            collapse_day=min((day for day, held in verdicts.items() if held), default=None),
            outcome_known=any(verdict is not None for verdict in verdicts.values()),
        )

    return [judged(history) for history in histories]
