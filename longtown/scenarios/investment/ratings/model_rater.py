"""A model as a rater. Its rows are always labelled as a model's."""

import re
from pathlib import Path
from typing import Any

from longtown.agents.chat import Reply
from longtown.agents.prices import total_cost
from longtown.errors import BadInput, Paused
from longtown.experiments.budget import add_resume_hint
from longtown.experiments.inquiry import Inquiry, Question, named_model, text_of
from longtown.files import StrPath
from longtown.files.settings import merge
from longtown.files.tables import read_rows
from longtown.scenarios.investment.ratings.sheet import (
    COLUMNS,
    MODEL,
    Sheet,
    blank_sheet,
    sheet_file,
)
from longtown.store.database import Database, Location
from longtown.store.records import InputRecord
from longtown.store.replies import forget_replies
from longtown.store.spending import Balance, close_account, open_account, record_spending
from longtown.world.inputs import Answer, InputKey, ModelCall

_COLUMNS = (*COLUMNS, "reply", "cost_usd")
_INSTRUCTION = "Answer with one whole number from 0 to 100, and nothing else."
_RATING = InputKey(0, "", "rating")

_Rows = list[dict[str, Any]]


def rate_vignettes(
    model: str, to: StrPath, *, budget: float | None = None, db: Location = None, **settings: Any
) -> Sheet:
    """Have a model fill in the vignettes' sheet. `settings` are model keys, such as `api_base`.

    Each reply is saved as it arrives, and the same call again asks only for the missing rows.
    What it costs goes into the record of spending in `db`.
    """
    settings = merge({"retries": {"unusable_share": 1}}, settings)
    (rater, budget), path = named_model(model, budget, settings), Path(to)
    if not rater.has_endpoint:
        raise BadInput(f"{model} follows a script and cannot judge. Name a language model.")
    rows = _rows_so_far(path, rater.name)
    done = {(row["case"], row["agent"]) for row in rows}
    blanks = [row for row in blank_sheet() if (row["case"], row["agent"]) not in done]
    key = f"ratings {path.resolve()}"
    with Database(db, create=True) as database:
        if not path.exists():
            close_account(database, key)
            forget_replies(database, key)
        inquiry = Inquiry(database, rater, key, key, budget, lambda r: _rating_of(r) is not None)
        try:
            if blanks:
                _fill_in(inquiry, blanks, rows, path)
        except Paused as pause:
            kept = f"{len(rows)} of {len(done) + len(blanks)} replies are in {path}"
            raise add_resume_hint(pause, kept) from None
        paid = inquiry.paid
    cost = total_cost(row["cost_usd"] for row in rows) if paid == Balance() else paid.cost_usd
    return Sheet(path, len(rows), sum(row["rating"] is not None for row in rows), cost)


def _fill_in(inquiry: Inquiry, blanks: _Rows, rows: _Rows, path: Path) -> None:
    """Add each reply to `rows` and to the file."""
    db, key = inquiry.db, inquiry.account
    if rows and inquiry.paid == Balance():
        # The sheet was begun elsewhere, and what it has cost counts against the budget.
        calls = (
            ModelCall(r["rater"], [], cost_usd=r["cost_usd"]) for r in rows if r["cost_usd"] != 0
        )
        records = (InputRecord(_RATING, "", Answer(None, call)) for call in calls)
        record_spending(db, open_account(db, key, key), *records)
    prompts = (f"{row['vignette']}\n\n{row['question']} {_INSTRUCTION}" for row in blanks)
    questions = [
        Question(_RATING._replace(step=n), [{"role": "user", "content": prompt}])
        for n, prompt in enumerate(prompts)
    ]

    def add(question: Question, reply: Reply) -> None:
        rating, text = _rating_of(reply), text_of(reply)
        row = {"rater": inquiry.model.name, "rater_kind": MODEL, "rating": rating, "reply": text}
        rows.append(blanks[question.key.step] | row | {"cost_usd": reply["cost_usd"]})
        save(rows[-1])

    with sheet_file(path, _COLUMNS, begun=rows) as save:
        for question, reply in zip(questions, inquiry.stored(questions), strict=True):
            if reply and inquiry.usable(reply):
                add(question, reply)
        inquiry.on_reply = add
        inquiry.ask(questions, retry=True)


def _rating_of(reply: Reply) -> float | None:
    return rating_in(text_of(reply)) if reply["finish"] == "stop" else None


def rating_in(reply: str) -> float | None:
    """None unless the reply holds exactly one number on the scale: nothing is guessed."""
    numbers = re.findall(r"-?\d+(?:\.\d+)?", re.sub(r"(/|out of)\s*100\b", "", reply))
    return float(numbers[0]) if len(numbers) == 1 and 0 <= float(numbers[0]) <= 100 else None


def _rows_so_far(path: Path, rater: str) -> _Rows:
    """Any other file that has this name is refused: it may hold someone's ratings."""
    if not path.is_file() or not path.stat().st_size:
        return []
    rows = []
    for row in read_rows(path):
        if row.cells.keys() != set(_COLUMNS) or row.text("rater") != rater:
            raise BadInput(f"{path} holds something other than {rater}'s replies. Choose another.")
        numbers = {column: row.number(column) for column in ("rating", "cost_usd")}
        rows.append({column: row.text(column) for column in _COLUMNS} | numbers)
    return rows
