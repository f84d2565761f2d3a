"""A judge that is no endpoint: it is shown prompts in batches, and answers with a line for each."""

import re
from contextlib import suppress

from longtown.agents.replies.loose_json import Unreadable, read_value
from longtown.errors import BadInput
from longtown.experiments.judges.docket import Docket
from longtown.telemetry.judges.claims import ClaimsJudge
from longtown.telemetry.judges.definition import BadReply, Judge
from longtown.telemetry.judges.items import Item
from longtown.world.text import canonical


def batch_text(docket: Docket, items: list[Item], *, with_task: bool) -> str:
    """Each record once, in order. Those to label have an id, and the rest are context."""
    judge, lines = docket.judge, []
    if judge.unit == "utterance":
        by_event = {id: f"   {line}" for i in items for id, line in (i.before | i.after).items()}
        by_event |= {item.record: f"[{item.id}] {item.lines[0]}" for item in items}
        lines = [by_event[id] for id in sorted(by_event)]
    else:
        lines = [f"[{item.id}]\n{item.text}\n" for item in items]
    if isinstance(judge, ClaimsJudge):
        form = 'ID [{"kind": ..., "quote": ..., ...}, ...], or ID [] for no claim'
    else:
        reason = " REASON" * judge.explains
        form = (
            f"ID LABEL PROBABILITY{reason}. LABEL is {' or '.join(judge.labels)}, and PROBABILITY "
            f"is the chance, from 0 to 1, that {judge.labels[0]} is right"
        )
    how = (
        f"Label each record that has an [ID], in order, and by nothing that comes after it. Answer "
        f"with one line for each: {form}. Several IDs with one answer may be joined by commas."
    )
    return "\n\n".join([*[judge.task] * with_task, how, "\n".join(lines)])


def take_answers(docket: Docket, text: str) -> None:
    """All are stored, or none. An answer replaces an earlier one."""
    questions = {item.id: each for item, each in zip(docket.items, docket.questions, strict=True)}
    answers, faults = [], []
    for number, line in enumerate(text.split("\n"), 1):
        if not line.strip():
            continue
        try:
            parts = re.fullmatch(r"\s*\[?(\d[\d.]*(?:,\s*\d[\d.]*)*)\]?:?\s+(\S.*?)\s*", line)
            if not parts:
                raise BadReply("it is not an ID and then an answer")
            reply = _as_reply(docket.judge, parts[2])
            docket.judge.read(reply)
            for id in map(str.strip, parts[1].split(",")):
                if id not in questions:
                    raise BadReply(f"'{docket.run.name}' has nothing to label with the ID {id}")
                answers.append((questions[id], reply))
        except BadReply as error:
            faults.append(f"\n  line {number}: {error}")
    if faults:
        raise BadInput(
            f"--answers: none was stored. Mend these and send all again:{''.join(faults[:20])}"
        )
    for question, reply in answers:
        docket.inquiry.answer(question, reply)


def _as_reply(judge: Judge, answer: str) -> str:
    """The short form, as the JSON that a model would send."""
    if isinstance(judge, ClaimsJudge):
        with suppress(Unreadable):
            value = read_value(answer)
            if not (isinstance(value, dict) and "claims" in value):
                return canonical({"claims": value if isinstance(value, list) else [value]})
        return answer
    if answer.startswith("{"):
        return answer
    labels = "|".join(map(re.escape, judge.labels))
    parts = re.fullmatch(rf"({labels})\s+(0(?:\.\d+)?|\.\d+|1(?:\.0+)?)(?:\s+(.*))?", answer, re.I)
    if not parts:
        raise BadReply(f"write {' or '.join(judge.labels)}, and then a probability from 0 to 1")
    return canonical({"label": parts[1], "probability": float(parts[2]), "reason": parts[3]})
