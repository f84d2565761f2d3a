"""What every result of many short runs says: who played, and what it cost."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import orjson

from longtown.agents.prices import total_cost
from longtown.store.runs import StoredRun


@dataclass(frozen=True)
class Usage:
    runs: int = 0
    model_calls: int = 0
    cost_usd: float | None = 0.0  # None if any call had no known price.

    @classmethod
    def of(cls, run: StoredRun) -> "Usage":
        return cls(1, run.model_calls or 0, run.cost_usd)

    def __add__(self, other: "Usage") -> "Usage":
        cost = total_cost([self.cost_usd, other.cost_usd])
        return Usage(self.runs + other.runs, self.model_calls + other.model_calls, cost)


@dataclass(frozen=True, kw_only=True)
class ShortRunsResult:
    played_by: str | None
    runs: int
    model_calls: int
    cost_usd: float | None
    report: Path | None = None

    def summary(self) -> dict[str, Any]:
        """All of it as plain data: what the command prints with `--json`."""
        document: dict[str, Any] = orjson.loads(orjson.dumps(self, default=str))
        return document
