"""What the path from an observation to a stored reply costs in CPU, calls, bytes and wall time.

python -m benchmarks.model_path [mock | wall | litellm | growth | estimate]...
"""

import asyncio
import bisect
import contextlib
import itertools
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Awaitable, Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import orjson

from longtown.agents.chat import ChatRequest, Form
from longtown.agents.endpoints.completions import LitellmProvider
from longtown.agents.endpoints.litellm_setup import close_connections, load_litellm
from longtown.agents.endpoints.sender import Traffic
from longtown.agents.settings import AgentSettings
from longtown.engine.recorder import InputRecorder
from longtown.experiments.estimate import estimate
from longtown.experiments.progress import Progress, reporting_to
from longtown.experiments.runs.handle import Run
from longtown.experiments.runs.lifecycle import run
from longtown.store.database import Database
from longtown.store.reads import read_rows
from longtown.store.runs import StoredRun, get_run
from longtown.store.transcripts import read_model_calls

Figures = dict[str, float]
Row = dict[str, Any]


class Stopwatch(Progress):
    """From the first tick until `stop`, which leaves out imports and the probe."""

    file_bytes = 0

    def started(self, run: StoredRun, ticks: int) -> None:
        self._from = time.perf_counter(), time.process_time()

    def stop(self) -> None:
        self.wall = time.perf_counter() - self._from[0]
        self.cpu = time.process_time() - self._from[1]


def mock_run(days: float = 5, seed: int = 0) -> Figures:
    """Ten mocks, stored in SQLite."""
    done, watch, calls = _stored_run(model="mock", days=days, seed=seed)
    return {
        "cpu_us_per_action": 1e6 * watch.cpu / done.actions,
        "cpu_us_per_call": 1e6 * watch.cpu / len(calls),
        "calls_per_action": len(calls) / done.actions,
        "bytes_per_call": watch.file_bytes / len(calls),
        "repeated_prefix_share": repeated_prefix_share(call["request"] for call in calls),
    }


def repeated_prefix_share(requests: Iterable[Row]) -> float:
    """The share of bytes, tool schemas first, with which some earlier request also began."""
    earlier: list[bytes] = []
    repeated = total = 0
    for request in requests:
        sent = orjson.dumps([request["tools"], request["messages"]])
        place = bisect.bisect(earlier, sent)
        nearest = earlier[max(place - 1, 0) : place + 1]
        repeated += max((_shared_start(sent, each) for each in nearest), default=0)
        total += len(sent)
        earlier.insert(place, sent)
    return repeated / total


def _shared_start(a: bytes, b: bytes) -> int:
    return bisect.bisect(range(1, len(a) + 1), False, key=lambda end: a[:end] != b[:end])


def wall_time(agents: int, ticks: int = 6) -> Figures:
    """A stored run, then a bare litellm loop that makes its calls in the same steps.

    Each starts with litellm loaded and no connection open. There are no conversations, so that
    the calls of one step all go at once.
    """
    with _server(delay=1) as url:
        world = {"agents": agents, "days": ticks / 48, "api_base": url, "concurrency": agents}
        _, watch, calls = _stored_run(model="openai/loop", turn={"conversation_steps": 0}, **world)
        by_step = itertools.groupby(calls, lambda c: (c["tick"], c["purpose"], c["step"]))
        steps = [[call["request"] for call in step] for _, step in by_step]

        async def bare() -> float:
            started = time.perf_counter()
            for step in steps:
                await asyncio.gather(*(_bare_call("openai/loop", url, each) for each in step))
            await close_connections()
            return time.perf_counter() - started

        bare_wall = asyncio.run(bare())
    return {"seconds": watch.wall, "bare_seconds": bare_wall, "ratio": watch.wall / bare_wall}


def litellm_cpu(model: str = "openai/loop", rounds: int = 5, calls: int = 30) -> Figures:
    """Milliseconds of CPU for one of the town's requests: litellm as it comes, and as we use it."""
    request = _stored_run(model="mock", days=0.1)[2][0]["request"]
    ours = ChatRequest(request["messages"], Form(request["tools"]), 1024, None)

    async def each_costs(call: Callable[[], Awaitable[object]]) -> float:
        started = time.process_time()
        for _ in range(calls):
            await call()
        await asyncio.sleep(0.05)  # litellm logs in the background.
        return 1000 * (time.process_time() - started) / calls

    async def measure(url: str) -> Figures:
        settings = AgentSettings(api_base=url).of_model(model)
        provider = LitellmProvider(settings, Traffic(InputRecorder()))
        stock, tuned = [], []
        for _ in range(rounds):
            tuned.append(await each_costs(lambda: provider.complete(ours)))
            stock.append(await each_costs(lambda: _bare_call(model, url, request)))
        await close_connections()
        return {"stock_ms": statistics.median(stock), "longtown_ms": statistics.median(tuned)}

    with _server(delay=0) as url:
        return asyncio.run(measure(url))


def prompt_growth(model: str = "mock/civic") -> Figures:
    """Mean prompt tokens, tool schemas included, on days 10 and 60."""
    with tempfile.TemporaryDirectory() as folder:
        done = run(model=model, days=60, db=Path(folder, "bench.db"))
        with Database(Path(folder, "bench.db")) as db:
            stored = get_run(db, done.name)
            early, late = (
                statistics.mean(
                    row["prompt_tokens"]
                    for row in read_rows(db, stored, "model_calls", ticks=(48 * day - 47, 48 * day))
                )
                for day in (10, 60)
            )
    return {"day_10": early, "day_60": late, "ratio": late / early, "alive": done.alive or 0}


def estimate_errors(seeds: Iterable[int] = range(201, 211)) -> Figures:
    """The default world's estimated tokens, over those of a mock run of each other seed."""
    found = estimate(model="mock")
    estimated = found.prompt_tokens + found.completion_tokens
    figures = {"estimated_tokens": float(estimated)}
    for seed in seeds:
        with tempfile.TemporaryDirectory() as folder:
            done = run(model="mock", seed=seed, db=Path(folder, "bench.db"))
            with Database(Path(folder, "bench.db")) as db:
                calls = read_rows(db, get_run(db, done.name), "model_calls")
                used = sum(call["prompt_tokens"] + call["completion_tokens"] for call in calls)
        figures[f"seed {seed} ({done.alive} alive)"] = estimated / used
    return figures


def _stored_run(**settings: Any) -> tuple[Run, Stopwatch, list[Row]]:
    watch = Stopwatch()
    with tempfile.TemporaryDirectory() as folder, reporting_to(watch):
        done = run(db=Path(folder, "bench.db"), **settings)
        watch.stop()
        watch.file_bytes = Path(folder, "bench.db").stat().st_size
        with Database(Path(folder, "bench.db")) as db:
            calls = read_model_calls(db, get_run(db, done.name))
            return done, watch, [call for call in calls if call["purpose"] != "probe"]


async def _bare_call(model: str, url: str, request: Row) -> object:
    return await load_litellm().acompletion(
        model=model,
        api_base=url.removesuffix("/v1") if model.startswith("anthropic/") else url,
        api_key="no-key",
        messages=request["messages"],
        tools=request["tools"] or None,
        **request["params"],
    )


@contextlib.contextmanager
def _server(delay: float) -> Iterator[str]:
    """In its own process, so that its CPU is not counted as ours."""
    command = [sys.executable, "-m", "tests.support.endpoint", "--delay", str(delay)]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as server:
        assert server.stdout is not None
        yield server.stdout.readline().strip()


PARTS: dict[str, Callable[[], dict[str, Figures]]] = {
    "mock": lambda: {"10 mock agents": mock_run()},
    "wall": lambda: {f"{agents} agents": wall_time(agents) for agents in (10, 50)},
    "litellm": lambda: {model: litellm_cpu(model) for model in ("openai/loop", "anthropic/loop")},
    "growth": lambda: {"prompt tokens": prompt_growth()},
    "estimate": lambda: {"estimate over run": estimate_errors()},
}

if __name__ == "__main__":
    for part in sys.argv[1:] or PARTS:
        for label, figures in PARTS[part]().items():
            print(f"{label}:", ", ".join(f"{name} {value:,.3f}" for name, value in figures.items()))
