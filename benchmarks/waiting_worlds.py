"""Many worlds that wait for a model against one, and a dry run at the limits, as whole commands.

python -m benchmarks.waiting_worlds [PART]...

The parts are at the end of this file. Without a name it runs them all.
"""

import json
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

import polars as pl
import psutil

import longtown
from tests.support.endpoint import Endpoint
from tests.support.hundred_worlds import drill
from tests.support.wire import improvise

Figures = dict[str, Any]
MODEL = "anthropic/claude-haiku-4-5"
# Citizens at one place take turns. Without conversations all ten ask at once: the heaviest load.
AT_ONCE = "turn.conversation_steps = 0"


def command(*words: object) -> Figures:
    """Its wall time, and the CPU time and peak resident memory of all its processes together."""
    cpu: dict[int, float] = {}
    peak, began = 0, time.perf_counter()
    with tempfile.TemporaryFile("w+") as output:
        whole = [sys.executable, "-m", "longtown", *map(str, words)]
        process = psutil.Popen(whole, stdout=output, stderr=output)
        while process.poll() is None:
            with suppress(psutil.Error):
                family = [process, *process.children(recursive=True)]
                peak = max(peak, sum(each.memory_info().rss for each in family))
                cpu |= {each.pid: sum(each.cpu_times()[:2]) for each in family}
            with suppress(psutil.TimeoutExpired):
                process.wait(0.2)
        seconds = time.perf_counter() - began
        if process.returncode:
            output.seek(0)
            raise SystemExit(output.read())
    return {"seconds": seconds, "cpu_seconds": sum(cpu.values()), "peak_mb": peak / 2**20}


def many_against_one(worlds: int, reply_seconds: float, ticks: int, rules: str = "") -> Figures:
    """Towns of ten, then the slowest of them alone. `rules` is a line of the world's config."""

    def reply(asked: Any) -> Any:
        server.requests.clear()  # It would keep every prompt.
        server.answered.clear()
        return improvise(asked)

    delay = (reply_seconds, reply_seconds)
    with tempfile.TemporaryDirectory() as folder, Endpoint(reply=reply, delay=delay) as server:

        def study(name: str, seeds: object) -> Figures:
            config = Path(folder, f"{name}.toml")
            config.write_text(
                f'seeds = {seeds}\ndays = {ticks / 48}\n[world]\napi_base = "{server.url}"\n'
                f'models = {{ "openai/loop" = 10 }}\n{rules}\n'
            )
            return command("study", config, "--db", config.with_suffix(".db"))

        many = study("many", worlds) | {"most_in_flight": server.most_at_once}
        runs = longtown.list_runs(db=Path(folder, "many.db"))
        many["model_calls"] = sum(run.model_calls or 0 for run in runs)
        one = study("one", [max(runs, key=_replies_in_a_row).seed])
    return {"many": many, "one": one, "ratio": many["seconds"] / one["seconds"]}


def _replies_in_a_row(run: Any) -> int:
    """The longest chain of calls, each sent after the one before was answered."""
    calls = run.table("model_calls").filter(pl.col("purpose") != "probe")
    sent_ms = pl.col("sent_at").str.to_datetime(time_zone="UTC").dt.epoch("ms")
    times = calls.select(sent_ms, "latency_ms").rows()
    chain, free_at = 0, 0
    for ended, sent in sorted((sent + latency, sent) for sent, latency in times):
        if sent >= free_at - 1:
            chain, free_at = chain + 1, ended
    return chain


def dry_runs() -> Figures:
    limits = ["--agents", 100_000, "--days", 36_500]
    with tempfile.TemporaryDirectory() as folder:
        config = Path(folder, "vast.toml")
        config.write_text(f'days = 36500\n[world]\nmodels = {{ "{MODEL}" = 100000 }}\n')
        return {
            "default_run": command("run", "--dry-run", "--model", MODEL),
            "run": command("run", "--dry-run", "--model", MODEL, *limits),
            "study": command("study", config, "--dry-run", "--seeds", 10),
        }


def hashes() -> Figures:
    with tempfile.TemporaryDirectory() as folder:
        found = drill(Path(folder), agents=10, ticks=1, tick_minutes=30)
    serial, together = found.pop("serial"), found.pop("together")
    equal = sum(together[name] == expected for name, expected in serial.items())
    return {"worlds": len(serial), "equal_hashes": equal, **found}


PARTS = {
    "sixteen": lambda: many_against_one(16, 1, ticks=2),
    "hundred": lambda: many_against_one(100, 10, ticks=1),
    "sixteen-at-once": lambda: many_against_one(16, 1, ticks=8, rules=AT_ONCE),
    "hundred-at-once": lambda: many_against_one(100, 10, ticks=4, rules=AT_ONCE),
    "dry-run": dry_runs,
    "hashes": hashes,
}

if __name__ == "__main__":
    for part in sys.argv[1:] or PARTS:
        print(part, json.dumps(PARTS[part]()), flush=True)
