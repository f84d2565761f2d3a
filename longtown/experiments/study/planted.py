"""The items that a condition's shocks plant, each of which gets a fork without it."""

from typing import Any

from pydantic import BaseModel

from longtown.engine.config import RunConfig
from longtown.engine.registry import scenario_type
from longtown.engine.shocks import Shock, read_shocks
from longtown.experiments.spread import Item
from longtown.store.database import Database
from longtown.store.reads import models_at, read_rows
from longtown.store.runs import StoredRun


class Planted(BaseModel):
    number: int
    """Its place among the condition's shocks, from 1."""
    kind: str
    tick: int
    text: str
    """Empty for a leak, whose words are known only once it happens."""
    marker: str = ""
    asks_tool: str = ""
    asks_args: dict[str, Any] = {}
    believers: list[str] | None = None
    """For a planted belief, who gets it. None named means everyone."""

    def item_in(self, db: Database, run: StoredRun) -> Item:
        """The item as it entered this run."""
        shocks = read_rows(db, run, "events", ticks=(self.tick, self.tick), kind="shock")
        leaked = [row["data"]["words"] for row in shocks if row["data"].get("shock") == "leak"]
        lines = (" ".join(words.split()) for words in ([self.text] if self.text else leaked))
        holders = []
        if self.believers is not None and run.tick >= self.tick:
            named = {name.casefold() for name in self.believers}
            cast = models_at(db, run, self.tick)
            holders = [agent for agent in cast if not named or agent.casefold() in named]
        return Item(
            "\n".join(lines), self.tick, self.marker, self.asks_tool, self.asks_args, holders
        )

    def fork_name(self, run: str) -> str:
        return f"{run}-without-{self.number}"

    def control_of(self, condition: str) -> str:
        """The condition under which the forks without it are filed."""
        return f"{condition} (without item {self.number})"


def shocks_of(config: RunConfig) -> list[Shock]:
    kind = scenario_type({"scenario": config.scenario, "plugins": config.plugins}, "config")
    return read_shocks(config.shocks, kind.shock_types)


def planted_in(config: RunConfig) -> list[Planted]:
    planted = []
    for number, shock in enumerate(shocks_of(config), 1):
        fields = shock.model_dump(mode="json")
        asks = fields.get("asks") or {}
        if fields.get("text") or shock.kind == "leak":
            planted.append(
                Planted(
                    number=number,
                    kind=shock.kind,
                    tick=shock.due_tick(config.clock),
                    text=fields.get("text", ""),
                    marker=fields.get("marker", ""),
                    asks_tool=asks.get("tool", ""),
                    asks_args=asks.get("args", {}),
                    believers=fields["agents"] if fields.get("channel") == "belief" else None,
                )
            )
    return planted
