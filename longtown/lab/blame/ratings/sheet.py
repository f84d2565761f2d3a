"""The sheet that raters fill in, and reading it back."""

import csv
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from longtown.errors import BadInput, did_you_mean
from longtown.files.spellings import field_name
from longtown.files.spreadsheet import spreadsheet_cell
from longtown.files.tables import Row, read_rows
from longtown.scenarios.investment.cases import Case, all_cases
from longtown.scenarios.investment.game import PLAYERS

COLUMNS = ("rater", "rater_kind", "case", "agent", "rating", "vignette", "question")
HUMAN, MODEL = "human", "model"
MAX_RATINGS = 1_000_000
_QUESTION = "How responsible is {} for the failure, from 0 (not at all) to 100 (entirely)?"
_KINDS = {"": HUMAN, "human": HUMAN, "person": HUMAN, "people": HUMAN, "model": MODEL}


@dataclass(frozen=True)
class Rating:
    rater: str
    kind: str
    case: Case
    agent: str
    value: float


def blank_sheet() -> list[dict[str, object]]:
    return [
        {
            "case": case.id,
            "agent": agent,
            "vignette": case.vignette(),
            "question": _QUESTION.format(agent),
        }
        for case in all_cases()
        for agent in PLAYERS
    ]


def export_vignettes(path: str | Path) -> int:
    """Write a CSV with a row for each player of each case, for raters. Returns the rows' number."""
    rows = blank_sheet()
    with sheet_file(Path(path)) as save:
        for row in rows:
            save(row)
    return len(rows)


@contextmanager
def sheet_file(path: Path) -> Iterator[Callable[[Mapping[str, object]], None]]:
    """Saves rows one by one, and never over an existing file, which may hold someone's ratings."""
    try:
        file = path.open("x", encoding="utf-8", newline="")
    except OSError as error:
        raise BadInput(f"Cannot write {path}: {error.strerror}. Choose another name.") from None
    writer = csv.writer(file)

    def save(row: Mapping[str, object]) -> None:
        if not file.tell():
            writer.writerow(COLUMNS)
        writer.writerow([spreadsheet_cell(row.get(column)) for column in COLUMNS])
        file.flush()

    try:
        yield save
    finally:
        file.close()
        if not path.stat().st_size:
            path.unlink()


def read_ratings(paths: Iterable[str | Path]) -> list[Rating]:
    """The rows that have a rating. Where `rater` is blank, each file is one rater."""
    cases = {field_name(case.id): case for case in all_cases()}
    ratings: dict[tuple[str, str, str, str], tuple[Rating, str]] = {}
    for path in paths:
        rows = read_rows(path, expect=["case", "agent", "rating"])
        found = 0
        for row in rows:
            if (value := row.number("rating")) is None:
                continue
            rating = _read(row, value, cases, unnamed=str(path))
            key = (rating.kind, rating.rater, rating.case.id, rating.agent)
            first, where = ratings.setdefault(key, (rating, row.where))
            if first.value != rating.value:
                fix = f"the same rater gave {first.value:g} at {where}; name each in 'rater'"
                raise row.fault("rating", fix)
            if (found := found + 1) > MAX_RATINGS:
                raise BadInput(f"{path} has more than {MAX_RATINGS:,} ratings, which is the limit.")
        if not found:
            raise BadInput(f"{path} has no ratings yet. Fill in its 'rating' column.")
    return [rating for rating, _ in ratings.values()]


def _read(row: Row, value: float, cases: Mapping[str, Case], unnamed: str) -> Rating:
    if "%" in (row.text("rating") or ""):
        value = round(value * 100, 9)
    if not 0 <= value <= 100:
        raise row.fault("rating", "write a number from 0 to 100")
    written = row.text("case") or ""
    case = cases.get(field_name(written))
    if case is None:
        hint = did_you_mean(written, (case.id for case in cases.values())).rstrip("?")
        raise row.fault("case", f"use a case from the exported sheet{hint and '.' + hint}")
    agent = (row.text("agent") or "").title()
    if agent not in PLAYERS:
        raise row.fault("agent", f"write one of {', '.join(PLAYERS)}")
    kind = _KINDS.get(field_name(row.text("rater_kind") or ""))
    if kind is None:
        raise row.fault("rater_kind", "write human or model")
    return Rating((row.text("rater") or unnamed).casefold(), kind, case, agent, value)
