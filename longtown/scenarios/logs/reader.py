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
from longtown.files.tables import Row
from longtown.scenarios.logs.mapping import STEP_COUNT, Patterns, ToolRule
from longtown.scenarios.logs.sources import Log
from longtown.scenarios.town.metrics import CRIMES
from longtown.world.text import clean_json, clean_text, one_line

LONGEST_NAME = 200
_SEARCHED_CHARACTERS = 4000
_TOOL_NAME = re.compile(r"\w[\w.:/ -]{0,79}")
_NO_RULE = ToolRule()
# With no tool mapped, these are taken for speech. The first is the tool of a log that names none.
_SPEECH_TOOLS = ("say", "speak", "talk", "chat", "message", "send_message", "whisper", "utterance")
_SPEECH = ToolRule(counts_as="speech", otherwise="success")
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
    text: str | None

    def detail(self, name: str) -> str | None:
        """Its proposal, title, choice or kind, as text."""
        found = self._found(name)
        return None if is_blank(found) else _short(str(found))

    def words(self) -> str | None:
        found = self._found("text")
        return self.text if is_blank(found) else clean_text(str(found))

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
        return whole_if_possible(amount)

    def _found(self, name: str) -> object:
        key = getattr(self.rule, name)
        named = (value for arg, value in self.args.items() if field_name(arg) == field_name(key))
        found = self.groups.get(name) or next(named, None)
        return self.row.value(key) if found is None else found


class LogReader:
    def __init__(self, log: Log) -> None:
        self.table, self._rows = log.table, log.rows
        self.mapping = mapping = log.mapping
        self.settings = log.settings
        self.measured = {name: rule for name, rule in mapping.metrics.items() if rule.column}
        self.skipped = 0
        self.first_skipped = ""
        self.columns_seen: set[str] = set()
        self._spellings: dict[tuple[str | None, str], str] = {}
        self._spelt = lru_cache(maxsize=10_000)(self._first_spelling)
        columns = mapping.columns
        self._agent, self._time = columns.agent or "", columns.time or ""
        self._successes = {label_key(str(value)) for value in mapping.success.values}
        self.rules = {field_name(tool): rule for tool, rule in mapping.tools.items()}
        if columns.text and not self.rules:
            self.rules = dict.fromkeys(_SPEECH_TOOLS, _SPEECH)
        for category, tools in mapping.categories.items():
            for tool in map(field_name, tools):
                rule = self.rules.get(tool, _NO_RULE)
                kind = rule.counts_as or ("crime" if field_name(category) == "crime" else None)
                self.rules[tool] = rule.model_copy(update={"category": category, "counts_as": kind})

    def rows(self) -> Iterator[tuple[Row, str | None]]:
        """Each row that is read, with its agent. The narrator's and the world's have none."""
        self.skipped, records = 0, self.mapping.records
        for row in self._rows():
            if matches(row, records.skip):
                continue
            is_narrated = matches(row, records.narrator)
            agent = None if is_narrated else self.name(row, self._agent)
            if len(self.columns_seen) < MAX_COLUMNS:
                self.columns_seen.update(row.cells)
            if (agent or is_narrated or self._is_of_the_world(row)) and row.text(self._time):
                yield row, agent
            elif self.mapping.skip_incomplete:
                self.skipped += 1
                self.first_skipped = self.first_skipped or row.where
            else:
                raise row.fault(
                    self._time if agent else self._agent,
                    "fill it in, or set skip_incomplete = true in a mapping file",
                )

    def _is_of_the_world(self, row: Row) -> bool:
        columns = (rule.world for rule in self.measured.values() if rule.world)
        return row.table is not self.table or any(map(row.text, columns))

    def numbers(self, row: Row) -> dict[str, float]:
        """What it gives for the mapping's metrics, by their names."""
        found = ((name, row.number(rule.column or "")) for name, rule in self.measured.items())
        return {name: number for name, number in found if number is not None}

    def words(self, row: Row, column: str | None) -> str | None:
        text = row.text(column) if column else None
        return text and clean_text(text)

    def unread_columns(self) -> list[str]:
        details = ("amount", "proposal", "title", "choice", "kind", "text")
        read = [getattr(rule, detail) for rule in self.rules.values() for detail in details]
        read += self.mapping.columns.model_dump(exclude_none=True).values()
        read += [rule.column for rule in self.measured.values()]
        read += [column for kind in dict(self.mapping.records).values() for column in kind]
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
            state = self.mapping.files.state
            return step + state.shift if state and row.table is not self.table else step
        text = row.text(self._time) or ""
        if STEP_COUNT.fullmatch(text):
            raise row.fault(
                self._time,
                'that is no date; if it counts steps, set unit = "step" or steps_per_day under '
                "[time] in a mapping",
            )
        moment = row.moment(self._time)
        if moment is None:
            raise row.fault(self._time, "write a date and time")
        return moment.timestamp() / _SECONDS_A_DAY

    def tool(self, row: Row) -> tuple[str, ToolRule]:
        columns = self.mapping.columns
        tool = self.label(row, columns.tool) or ""
        if not columns.tool and self.words(row, columns.text):
            tool = _SPEECH_TOOLS[0]
        return tool, self.rules.get(field_name(tool), _NO_RULE)

    def action(self, row: Row, agent: str) -> LoggedAction:
        columns = self.mapping.columns
        tool, rule = self.tool(row)
        result = self.words(row, columns.result)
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
            text=self.words(row, columns.text),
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


def whole_if_possible(number: float) -> float:
    return int(number) if number.is_integer() and abs(number) < 2**53 else number


def matches(row: Row, patterns: Patterns) -> bool:
    return bool(patterns) and all(
        pattern.search((row.text(column) or "")[:_SEARCHED_CHARACTERS])
        for column, pattern in patterns.items()
    )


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
