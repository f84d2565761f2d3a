"""A model as a rater. Its rows are always labelled as a model's."""

import asyncio
import re
from collections.abc import Awaitable, Iterable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from pydantic import Field

from longtown.agents.chat import ChatRequest, Form
from longtown.agents.consent import remember_named
from longtown.agents.deciders import require_prices
from longtown.agents.endpoints.completions import LitellmProvider
from longtown.agents.endpoints.litellm_setup import close_connections, facts_about
from longtown.agents.endpoints.sender import Traffic
from longtown.agents.prices import total_cost
from longtown.agents.probe import assumed
from longtown.agents.settings import AgentSettings, ModelSettings
from longtown.engine.blocking import run_blocking
from longtown.engine.recorder import InputRecorder
from longtown.engine.runner import GRACE_SECONDS
from longtown.errors import BadInput, Paused
from longtown.experiments.budget import add_resume_hint
from longtown.files import StrPath
from longtown.files.settings import validate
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
from longtown.store.spending import Balance, balance, close_account, open_account, record_spending
from longtown.world.inputs import Answer, InputKey, ModelCall
from longtown.world.text import clean_json

_COLUMNS = (*COLUMNS, "reply", "cost_usd")
_INSTRUCTION = "Answer with one whole number from 0 to 100, and nothing else."
_RATING = InputKey(0, "", "rating")

_Rows = list[dict[str, Any]]


class _RaterSettings(AgentSettings):
    budget: float | None = Field(None, ge=0)


def rate_vignettes(
    model: str, to: StrPath, *, budget: float | None = None, db: Location = None, **settings: Any
) -> Sheet:
    """Have a model fill in the vignettes' sheet. `settings` are model keys, such as `api_base`.

    Each reply is saved as it arrives, and the same call again asks only for the missing rows.
    What it costs goes into the record of spending in `db`.
    """
    given = settings | {"models": {model: 1}, "budget": budget}
    config = validate(_RaterSettings, given, "the model's settings")
    remember_named(config)
    rater, path = config.of_model(model), Path(to)
    if rater.stands_in:
        raise BadInput(f"{model} follows a script and cannot judge. Name a language model.")
    if config.budget is not None:
        require_prices(config, [model])
    rows = _rows_so_far(path, rater.name)
    done = {(row["case"], row["agent"]) for row in rows}
    questions = [row for row in blank_sheet() if (row["case"], row["agent"]) not in done]
    key = f"ratings {path.resolve()}"
    with Database(db, create=True) as database:
        if not path.exists():
            close_account(database, key)
        if questions:
            recorder = _recorder(database, key, rows, config.budget)
            try:
                run_blocking(_ask(rater, questions, rows, path, recorder))
            except Paused as pause:
                kept = f"{len(rows)} of {len(done) + len(questions)} replies are in {path}"
                raise add_resume_hint(pause, kept) from None
        paid = balance(database, key)
    cost = total_cost(row["cost_usd"] for row in rows) if paid == Balance() else paid.cost_usd
    return Sheet(path, len(rows), sum(row["rating"] is not None for row in rows), cost)


def _recorder(db: Database, key: str, rows: _Rows, budget: float | None) -> InputRecorder:
    store = partial(record_spending, db, open_account(db, key, key))
    if balance(db, key) == Balance():
        # The sheet was begun elsewhere, and what it has cost counts against the budget.
        calls = (
            ModelCall(r["rater"], [], cost_usd=r["cost_usd"]) for r in rows if r["cost_usd"] != 0
        )
        store(*(InputRecord(_RATING, "", Answer(None, call)) for call in calls))
    return InputRecorder(store=store, budget=budget, spent=balance(db, key).spent_usd)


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


async def _ask(
    model: ModelSettings, questions: _Rows, rows: _Rows, path: Path, recorder: InputRecorder
) -> None:
    """Add each reply to `rows` and to the file."""
    provider = LitellmProvider(model, Traffic(recorder))
    thinks = bool(facts_about(model.name).get("supports_reasoning"))

    async def ask(question: dict[str, Any]) -> None:
        nonlocal thinks
        prompt = f"{question['vignette']}\n\n{question['question']} {_INSTRUCTION}"
        cap = assumed(model, "text", thinks).max_tokens
        request = ChatRequest([{"role": "user", "content": prompt}], Form(), cap, None)
        try:
            answer = await provider.complete(request)
            recorder.keep(InputRecord(_RATING, "", answer))
            reply = clean_json(answer.value["message"].get("content") or "")
            if answer.value["finish"] == "rejected":
                raise BadInput(reply)
        except BadInput as error:
            # Once the model has answered, a refused key or request is no mistake in the command.
            raise (Paused(str(error)) if rows else error) from None
        thinks = thinks or answer.value.get("thinks", False)
        cost_usd = answer.call.cost_usd if answer.call else 0.0
        rating = rating_in(reply) if answer.value["finish"] == "stop" else None
        row = {"rater": model.name, "rater_kind": MODEL, "rating": rating, "reply": reply}
        rows.append(question | row | {"cost_usd": cost_usd})
        save(rows[-1])

    try:
        with sheet_file(path, _COLUMNS, begun=rows) as save:
            # One alone first: a wrong key fails once, and a model that thinks is found out.
            await _all_of(map(ask, questions[:1]), recorder)
            await _all_of(map(ask, questions[1:]), recorder)
    finally:
        await close_connections()


async def _all_of(asking: Iterable[Awaitable[None]], recorder: InputRecorder) -> None:
    """Replies in flight are paid for, so they may arrive after a failure, and just after Ctrl-C."""
    every = asyncio.gather(*asking, return_exceptions=True)
    try:
        errors = await asyncio.shield(every)
    except asyncio.CancelledError:
        recorder.budget = 0
        with suppress(TimeoutError):
            await asyncio.wait_for(every, GRACE_SECONDS)
        raise
    for error in filter(None, errors):
        raise error
