"""The sheet that raters fill in, and reading it back."""

import csv
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from longtown.errors import BadInput, did_you_mean
from longtown.files import StrPath
from longtown.files.spellings import field_name
from longtown.files.spreadsheet import spreadsheet_cell, write_csv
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


@dataclass(frozen=True)
class Sheet:
    """A written sheet. `ratings` counts the rows that have one."""

    file: Path
    rows: int
    ratings: int = 0
    cost_usd: float | None = 0.0

    def summary(self) -> dict[str, Any]:
        return vars(self) | {"file": str(self.file)}


def blank_sheet() -> list[dict[str, Any]]:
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


def export_vignettes(to: StrPath) -> Sheet:
    """Write a new CSV file for raters, with a row for each player of each case."""
    rows = blank_sheet()
    with sheet_file(Path(to), COLUMNS) as save:
        for row in rows:
            save(row)
    return Sheet(Path(to), len(rows))


@contextmanager
def sheet_file(
    path: Path, columns: Sequence[str], begun: Sequence[Mapping[str, object]] = ()
) -> Iterator[Callable[[Mapping[str, object]], None]]:
    """Save rows one by one. A file that has content is refused, unless it holds the `begun` rows.

    Those are written anew, since a spreadsheet may have saved them with another separator.
    """
    try:
        if begun:
            draft = path.with_name(f".{path.name}.part")
            with draft.open("w", encoding="utf-8", newline="") as file:
                write_csv(file, columns, begun)
            draft.replace(path)
        elif path.exists() and path.stat().st_size:
            raise BadInput(f"{path} exists, and may hold someone's ratings. Choose another name.")
        file = path.open("a", encoding="utf-8", newline="")
    except OSError as error:
        raise BadInput(f"Cannot write {path}: {error.strerror}. Choose another name.") from None
    writer = csv.writer(file)

    def save(row: Mapping[str, object]) -> None:
        if not file.tell():
            writer.writerow(columns)
        writer.writerow([spreadsheet_cell(row.get(column)) for column in columns])
        file.flush()

    try:
        yield save
    finally:
        file.close()
        if path.is_file() and not path.stat().st_size:
            path.unlink()


def read_ratings(paths: Iterable[StrPath]) -> list[Rating]:
    """The rows that have a rating. Where `rater` is blank, each file is one rater."""
    cases = {field_name(case.id): case for case in all_cases()}
    ratings: dict[tuple[str, str, str, str], tuple[Rating, str]] = {}
    for path in map(Path, paths):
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
