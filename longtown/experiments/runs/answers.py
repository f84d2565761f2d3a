"""The answers that agents have given in interviews. They are kept apart from the run's own rows."""

from operator import itemgetter
from typing import Any

from longtown.agents.replies.reading import answer_in, reasoning_in
from longtown.store.database import Database
from longtown.store.reads import Row
from longtown.store.replies import replies_in
from longtown.store.runs import StoredRun


def topic_of(run: StoredRun) -> str:
    return f"interviews {run.uid}"


def answer_of(reply: Any) -> Row:
    """A reply that was refused, filtered, cut off or empty has a `problem` and no `answer`."""
    answer, problem = answer_in(reply)
    said = {"answer": answer, "problem": problem, "reasoning": reasoning_in(reply) or None}
    return {**reply["about"], **said, "cost_usd": reply["cost_usd"]}


def read_answers(db: Database, run: StoredRun) -> list[Row]:
    answers = map(answer_of, replies_in(db, topic_of(run)))
    return sorted(answers, key=itemgetter("tick", "agent", "question", "model"))
