"""Removing and copying runs, and the operator's side of a conversation."""

from typing import Any

from longtown.errors import BadInput
from longtown.lab.runs.handle import Run, handle_of, opened
from longtown.store import copies
from longtown.store.database import Database, Location
from longtown.store.reads import read_rows
from longtown.store.runs import check_name_is_free, delete_run
from longtown.store.states import read_state
from longtown.store.tapes import post_message
from longtown.world.names import match
from longtown.world.text import clean_text
from longtown.world.turn import Refusal

MAX_ANSWER = 600


def remove_run(run: str | Run, *, db: Location = None) -> None:
    """Delete a run and all its records. Its forks hold their own copies, and stay."""
    with opened(run, db) as (database, stored):
        if stored.status == "running":
            raise BadInput(f"'{stored.name}' is running. Stop it first.")
        delete_run(database, stored)


def copy_run(run: str | Run, to: Location, *, name: str | None = None, db: Location = None) -> Run:
    """Copy a run, whole, into another database, which is made if need be."""
    with opened(run, db) as (source, stored), Database(to, create=True) as target:
        name = stored.name if name is None else name
        check_name_is_free(target, name)
        return handle_of(target, copies.copy_run(source, stored, target, name))


def list_questions(run: str | Run, *, db: Location = None) -> list[dict[str, Any]]:
    """What agents have asked the operator, and whether each has had an answer since."""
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


def answer_question(run: str | Run, agent: str, text: str, *, db: Location = None) -> None:
    """Send an agent a message from the operator. It enters at a tick's boundary."""
    if not 0 < len(text.strip()) <= MAX_ANSWER:
        raise BadInput(f"An answer has from 1 to {MAX_ANSWER} characters, not {len(text.strip())}.")
    with opened(run, db) as (database, stored):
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
