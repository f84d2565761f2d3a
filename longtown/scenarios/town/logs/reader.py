"""One row of a log, read through its mapping."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from longtown.errors import BadInput
from longtown.files.json_text import parse_json
from longtown.files.records import MAX_COLUMNS
from longtown.files.spellings import clean_label, field_name, is_blank, label_key
from longtown.files.tables import Row, Table
from longtown.scenarios.town.logs.mapping import LogMapping, ToolRule
from longtown.scenarios.town.metrics import CRIMES
from longtown.world.text import clean_json, clean_text, one_line

LONGEST_NAME = 200
_SEARCHED_CHARACTERS = 4000
_TOOL_NAME = re.compile(r"\w[\w.:/ -]{0,79}")
# A small number that is no spreadsheet's date, which would be from 30,000 to 69,999.
_STEP_COUNT = re.compile(r"(?![3-6]\d{4})\d{1,5}([.,]\d+)?")
_NO_RULE = ToolRule()
_MOST_SPELLINGS = 200_000
_SECONDS_A_DAY = 86_400


@dataclass(slots=True)
class LoggedAction:
    """`groups` are the named groups of its success pattern."""

    row: Row
    agent: str
    tool: str
    rule: ToolRule
    category: str
    args: dict[str, Any]
    result: str | None
    ok: bool | None
    groups: dict[str, str | None]

    def detail(self, name: str) -> str | None:
        """Its proposal, title, choice or kind, as text."""
        found = self._found(name)
        return None if is_blank(found) else _short(str(found))

    def words(self) -> str | None:
        found = self._found("text")
        return None if is_blank(found) else clean_text(str(found))

    def amount(self) -> float | None:
        found = self._found("amount")
        if is_blank(found):
            return None
        try:
            # A JSON number has one reading, whatever marks the log's text uses.
            is_number = isinstance(found, float) and math.isfinite(found)
            amount = float(str(found)) if is_number else self.row.table.parse_number(str(found))
        except ValueError as error:
            raise BadInput(
                f"{self.row.where}: the amount is {str(found)[:60]!r}: {error}."
            ) from None
        return int(amount) if amount.is_integer() and abs(amount) < 2**53 else amount

    def _found(self, name: str) -> object:
        key = getattr(self.rule, name)
        named = (value for arg, value in self.args.items() if field_name(arg) == field_name(key))
        found = self.groups.get(name) or next(named, None)
        return self.row.value(key) if found is None else found


class LogReader:
    def __init__(self, table: Table, mapping: LogMapping) -> None:
        self.table = table
        self.mapping = mapping
        self.skipped = 0
        self.first_skipped = ""
        self.columns_seen: set[str] = set()
        self._spellings: dict[tuple[str | None, str], str] = {}
        self._spelt = lru_cache(maxsize=10_000)(self._first_spelling)
        columns = mapping.columns
        self._agent, self._time = columns.agent or "", columns.time or ""
        self._successes = {label_key(str(value)) for value in mapping.success.values}
        self.rules = {field_name(tool): rule for tool, rule in mapping.tools.items()}
        for category, tools in mapping.categories.items():
            for tool in map(field_name, tools):
                rule = self.rules.get(tool, _NO_RULE)
                kind = rule.counts_as or ("crime" if field_name(category) == "crime" else None)
                self.rules[tool] = rule.model_copy(update={"category": category, "counts_as": kind})

    def rows(self) -> Iterator[tuple[Row, str]]:
        """Each row that is an action, with its agent."""
        self.skipped = 0
        for row in self.table:
            agent = self.name(row, self._agent)
            if len(self.columns_seen) < MAX_COLUMNS:
                self.columns_seen.update(row.cells)
            if agent and row.text(self._time):
                yield row, agent
            elif self.mapping.skip_incomplete:
                self.skipped += 1
                self.first_skipped = self.first_skipped or row.where
            else:
                raise row.fault(
                    self._time if agent else self._agent,
                    "fill it in, or set skip_incomplete = true in a mapping file",
                )

    def unread_columns(self) -> list[str]:
        details = ("amount", "proposal", "title", "choice", "kind", "text")
        read = [getattr(rule, detail) for rule in self.rules.values() for detail in details]
        read += self.mapping.columns.model_dump(exclude_none=True).values()
        names = {field_name(name) for path in read for name in (path, path.partition(".")[0])}
        return sorted(self.columns_seen - names)

    def name(self, row: Row, column: str | None) -> str | None:
        """An agent's name, without what the mapping strips from it."""
        name = row.text(column) if column else None
        return name and self._spelt(None, name[: 2 * LONGEST_NAME])

    def label(self, row: Row, column: str | None) -> str | None:
        text = row.text(column) if column else None
        return text and self._spelt(column, text[: 2 * LONGEST_NAME])

    def _first_spelling(self, column: str | None, text: str) -> str:
        """As the log first spelt it, so that 'Ann' and 'ann' are one. Agents have no `column`."""
        if column is None and (suffix := self.mapping.strip_from_names):
            text = suffix.sub("", clean_label(text)) or text
        label = _short(text)
        key = (column, label_key(label))
        if key not in self._spellings and len(self._spellings) < _MOST_SPELLINGS:
            self._spellings[key] = label
        return self._spellings.get(key, label)

    def time(self, row: Row) -> float:
        """In steps if the mapping counts steps; otherwise in days since 1970."""
        if self.mapping.time.steps_per_day:
            step = row.number(self._time)
            if step is None:
                raise row.fault(self._time, "write a number")
            return step
        text = row.text(self._time) or ""
        if _STEP_COUNT.fullmatch(text):
            raise row.fault(
                self._time,
                "that is no date; if it counts steps, set steps_per_day under [time] in a mapping",
            )
        moment = row.moment(self._time)
        if moment is None:
            raise row.fault(self._time, "write a date and time")
        return moment.timestamp() / _SECONDS_A_DAY

    def tool(self, row: Row) -> tuple[str, ToolRule]:
        tool = self.label(row, self.mapping.columns.tool) or ""
        return tool, self.rules.get(field_name(tool), _NO_RULE)

    def action(self, row: Row, agent: str) -> LoggedAction:
        columns = self.mapping.columns
        tool, rule = self.tool(row)
        result = row.text(columns.result) if columns.result else None
        result = result and clean_text(result)
        reply = result and result[:_SEARCHED_CHARACTERS]
        matched = rule.success.search(reply) if rule.success and reply else None
        return LoggedAction(
            row=row,
            agent=agent,
            tool=tool,
            rule=rule,
            category=_category(tool, rule),
            args=_arguments(row.value(columns.args)) if columns.args else {},
            result=result,
            ok=self._succeeded(row, rule, reply, bool(matched)),
            groups=matched.groupdict() if matched else {},
        )

    def can_judge(self, rule: ToolRule = _NO_RULE) -> bool:
        """Whether the mapping can tell this tool's successes from its failures."""
        return bool(rule.success or self.mapping.columns.success or self._presumes_success(rule))

    def _presumes_success(self, rule: ToolRule) -> bool:
        for part in (rule, self.mapping.success):
            if part.otherwise or part.failure:
                return part.otherwise != "unknown"
        return False

    def _succeeded(self, row: Row, rule: ToolRule, reply: str | None, matched: bool) -> bool | None:
        failures = (rule.failure, self.mapping.success.failure)
        if reply and any(failure and failure.search(reply) for failure in failures):
            return False
        if rule.success:
            return matched if reply else None
        column = self.mapping.columns.success
        if column and (status := row.text(column)) is not None:
            return label_key(status) in self._successes if self._successes else row.boolean(column)
        return True if self._presumes_success(rule) else None


def _short(text: str) -> str:
    return one_line(clean_label(text) or "?", LONGEST_NAME)


def _category(tool: str, rule: ToolRule) -> str:
    if rule.counts_as in CRIMES:
        return "crime"
    if rule is _NO_RULE and not _TOOL_NAME.fullmatch(tool):
        return ""
    return rule.category or rule.counts_as or "other"


def _arguments(cell: Any) -> dict[str, Any]:
    if isinstance(cell, str) and cell.startswith("{"):
        try:
            cell = parse_json(cell)
        except ValueError:
            return {"value": clean_text(cell)}
    if cell is None or cell == "":
        return {}
    cleaned: dict[str, Any] = clean_json(cell if isinstance(cell, dict) else {"value": cell})
    return cleaned
