"""What the default town's requests would be billed under Claude Haiku 4.5's caching rules.

python -m benchmarks.caching [DATABASE RUN]

With no arguments it captures the requests of ten mocks over 15 days. Tokens are counted as four
bytes, and billed tokens are in units of one uncached input token.
"""

import sys
import tempfile
from collections.abc import Iterable
from itertools import groupby
from pathlib import Path
from typing import Any

import longtown
from longtown.agents.caching import PromptCache
from longtown.store.database import Database
from longtown.store.reads import read_rows
from longtown.store.runs import get_run
from longtown.store.transcripts import read_model_calls
from longtown.world.inputs import ModelCall

MINIMUM, READ, WRITE = 4096, 0.1, 1.25
REPLY_SECONDS = (2, 5, 20, 400)


def billed_per_call(calls: list[dict[str, Any]], reply_seconds: float) -> float:
    """Requests of one step are sent together, and the next step's once their replies are in."""
    cache, billed = PromptCache(MINIMUM, only_marked=True), 0.0
    steps = groupby(calls, lambda row: (row["tick"], row["purpose"], row["step"]))
    for number, (_, rows) in enumerate(steps):
        for row in rows:
            request, tokens = row["request"], row["prompt_tokens"]
            call = ModelCall("", request["messages"], request["tools"], prompt_tokens=tokens)
            read, written = cache.serve(call, number * reply_seconds, number)
            billed += tokens - read - written + READ * read + WRITE * written
    return billed / len(calls)


def report(location: str, name: str) -> Iterable[str]:
    with Database(location) as db:
        run = get_run(db, name)
        calls = list(read_model_calls(db, run))
        ticks = read_rows(db, run, "ticks", ticks=(1, run.tick))
        agent_days = sum(tick["alive"] for tick in ticks) / run.ticks_per_day
    lists = {str(call["request"]["tools"]) for call in calls if call["purpose"] != "reflection"}
    yield f"{len(calls):,} calls, {len(calls) / agent_days:.1f} for each agent-day"
    yield f"{len(lists)} list(s) of native tools"
    yield f"{sum(call['prompt_tokens'] for call in calls) / len(calls):,.0f} tokens sent in a call"
    for seconds in REPLY_SECONDS:
        yield f"{billed_per_call(calls, seconds):,.0f} billed if a reply takes {seconds} s"


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        db = str(Path(folder, "runs.db"))
        stored = sys.argv[1:] or [db, longtown.run(model="mock", db=db).name]
        print(*report(*stored), sep="\n")
