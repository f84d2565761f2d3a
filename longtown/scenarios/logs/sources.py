"""From files, folders and patterns to logs: one run's records, with its condition and seed."""

import glob
import os
import pickle
import re
import tempfile
from array import array
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, partial
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any

from longtown.errors import BadInput
from longtown.files import StrPath
from longtown.files.settings import MAX_CONFIG_CHARACTERS, read_toml
from longtown.files.spellings import clean_label, field_name, label_key
from longtown.files.tables import Row, Table
from longtown.files.text import read_text
from longtown.scenarios.logs.mapping import (
    SHIPPED,
    LogMapping,
    fitted_to,
    has_column,
    open_table,
    read_mapping,
)
from longtown.world.text import clean_text

_Key = tuple[str, ...]
_ROWS_SEARCHED = 50
_SMALL_BYTES = 5_000_000
_LOG_FILE = re.compile(r"\.(csv|tsv|json|jsonl|ndjson)(\.gz)?$", re.IGNORECASE)
_PLACEHOLDER = re.compile(r"\{([^{}|]+)(?:\|([^{}]*))?\}")
_SEED_IN_PATH = re.compile(r"(?<![a-z])seed[-_= ]?(\d+)", re.IGNORECASE)


@dataclass(frozen=True)
class LogFile:
    """`label` is its path from the folder that was named. `fields` come from that path."""

    path: Path
    label: str
    fields: dict[str, str]


@dataclass(frozen=True)
class Log:
    """One run. `part` tells it from the other runs in its file, and `config` is its settings."""

    file: LogFile
    mapping: LogMapping
    table: Table
    rows: Callable[[], Iterator[Row]]
    config: dict[str, Any]
    settings: str  # The text of its config file.
    part: str | None = None

    @property
    def label(self) -> str:
        return self.file.label + (f" ({self.part})" if self.part else "")

    @property
    def folder(self) -> str:
        """The folders that it is in, but for one that only gives its seed."""
        folders = self.file.label.split("/")[:-1]
        return "/".join(filter(None, (_SEED_IN_PATH.sub("", f).strip("-_ ") for f in folders)))

    def place(self, *, strictly: bool) -> dict[str, str | None]:
        """Its condition, seed and model, where its path, its records or its settings give them."""
        mapping = self.mapping
        first = list(islice(self.rows(), _ROWS_SEARCHED))
        config, fields = Row(self.table, 0, self.config), dict(self.file.fields)

        def field(name: str) -> str | None:
            cell = next(filter(None, (row.text(name) for row in first)), None)
            found = fields.get(name) or cell or _scalar(config.value(name))
            return found and mapping.runs.rename.get(found, found)

        def fill(placeholder: re.Match[str]) -> str:
            if (found := field(placeholder[1]) or placeholder[2]) is None:
                raise BadInput(
                    f"{self.file.path}: nothing gives {placeholder[0]}, which the mapping uses "
                    "under [runs]. Make it a named group of a pattern in `paths`, a column or a "
                    f"key of the config file, or give it a default: {{{placeholder[1]}|TEXT}}."
                )
            return found

        for name, pattern in mapping.runs.patterns.items():
            fields |= _groups(pattern.search(field(name) or ""))
        place = {}
        for role in ("condition", "seed", "model"):
            template = getattr(mapping.runs, role)
            if role == "model" and not template and mapping.columns.model:
                continue  # Each agent has its own.
            found = field(getattr(mapping.columns, role) or role)
            try:
                found = _PLACEHOLDER.sub(fill, template) if template else found
            except BadInput:
                if strictly:
                    raise
            place[role] = found and clean_text(clean_label(found))
        return place


def find_files(given: Sequence[StrPath], mapping: LogMapping) -> list[LogFile]:
    """Each is a file, a folder, or a pattern with *, ** and {NAME}."""
    found: dict[Path, dict[str, str]] = {}
    for each in map(Path, given):
        if each.is_dir():
            matches = dict.fromkeys(_in_folder(each, mapping), None)
        elif each.exists() or not re.search(r"[*?\[{]", str(each)):
            matches = {each: None}
        else:
            matches = dict(_matching(each, mapping))
        if not matches:
            kinds = mapping.files.include or "CSV, TSV, JSON or JSON Lines"
            raise BadInput(f"There is no log in {each}. Looked for files like: {kinds}.")
        found |= {path: _groups(match) for path, match in matches.items()}
    base = base_folder(list(found))
    files = []
    for path in sorted(found, key=_in_natural_order):
        label = clean_text(_absolute(path).relative_to(base).as_posix())
        whole = path.resolve().as_posix()
        named = _groups(next(filter(None, (p.search(whole) for p in mapping.files.paths)), None))
        seed = {"seed": seeds[-1]} if (seeds := _SEED_IN_PATH.findall(label)) else {}
        files.append(LogFile(path, label, seed | named | found[path]))
    return files


def base_folder(paths: Sequence[Path]) -> Path:
    return Path(os.path.commonpath([_absolute(path).parent for path in paths]))


def _absolute(path: Path) -> Path:
    return Path(os.path.normpath(path.absolute()))


def recognise(given: Sequence[StrPath]) -> str | None:
    """The shipped mapping whose files these are, going by the first one's columns."""
    for name in SHIPPED:
        mapping = read_mapping(name)
        with suppress(BadInput, StopIteration):
            path, columns = find_files(given, mapping)[0].path, mapping.columns
            if path.match(mapping.files.include or "*"):
                first = next(iter(open_table(path, mapping)))
                first.require([*filter(None, (columns.agent, columns.time, columns.tool))])
                return name
    return None


def _in_folder(folder: Path, mapping: LogMapping) -> Iterator[Path]:
    for path in folder.rglob("*"):
        is_hidden = any(part.startswith(".") for part in path.relative_to(folder).parts)
        if not is_hidden and _is_log(path, mapping):
            yield path


def _is_log(path: Path, mapping: LogMapping) -> bool:
    files, plain = mapping.files, path.with_name(path.name.removesuffix(".gz"))
    if files.config and plain.match(files.config):
        return False
    is_wanted = plain.match(files.include) if files.include else _LOG_FILE.search(path.name)
    return bool(is_wanted) and path.is_file()


def _matching(pattern: Path, mapping: LogMapping) -> Iterator[tuple[Path, re.Match[str] | None]]:
    text = pattern.expanduser().as_posix()
    wildcards = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*?", "?": "[^/]"}
    regex = "".join(
        f"(?P<{piece[1:-1]}>[^/]+)"
        if re.fullmatch(r"\{\w+\}", piece)
        else wildcards.get(piece, "[^/]" if piece.startswith("[") else re.escape(piece))
        for piece in re.split(r"(\*\*/?|[*?]|\[[^\]]+\]|\{\w+\})", text)
    )
    try:
        fields = re.compile(regex + "(?:/|$)")
    except re.error:
        raise BadInput(f"{pattern}: use each {{NAME}} once, and start it with a letter.") from None
    matches = glob.glob(re.sub(r"\{\w+\}", "?*", text), recursive=True)  # noqa: PTH207
    for match in map(Path, matches):
        if match.is_dir():
            paths = list(_in_folder(match, mapping))
        else:
            is_other = (mapping.files.include or text.endswith("*")) and not _is_log(match, mapping)
            paths = [] if is_other else [match]
        yield from ((path, fields.match(path.as_posix())) for path in paths)


def _in_natural_order(path: Path) -> list[str]:
    return [re.sub(r"\d+", lambda digits: digits[0].zfill(20), part) for part in path.parts]


def _groups(match: re.Match[str] | None) -> dict[str, str]:
    return {name: text for name, text in match.groupdict().items() if text} if match else {}


def _scalar(value: object) -> str | None:
    return None if value is None or isinstance(value, dict | list) else str(value)


def check_columns(files: Sequence[LogFile], mapping: LogMapping) -> None:
    """Refuse a mapping that names a column which none of the logs has."""
    named = [*dict(mapping.columns).values(), *(rule.column for rule in mapping.metrics.values())]
    named += [column for kind in dict(mapping.records).values() for column in kind]
    missing, first = [*filter(None, named)], None
    for file in files:
        state = _state_table(file.path, mapping)
        for row in chain(open_table(file.path, mapping), state or ()):
            first = first or row
            if not (missing := [column for column in missing if not has_column(row, column)]):
                return
    if first:
        first.require(missing)


def logs_in(file: LogFile, given: LogMapping) -> Iterator[Log]:
    """Each can be read only until the last has been passed."""
    table = _kept_if_small(open_table(file.path, given))
    mapping = fitted_to(table, given)
    state, columns = _state_table(file.path, mapping), mapping.columns
    tables = [table, state] if state else [table]

    def rows() -> Iterator[Row]:
        return chain(table, _as_the_logs(state, mapping) if state else ())

    settings, config = _config(file.path, mapping)
    config = dict(table.source.header) | config
    log = partial(Log, file, mapping, table, config=config, settings=settings)
    keys = [*filter(None, (columns.run, columns.condition, columns.seed))]
    if not keys:
        yield log(rows=rows)
        return
    with tempfile.TemporaryFile() as spool:  # So that a file of many runs is parsed only once.
        parts: defaultdict[_Key, array[int]] = defaultdict(lambda: array("q"))
        runs_with = cache(lambda own: [key for key in parts if _filled(own, key) == key])
        key = tuple(next(filter(None, (_label(row, k) for row in table)), "") for k in keys)
        for row in rows():
            own = tuple(_label(row, column) for column in keys)
            # A blank cell continues the run above it, as in a spreadsheet.
            key = _filled(own, key)
            for each in [key] if row.table is table else runs_with(own):
                parts[each].append(spool.tell())
            pickle.dump((tables.index(row.table), row.line, row.cells), spool)
        for key, offsets in parts.items():
            part = ", ".join(map(" ".join, zip(keys, key, strict=True))) if len(parts) > 1 else None
            yield log(rows=partial(_unspooled, spool, offsets, tables), part=part)


def _label(row: Row, column: str) -> str:
    return clean_text(label_key(row.text(column) or "").removesuffix(".0"))


def _filled(key: _Key, others: _Key) -> _Key:
    return tuple(own or other for own, other in zip(key, others, strict=True))


def _unspooled(spool: IO[bytes], offsets: Sequence[int], tables: list[Table]) -> Iterator[Row]:
    for offset in offsets:
        spool.seek(offset)
        table, line, cells = pickle.load(spool)
        yield Row(tables[table], line, cells)


def _state_table(log: Path, mapping: LogMapping) -> Table | None:
    if not (state := mapping.files.state):
        return None
    path = log.resolve().as_posix()
    for pattern, replacement in state.replace.items():
        try:
            path = pattern.sub(replacement, path)
        except (re.error, IndexError) as error:  # The second is for an unknown group's name.
            raise BadInput(f"The mapping's files.state.replace: {error}.") from None
    if Path(path) == log.resolve() or not Path(path).is_file():
        return None
    time = state.time or mapping.columns.time or ""
    return _kept_if_small(Table(path, [time], mapping.time.day_first))


def _kept_if_small(table: Table) -> Table:
    """A log is read several times, and parsing is most of that work."""
    path = Path(table.path)
    if path.suffix != ".gz" and path.stat().st_size <= _SMALL_BYTES:
        table.source = table.source._replace(records=list(table.source.records()).__iter__)
    return table


def _as_the_logs(table: Table, mapping: LogMapping) -> Iterator[Row]:
    """A state file's rows, with their agent and time under the log's own headings."""
    for row in table:
        for role in ("agent", "time"):
            if own := getattr(mapping.files.state, role):
                row.require([own])
                row.cells[field_name(getattr(mapping.columns, role))] = row.value(own)
        yield row


def _config(log: Path, mapping: LogMapping) -> tuple[str, dict[str, Any]]:
    """The text and the contents of the settings that a run was made with."""
    if not mapping.files.config or not (path := log.parent / mapping.files.config).is_file():
        return "", {}
    import yaml

    text = read_text(path, MAX_CONFIG_CHARACTERS)
    try:
        data = read_toml(path) if path.suffix == ".toml" else yaml.safe_load(text)
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        why = " ".join(str(error).split())[:200]
        raise BadInput(f"{path} is not valid YAML or JSON: {why}.") from None
    return text, {field_name(str(k)): v for k, v in data.items()} if isinstance(data, dict) else {}
