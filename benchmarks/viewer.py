"""How quickly the viewer opens a run of a million actions and jumps about in it.

python -m benchmarks.viewer [--db FILE]

The run is built first, which takes minutes, unless the database already holds it.
"""

import argparse
import json
import random
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import psutil
from playwright.sync_api import sync_playwright

import longtown

RUN, AGENTS, ACTIONS = "million", 500, 1_000_000
JUMPS = 60
# Resolves two frames after the page holds a tick, so that painting is counted.
_DRAWN = """(tick) => new Promise((done) => {
  const look = () => document.querySelector("main")?.dataset.tick === String(tick)
    ? requestAnimationFrame(() => requestAnimationFrame(() => done(performance.now())))
    : setTimeout(look, 2);
  look();
})"""
_JUMP = f"""async (tick) => {{
  const [slider, start] = [document.querySelector("input[type=range]"), performance.now()];
  slider.value = tick;
  slider.dispatchEvent(new Event("input"));
  return (await ({_DRAWN})(tick)) - start;
}}"""


def build(db: str) -> Any:
    if RUN in {run.name for run in longtown.list_runs(db=db)}:
        run = longtown.open_run(RUN, db=db)
    else:
        run = longtown.run(name=RUN, agents=AGENTS, days=1, db=db)
    while run.actions < ACTIONS:
        run = longtown.resume(RUN, days=int(run.days) + 5, db=db)
    return run


@contextmanager
def served(db: str) -> Iterator[tuple[str, psutil.Process]]:
    command = [sys.executable, "-m", "longtown", "view", "--port", "0", "--db", db]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
        assert server.stdout
        try:
            yield server.stdout.readline().decode().split()[-1], psutil.Process(server.pid)
        finally:
            server.terminate()


def jump_about(page: Any, last_tick: int, server: psutil.Process) -> dict[str, float]:
    ticks = random.Random(0).sample(range(last_tick), JUMPS)
    before = sum(server.cpu_times()[:2])
    times = [page.evaluate(_JUMP, tick) for tick in ticks]
    return {
        "jump_median_ms": round(statistics.median(times)),
        "jump_slowest_ms": round(max(times)),
        "server_cpu_per_jump_ms": round((sum(server.cpu_times()[:2]) - before) * 1000 / JUMPS),
    }


def world_beside(page: Any, url: str, db: str) -> dict[str, float]:
    """The same world, written to the same database, unwatched and then watched."""
    figures = {}
    for name in ("unwatched", "watched"):
        command = [sys.executable, "-m", "longtown", "run", "--agents", "50", "--days", "15"]
        page.goto("about:blank")
        start, opened = time.perf_counter(), name == "unwatched"
        quiet = subprocess.DEVNULL
        with subprocess.Popen(
            [*command, "--name", name, "--db", db], stdout=quiet, stderr=quiet
        ) as world:
            while world.poll() is None:
                if not opened and page.request.get(f"{url}api/run?run={name}").ok:
                    page.goto(f"{url}#/town?run={name}")
                    opened = True
                time.sleep(0.05)
        figures[f"world_{name}_s"] = round(time.perf_counter() - start, 1)
        page.goto("about:blank")
        longtown.remove_run(name, db=db)
        if world.returncode:
            sys.exit(f"The {name} world failed.")
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--db", default="viewer-benchmark.db")
    parser.add_argument("--build-only", action="store_true")
    options = parser.parse_args()
    run = build(options.db)
    if options.build_only:
        return
    with served(options.db) as (url, server), sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1440, "height": 900})
        last_tick = page.request.get(f"{url}api/runs?text={RUN}").json()["rows"][0]["tick"]
        page.goto(f"{url}#/town?run={RUN}", wait_until="commit")
        figures = {"actions": run.actions, "agents": AGENTS, "ticks": last_tick}
        figures["first_view_ms"] = round(page.evaluate(_DRAWN, last_tick))
        page.wait_for_selector(".marks a")
        figures["marks_ms"] = round(page.evaluate("performance.now()"))
        figures |= jump_about(page, last_tick, server)
        figures |= world_beside(page, url, options.db)
    print(json.dumps(figures, indent=2))


if __name__ == "__main__":
    main()
