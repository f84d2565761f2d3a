"""Anyone's per-day table, read as histories."""

from collections import Counter
from dataclasses import dataclass, field

from longtown.errors import BadInput
from longtown.files import StrPath
from longtown.files.spellings import clean_label, is_blank, label_key
from longtown.files.tables import Row, read_rows
from longtown.telemetry.warning.history import History

MAX_DAY = 10_000
MAX_CELLS = 50_000_000
_NOT_SIGNALS = frozenset({"run", "day", "collapsed", "condition", "seed"})


@dataclass
class _Run:
    condition: str
    seed: str
    days: dict[int, dict[str, float | None]] = field(default_factory=dict)
    collapsed: dict[int, bool] = field(default_factory=dict)


class _Signals:
    """Reads the signal cells, and tells a column of text from a column of numbers with a typo."""

    def __init__(self) -> None:
        self.numbers: Counter[str] = Counter()
        self.texts: Counter[str] = Counter()
        self.first_fault: dict[str, BadInput] = {}

    def read(self, row: Row) -> dict[str, float | None]:
        values: dict[str, float | None] = {}
        for column, cell in row.cells.items():
            if column in _NOT_SIGNALS or is_blank(cell):
                continue
            try:
                is_word = str(cell).casefold() in ("true", "false", "yes", "no")
                values[column] = float(bool(row.boolean(column))) if is_word else row.number(column)
                self.numbers[column] += 1
            except BadInput as fault:
                self.first_fault.setdefault(column, fault)
                self.texts[column] += 1
        return values

    def text_columns(self) -> list[str]:
        for column, fault in self.first_fault.items():
            if self.numbers[column] >= self.texts[column]:
                raise fault
        return sorted(self.texts)


def read_table(path: StrPath, *, has_outcome: bool = True) -> tuple[list[History], list[str]]:
    """The table's worlds, and the columns that were passed over because they hold text."""
    runs: dict[str, _Run] = {}
    signals = _Signals()
    cells = 0
    for row in read_rows(path, ["run", "day", "collapsed"] if has_outcome else ["run", "day"]):
        cells += len(row.cells)
        if cells > MAX_CELLS:
            raise BadInput(f"{path} is too large: a table may have {MAX_CELLS:,} cells.")
        run, day = _run_of(row, runs), row.integer("day")
        if day is None or not 0 <= day <= MAX_DAY:
            raise row.fault("day", f"write a day from 0 to {MAX_DAY:,}")
        if day in run.days:
            raise row.fault("day", "this run has that day already; give each run its own name")
        run.days[day] = signals.read(row)
        if has_outcome:
            collapsed = row.boolean("collapsed")
            if collapsed is None:
                raise row.fault("collapsed", "write 0 before the day of collapse and 1 from it on")
            run.collapsed[day] = collapsed
    texts = signals.text_columns()
    spellings: dict[str, str] = {}
    for run in runs.values():
        run.condition = spellings.setdefault(label_key(run.condition), run.condition)
    return [_history(name, run, texts, path) for name, run in sorted(runs.items())], texts


def _label(row: Row, column: str) -> str:
    """A cell that names something. A spreadsheet may have turned 7 into 7.0."""
    text = clean_label(row.text(column) or "")
    whole, _, fraction = text.replace(",", ".").partition(".")
    return whole if whole.isdigit() and fraction in ("0", "00") else text


def _run_of(row: Row, runs: dict[str, _Run]) -> _Run:
    name = _label(row, "run")
    if not name:
        raise row.fault("run", "name the run on every row")
    run = runs.setdefault(name, _Run("", ""))
    for column in ("condition", "seed"):
        label, before = _label(row, column), getattr(run, column)
        if label and before and label_key(label) != label_key(before):
            raise row.fault(column, f"run '{name}' had '{before}'; give each run its own name")
        setattr(run, column, before or label)
    return run


def _history(name: str, run: _Run, texts: list[str], path: StrPath) -> History:
    fell = min((day for day, collapsed in run.collapsed.items() if collapsed), default=None)
    if fell is not None and not all(run.collapsed[day] for day in run.days if day > fell):
        raise BadInput(
            f"{path}: run '{name}' has 'collapsed' 1 on day {fell} and 0 later. "
            "It must be 1 from the day of collapse on."
        )
    for values in run.days.values():
        for column in texts:
            values.pop(column, None)
    family = f"run {name}" if is_blank(run.seed) else f"seed {run.seed}"
    return History(name, run.days, fell, run.condition, family)
