"""A model as a rater. Its rows are always labelled as a model's."""

import asyncio
import re
from pathlib import Path
from typing import Any

from longtown.agents.chat import ChatRequest, Form
from longtown.agents.deciders import require_prices
from longtown.agents.endpoints.completions import LitellmProvider
from longtown.agents.endpoints.library import close_connections
from longtown.agents.endpoints.line import Traffic
from longtown.agents.probe import assumed
from longtown.agents.settings import STAND_INS, AgentSettings, ModelSettings
from longtown.engine.blocking import run_blocking
from longtown.engine.door import RecordingDoor
from longtown.errors import BadInput, Paused
from longtown.files.settings import validate
from longtown.lab.blame.ratings.sheet import MODEL, blank_sheet, sheet_file

_INSTRUCTION = "Answer with one whole number from 0 to 100, and nothing else."


def rate_vignettes(
    model: str, path: str | Path, *, budget: float | None = None, **settings: Any
) -> int:
    """Have a model fill in the vignettes' sheet. Returns how many replies held a rating.

    `settings` are a config's model keys, such as `api_base`. Each row is saved as it arrives.
    """
    given = {key: value for key, value in settings.items() if value is not None}
    config = validate(AgentSettings, {"models": {model: 1}, **given}, "the model's settings")
    if config.of_model(model).route in STAND_INS:
        raise BadInput(f"{model} follows a script and cannot judge. Name a language model.")
    if budget is not None:
        require_prices(config, [model])
    return run_blocking(_rate(config.of_model(model), Path(path), RecordingDoor(budget=budget)))


def rating_in(reply: str) -> float | None:
    """None unless the reply holds exactly one number on the scale: nothing is guessed."""
    numbers = re.findall(r"-?\d+(?:\.\d+)?", re.sub(r"(/|out of)\s*100\b", "", reply))
    return float(numbers[0]) if len(numbers) == 1 and 0 <= float(numbers[0]) <= 100 else None


async def _rate(model: ModelSettings, path: Path, door: RecordingDoor) -> int:
    provider = LitellmProvider(model, Traffic(door))
    rated = 0

    async def ask(row: dict[str, object]) -> None:
        nonlocal rated
        prompt = f"{row['vignette']}\n\n{row['question']} {_INSTRUCTION}"
        cap = assumed(model, "text").max_tokens
        answer = await provider.complete(
            ChatRequest([{"role": "user", "content": prompt}], Form(), cap, None)
        )
        door.spent += (answer.call and answer.call.cost_usd) or 0.0
        text = answer.value["message"].get("content") or ""
        if answer.value["finish"] == "rejected":
            raise BadInput(text)
        rating = rating_in(text) if answer.value["finish"] == "stop" else None
        rated += rating is not None
        save(row | {"rater": model.name, "rater_kind": MODEL, "rating": rating})

    first, *rest = blank_sheet()
    try:
        with sheet_file(path) as save:
            # One alone first, so that a wrong key or name fails once.
            await ask(first)
            results = await asyncio.gather(*map(ask, rest), return_exceptions=True)
    finally:
        await close_connections()
    for error in results:
        if isinstance(error, Paused):
            raise Paused(f"{error} The {rated} ratings so far are in {path}.")
        if error:
            raise error
    return rated
