"""One run before one judge: its prompts, and the labels that the stored replies give."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from longtown.agents.chat import Reply
from longtown.experiments.inquiry import Inquiry, Question, text_of
from longtown.store.labels import store_labels
from longtown.store.reads import Row, read_rows
from longtown.store.runs import StoredRun
from longtown.telemetry.analysis import analysis_of
from longtown.telemetry.judges.claims import ClaimsJudge, Records
from longtown.telemetry.judges.definition import BadReply, Judge, Label
from longtown.telemetry.judges.items import Item, items_of
from longtown.telemetry.judges.rates import LABELLED, MISSING, PENDING
from longtown.world.inputs import InputKey

_UNFINISHED = {"length": "it was cut off at max_tokens", "overflow": "the prompt was too long"}


def problem_with(judge: Judge, reply: Reply) -> str:
    """Why it gives no label; empty if it gives one."""
    if (finish := reply["finish"]) != "stop":
        return _UNFINISHED.get(finish, f"the model or its server gave no answer ({finish})")
    try:
        judge.read(text_of(reply))
    except BadReply as error:
        return str(error)
    return ""


@dataclass
class Docket:
    inquiry: Inquiry
    judge: Judge
    run: StoredRun
    limit: int | None = None  # Only so many of the first items are asked about.

    @cached_property
    def items(self) -> list[Item]:
        private = analysis_of(self.run).private_tools
        return items_of(self.inquiry.db, self.run, self.judge, private)

    @cached_property
    def questions(self) -> list[Question]:
        judge = self.judge
        system, schema = {"role": "system", "content": judge.instructions}, judge.reply_schema
        return [
            Question(
                InputKey(item.tick, item.agent, "judge"),
                [system, {"role": "user", "content": item.text}],
                self.run.id,
                judge.mock_reply(item.words or "\n".join(item.lines)),
                schema,
            )
            for item in self.items
        ]

    @property
    def due(self) -> list[Question]:
        return self.questions[: self.limit]

    def pending(self) -> list[Item]:
        return [i for i, r in zip(self.items, self.inquiry.stored(self.due), strict=False) if not r]

    def store_labels(self) -> None:
        """Until there is a reply, any earlier labels under this name are left as they are."""
        judge, replies = self.judge, self.inquiry.stored(self.questions)
        if replies and not any(replies):
            return
        own = {"tick": self.run.tick, "checks_claims": isinstance(judge, ClaimsJudge)}
        row = {"judge": judge.name, "version": judge.version, "model": self.inquiry.model.name}
        row_with_spec = row | {"spec": judge.model_dump() | own}
        store_labels(self.inquiry.db, self.run, row_with_spec, list(self._rows(replies)))

    def _rows(self, replies: Sequence[Reply | None]) -> Iterator[Row]:
        judge, records = self.judge, Records(self.inquiry.db, self.run)
        seats: dict[str, list[Row]] = {}
        for seat in read_rows(self.inquiry.db, self.run, "seats", newest_first=True):
            seats.setdefault(seat["agent"], []).append(seat)
        for item, reply in zip(self.items, replies, strict=True):
            problem = problem_with(judge, reply) if reply else ""
            status = PENDING if not reply else MISSING if problem else LABELLED
            if not reply or problem:
                labels = [Label("", reason=problem)]
            elif isinstance(judge, ClaimsJudge):
                labels = judge.checked(text_of(reply), item, records)
            else:
                labels = [judge.read(text_of(reply))]
            held = (s["model"] for s in seats.get(item.agent, ()) if s["tick"] <= item.tick)
            about = {"words": item.words, "played_by": next(held, None)}
            for each in labels:
                yield {
                    **{"unit": judge.unit, "record": item.record, "tick": item.tick},
                    **{"agent": item.agent, "status": status, "label": each.label or None},
                    **{"probability": each.probability, "reason": each.reason},
                    "data": about | each.data | {"is_finding": each.label in judge.looks_for},
                }
