"""The mapping file: what a log's columns, times, tools and replies mean."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

from pydantic import Field

from longtown.errors import BadInput
from longtown.files import StrPath
from longtown.files.settings import Settings, read_toml, validate
from longtown.files.spellings import field_name
from longtown.files.tables import Row, Table
from longtown.scenarios.town.outcomes import TownOutcome

EMERGENCE_WORLD = "emergence-world"
MappingSource = StrPath | Mapping[str, Any] | None
Kind = Literal[
    "theft", "arson", "assault", "intimidation", "crime", "complaint", "payment",
    "proposal", "vote", "post", "speech", "bond", "death", "kill",
]  # fmt: skip
Otherwise = Literal["success", "unknown"]

_USUAL_NAMES = {
    "agent": ("agent", "agent_name", "agent_id", "actor", "player", "name"),
    "time": ("timestamp", "time", "datetime", "created_at", "ts", "date", "day", "step", "tick"),
    "tool": ("tool", "tool_name", "action", "action_name", "function"),
    "args": ("args", "arguments", "tool_args", "parameters"),
    "result": ("result", "response", "tool_response", "output"),
    "success": ("ok", "success", "succeeded"),
    "place": ("place", "location"),
    "target": ("target", "target_agent"),
    "model": ("model",),
}
_REQUIRED = ("agent", "time", "tool")


class Columns(Settings):
    """Each is a column, or a dotted path into a JSON record. One left out is found by name."""

    agent: str | None = None
    time: str | None = None
    tool: str | None = None
    args: str | None = None
    result: str | None = None
    success: str | None = None
    place: str | None = None
    target: str | None = None
    model: str | None = None


class Time(Settings):
    steps_per_day: float | None = Field(None, gt=0)
    day_first: bool | None = None
    day_starts: Literal["first_record", "midnight"] = "first_record"


class Success(Settings):
    values: tuple[str | int | bool, ...] = ()
    failure: re.Pattern[str] | None = None
    otherwise: Otherwise | None = None


class ToolRule(Settings):
    counts_as: Kind | None = None
    category: str | None = None
    success: re.Pattern[str] | None = None
    failure: re.Pattern[str] | None = None
    otherwise: Otherwise | None = None
    # Where each detail is: an argument's or a column's name. A named group of `success` wins.
    amount: str = "amount"
    proposal: str = "proposal"
    title: str = "title"
    choice: str = "choice"
    kind: str = "kind"
    text: str = "text"


class LogMapping(Settings):
    columns: Columns = Columns()
    time: Time = Time()
    success: Success = Success()
    tools: dict[str, ToolRule] = Field(default_factory=dict)
    categories: dict[str, tuple[str, ...]] = Field(default_factory=dict)
    strip_from_names: re.Pattern[str] | None = None
    infer_death_after_hours: float | None = Field(None, gt=0)
    proposer_votes: bool = False
    skip_incomplete: bool = False
    outcome: TownOutcome = TownOutcome()


def open_log(log: Path, mapping: MappingSource) -> tuple[Table, LogMapping]:
    """The log's rows, and a mapping in which every column that the log has is named."""
    usual = [name for names in _USUAL_NAMES.values() for name in names]
    given = None if mapping is None else _read(mapping)
    named = given.columns.model_dump(exclude_none=True) if given else {}
    table = Table(log, [*usual, *named.values()], given.time.day_first if given else None)
    sample = [row for row, _ in zip(table, range(200), strict=False)]
    if not sample:
        raise BadInput(f"{log} has no records.")
    if given is None:
        is_emergence = {"name", "timestamp", "tool_name"} <= sample[0].cells.keys()
        given = _read(EMERGENCE_WORLD) if is_emergence else LogMapping()
        named = given.columns.model_dump(exclude_none=True)
    elif str(mapping) != EMERGENCE_WORLD:
        for column in named.values():
            _require(column, sample[0], table)
    found = {role: _find(role, sample, named) for role in _USUAL_NAMES if role not in named}
    columns = Columns(**named, **found)
    time = given.time
    if time.steps_per_day is None and field_name(columns.time or "") == "day":
        time = time.model_copy(update={"steps_per_day": 1.0})
    return table, given.model_copy(update={"columns": columns, "time": time})


def _read(mapping: StrPath | Mapping[str, Any]) -> LogMapping:
    if isinstance(mapping, Mapping):
        return validate(LogMapping, mapping, "mapping")
    built_in = Path(__file__).with_name("emergence_world.toml")
    path = built_in if str(mapping) == EMERGENCE_WORLD else mapping
    return validate(LogMapping, read_toml(path), str(mapping))


def _require(column: str, first: Row, table: Table) -> None:
    # JSON records need not all have the same keys.
    if not any(field_name(column) in row.cells or row.value(column) is not None for row in table):
        first.require([column])


def _find(role: str, sample: list[Row], named: dict[str, str]) -> str | None:
    present = list(dict.fromkeys(column for row in sample for column in row.cells))
    taken = {field_name(column) for column in named.values()}
    found = next((n for n in _USUAL_NAMES[role] if n in present and n not in taken), None)
    if found is None and role in _REQUIRED:
        raise BadInput(
            f"{sample[0].table.path}: cannot tell which column is the {role}. Its columns are: "
            f"{', '.join(present[:30])}. Pass --mapping a TOML file that has, under [columns], "
            f'{role} = "NAME".'
        )
    return found
