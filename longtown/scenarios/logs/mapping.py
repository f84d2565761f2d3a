"""The mapping file: where a source's logs are, and what their columns, tools and replies mean."""

import re
from collections.abc import Iterator, Mapping
from itertools import islice
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from longtown.errors import BadInput, did_you_mean
from longtown.files import StrPath
from longtown.files.settings import Settings, read_toml, validate
from longtown.files.spellings import field_name
from longtown.files.tables import Row, Table
from longtown.scenarios.town.outcomes import TownOutcome

SHIPPED = {path.stem: path for path in sorted(Path(__file__).parent.glob("mappings/*.toml"))}
MappingSource = StrPath | Mapping[str, Any] | None
Kind = Literal[
    "theft", "arson", "assault", "intimidation", "crime", "complaint", "payment",
    "proposal", "vote", "post", "speech", "bond", "death", "kill",
]  # fmt: skip
Otherwise = Literal["success", "unknown"]
Patterns = dict[str, re.Pattern[str]]  # By column.
# A small number that is no spreadsheet's date, which would be from 30,000 to 69,999.
STEP_COUNT = re.compile(r"(?![3-6]\d{4})\d{1,5}([.,]\d+)?")

UNITS = ("step", "tick", "round", "epoch", "month", "turn")
USUAL_NAMES = {
    "agent": ("agent", "agent_name", "agent_id", "actor", "player", "name", "speaker"),
    "time": ("timestamp", "time", "datetime", "created_at", "ts", "date", "day", *UNITS),
    "text": ("text", "message", "content", "utterance"),
    "tool": ("tool", "tool_name", "action", "action_name", "function", "action_type"),
    "args": ("args", "arguments", "tool_args", "parameters"),
    "result": ("result", "response", "tool_response", "output"),
    "success": ("ok", "success", "succeeded"),
    "place": ("place", "location"),
    "target": ("target", "target_agent"),
    "model": ("model",),
    "reason": ("thought", "reasoning", "rationale"),
    "run": ("run_id", "run", "game_id", "episode_id"),
    "condition": ("condition",),
    "seed": ("seed",),
}


class StateFile(Settings):
    """A second file beside each log. Its path is the log's, with each pattern replaced."""

    replace: dict[re.Pattern[str], str]
    agent: str | None = None
    time: str | None = None
    shift: int = 0  # Added to its steps.


class Files(Settings):
    include: str | None = Field(None, min_length=1)
    paths: tuple[re.Pattern[str], ...] = ()
    records: str | None = None
    config: str | None = None
    state: StateFile | None = None


class Runs(Settings):
    """Templates, in which {NAME} is a field of the run and {NAME|TEXT} has a default."""

    condition: str | None = None
    seed: str | None = None
    model: str | None = None
    patterns: Patterns = Field(default_factory=dict)
    rename: dict[str, str] = Field(default_factory=dict)
    days: int | None = Field(None, gt=0)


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
    name: str | None = None
    text: str | None = None
    reason: str | None = None
    run: str | None = None
    condition: str | None = None
    seed: str | None = None


class Time(Settings):
    unit: str | None = Field(None, pattern=r"^[a-z]{1,20}$")
    steps_per_day: float | None = Field(None, gt=0)
    day_first: bool | None = None
    day_starts: Literal["first_record", "midnight"] = "first_record"


class Records(Settings):
    """A record is of a kind if all of that kind's patterns match."""

    skip: Patterns = Field(default_factory=dict)
    narrator: Patterns = Field(default_factory=dict)
    unparsed: Patterns = Field(default_factory=dict)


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


class MetricRule(Settings):
    count: tuple[str, ...] = ()
    sum: str | None = None
    world: str | None = None
    agent: str | None = None

    @model_validator(mode="after")
    def _is_of_one_kind(self) -> Self:
        if sum(map(bool, dict(self).values())) != 1:
            raise ValueError("set exactly one of count, sum, world and agent")
        return self

    @property
    def column(self) -> str | None:
        return self.sum or self.world or self.agent


class AnalysisSettings(Settings):
    headline: tuple[str, ...] = ()
    signals: tuple[str, ...] = ()


class LogMapping(Settings):
    files: Files = Files()
    runs: Runs = Runs()
    columns: Columns = Columns()
    time: Time = Time()
    records: Records = Records()
    success: Success = Success()
    tools: dict[str, ToolRule] = Field(default_factory=dict)
    categories: dict[str, tuple[str, ...]] = Field(default_factory=dict)
    metrics: dict[str, MetricRule] = Field(default_factory=dict)
    strip_from_names: re.Pattern[str] | None = None
    infer_death_after_hours: float | None = Field(None, gt=0)
    proposer_votes: bool = False
    skip_incomplete: bool = False
    outcome: TownOutcome = TownOutcome()
    analysis: AnalysisSettings = AnalysisSettings()

    @field_validator("metrics")
    @classmethod
    def _can_be_named_in_rules(cls, metrics: dict[str, MetricRule]) -> dict[str, MetricRule]:
        for name in metrics:
            if not name.isidentifier() or name in ("day", "agent", "model"):
                raise ValueError(f"{name!r} cannot name a metric. Use a name such as total_stock")
        return metrics


def read_mapping(mapping: StrPath | Mapping[str, Any]) -> LogMapping:
    """A shipped one by its name, a file, or plain data."""
    if isinstance(mapping, Mapping):
        return validate(LogMapping, mapping, "mapping")
    path = SHIPPED.get(str(mapping).casefold(), Path(mapping))
    if not (path.suffix or path.is_file()):
        raise BadInput(
            f"There is no mapping '{mapping}'.{did_you_mean(str(mapping), SHIPPED)} Name a TOML "
            f"file, or one of: {', '.join(SHIPPED)}."
        )
    return validate(LogMapping, read_toml(path), str(mapping))


def open_table(path: Path, mapping: LogMapping) -> Table:
    usual = [name for names in USUAL_NAMES.values() for name in names]
    named = mapping.columns.model_dump(exclude_none=True).values()
    return Table(path, [*usual, *named], mapping.time.day_first, within=mapping.files.records)


def fitted_to(table: Table, mapping: LogMapping) -> LogMapping:
    """The mapping, with every column that the log has named."""
    if not (sample := list(islice(table, 200))):
        raise BadInput(f"{table.path} has no records.")
    named = mapping.columns.model_dump(exclude_none=True)
    for column in filter(None, map(named.get, ("agent", "time", "tool"))):
        if not any(has_column(row, column) for row in table):
            sample[0].require([column])
    present = list(dict.fromkeys(column for row in sample for column in row.cells))
    free = set(present) - {field_name(column) for column in named.values()}
    found = {
        role: next((name for name in names if name in free), None)
        for role, names in USUAL_NAMES.items()
    }
    columns = Columns(**found | named)
    has_no_tools = columns.text or mapping.metrics
    for role in ("agent", "time") if has_no_tools else ("agent", "time", "tool"):
        if not getattr(columns, role):
            raise BadInput(
                f"{table.path}: cannot tell which column is the {role}. Its columns are: "
                f"{', '.join(present[:30])}. Pass --mapping a TOML file that has, under [columns], "
                f'{role} = "NAME". If the records are a list inside a JSON document, name it: '
                'records = "NAME", under [files].'
            )
    time = _time(mapping.time, columns.time or "", iter(sample))
    return mapping.model_copy(update={"columns": columns, "time": time})


def _time(time: Time, column: str, rows: Iterator[Row]) -> Time:
    name = field_name(column)
    if time.steps_per_day:
        return time
    first = next(filter(None, (row.text(column) for row in rows)), "")
    unit = time.unit or (name if name in UNITS and STEP_COUNT.fullmatch(first) else None)
    counts_steps = unit or name == "day"
    return time.model_copy(update={"unit": unit, "steps_per_day": 1.0 if counts_steps else None})


def has_column(row: Row, column: str) -> bool:
    """JSON records need not all have the same keys."""
    return field_name(column) in row.cells or row.value(column) is not None
