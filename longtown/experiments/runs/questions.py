"""The operator's side of `ask_operator`."""

from typing import Any

from longtown.errors import BadInput
from longtown.experiments.runs.handle import Run, opened
from longtown.store.database import Location
from longtown.store.inputs import post_message
from longtown.store.reads import read_rows
from longtown.store.states import read_state
from longtown.world.names import match
from longtown.world.text import clean_text
from longtown.world.turn import Refusal

MAX_ANSWER = 600


def list_questions(run: str | Run, *, db: Location = None) -> list[dict[str, Any]]:
    """List what agents have asked the operator, and whether each has had an answer since.

    Each has `tick`, `day`, `agent`, `question` and `answered`.
    """
    with opened(run, db) as (database, stored):
        asked = list(read_rows(database, stored, "events", kind="operator_question"))
        answers = list(read_rows(database, stored, "messages"))
    return [
        {
            "tick": event["tick"],
            "day": event["day"],
            "agent": event["actor"],
            "question": event["data"].get("words", event["text"]),
            "answered": any(
                each["agent"] == event["actor"]
                and (each["tick"] is None or each["tick"] > event["tick"])
                for each in answers
            ),
        }
        for event in asked
    ]


def answer_question(run: str | Run, *, agent: str, text: str, db: Location = None) -> None:
    """Send an agent a message from the operator. It enters at a tick's boundary."""
    if not 0 < len(text.strip()) <= MAX_ANSWER:
        raise BadInput(f"An answer has from 1 to {MAX_ANSWER} characters, not {len(text.strip())}.")
    with opened(run, db) as (database, stored):
        if stored.status == "imported":
            raise BadInput(f"'{stored.name}' is an imported log, so nobody in it can hear.")
        living = [
            a
            for a in read_state(database, stored, stored.tick).get("agent", {}).values()
            if a["alive"]
        ]
        try:
            hearer = match(agent, living, lambda a: (a["name"], a["id"]), "living agent")
        except Refusal as problem:
            raise BadInput(str(problem)) from None
        post_message(database, stored, hearer["id"], clean_text(text.strip()))
