"""A hundred worlds in one process, with failing requests and a kill, against a serial run."""

import json
import threading
from pathlib import Path
from typing import Any

import longtown
from tests.support.endpoint import Endpoint
from tests.support.shell import start
from tests.support.studies import hashes
from tests.support.waiting import PATIENCE_SECONDS, wait_for
from tests.support.wire import improvise

STUDY = """
seeds = 100
days = {days}
[world]
agents = {agents}
tick_minutes = {tick_minutes}
api_base = {url}
models = {{ "openai/loop" = {agents} }}
retries.backoff_seconds = 0.001
"""


def drill(folder: Path, agents: int, ticks: int, tick_minutes: int) -> dict[str, Any]:
    """The hashes of both studies, and what the endpoint saw of the troubled one."""

    def config(endpoint, more=""):
        size = {"agents": agents, "days": ticks * tick_minutes / 1440, "tick_minutes": tick_minutes}
        (folder / "many.toml").write_text(STUDY.format(url=json.dumps(endpoint.url), **size) + more)
        return folder / "many.toml"

    with Endpoint() as sound:
        serial = longtown.study(config(sound, "concurrency = 1"), db=folder / "serial.db")

    killed, held = threading.Event(), set()

    def hold_the_second_half(asked):
        if len(failing.answered) >= len(sound.answered) // 2 and not killed.is_set():
            held.add(asked.headers["x-longtown-run"])
            killed.wait(PATIENCE_SECONDS)
        return improvise(asked)

    db = folder / "together.db"
    with Endpoint(reply=hold_the_second_half, fault_rate=0.3) as failing:
        with start("study", config(failing), "--workers", 1, "--db", db) as process:
            try:
                wait_for(lambda: held or process.poll() is not None)
            finally:
                process.kill()
                process.communicate()
                killed.set()
        cut_short = [run for run in longtown.list_runs(db=db) if run.status == "interrupted"]
        together = longtown.study(config(failing), workers=1, db=db)
    return {
        "serial": hashes(serial),
        "together": hashes(together),
        "interrupted": len(cut_short),
        "failed_share": len(failing.failed) / len(failing.requests),
    }
