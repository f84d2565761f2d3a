"""`kill -9` a run at random moments, and check that resuming loses no tick and no paid reply.

    python -m benchmarks.fault_drill_kills --kills 100 [--db postgresql://...]

The agents are played over HTTP, through litellm, by a loopback server that logs every request.
"""

import argparse
import json
import multiprocessing
import random
import tempfile
import time
import uuid
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import longtown
from longtown.agents.endpoints.litellm_setup import load_litellm
from tests.support.endpoint import Endpoint

WORLD: dict[str, Any] = {"model": "openai/loop", "agents": 4, "tick_minutes": 120, "days": 1.5}
# A kill comes up to this many requests and then seconds after a start or a resume.
MOST_REQUESTS, LONGEST_DELAY = 12, 0.1


@dataclass
class Tally:
    kills: int = 0
    kills_within_a_tick: int = 0  # With replies stored, and their tick not yet committed.
    runs: int = 0
    runs_on_the_uninterrupted_hash: int = 0
    replies_stored: int = 0
    stored_replies_asked_again: int = 0


def _play(db: str, name: str, url: str, ready: Any) -> None:
    exists = any(run.name == name for run in longtown.list_runs(db=db))
    ready.set()
    if exists:
        longtown.resume(name, db=db)
    else:
        longtown.run(name=name, db=db, api_base=url, **WORLD)


def _words_of(request: dict[str, Any]) -> str:
    return json.dumps([message.get("content") or "" for message in request["messages"]])


def _stored(db: str, name: str) -> tuple[set[str], bool]:
    """The requests whose replies are stored, and whether any is ahead of the last commit."""
    run = next((run for run in longtown.list_runs(db=db) if run.name == name), None)
    calls = [call for call in run.table("model_calls").to_dicts() if call["tick"]] if run else []
    ahead = any(run and call["tick"] > run.tick for call in calls)
    return {_words_of(json.loads(call["request"])) for call in calls}, ahead


def drill(db: str, kills: int, seed: int = 0) -> Tally:
    luck, tally = random.Random(seed), Tally()
    # Victims are forked from a process that has imported everything, so kills land in the run.
    load_litellm()  # It sets the variables that keep that import offline.
    processes = multiprocessing.get_context("forkserver")
    processes.set_forkserver_preload(
        [
            "litellm",
            "openai.resources",
            "alembic.command",
            "longtown.experiments.runs.lifecycle",
            "longtown.scenarios.town.scenario",
        ]
    )
    with Endpoint(delay=(0, 0.02), seed=seed) as endpoint:
        stem = f"drill-{uuid.uuid4().hex[:6]}"
        whole = longtown.run(name=stem, db=db, api_base=endpoint.url, **WORLD)
        while tally.kills < kills:
            tally.runs += 1
            name = f"{stem}-{tally.runs}"
            stored: set[str] = set()
            while True:
                endpoint.requests.clear()
                ready = processes.Event()
                victim = processes.Process(target=_play, args=(db, name, endpoint.url, ready))
                victim.start()
                ready.wait(120)
                # Counting requests keeps the kills spread over the run on a machine of any speed.
                requests = luck.randint(0, MOST_REQUESTS)
                while len(endpoint.requests) < requests and victim.is_alive():
                    time.sleep(0.001)
                victim.join(luck.uniform(0, LONGEST_DELAY) if tally.kills < kills else None)
                victim.kill()
                victim.join()
                asked = {_words_of(request.body) for request in list(endpoint.requests)}
                tally.stored_replies_asked_again += len(asked & stored)
                before, (stored, ahead) = stored, _stored(db, name)
                if not stored - before <= asked:
                    raise RuntimeError("stored requests do not match the server's log")
                if victim.exitcode == 0:
                    break
                if victim.exitcode != -9:
                    raise RuntimeError(f"the run failed by itself, with status {victim.exitcode}")
                tally.kills += 1
                tally.kills_within_a_tick += ahead
            ended = longtown.open_run(name, db=db)
            tally.runs_on_the_uninterrupted_hash += ended.state_hash == whole.state_hash
            tally.replies_stored += len(stored)
    return tally


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--db", help="default: a temporary SQLite file")
    flags = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        db = flags.db or str(Path(folder) / "drill.db")
        print(json.dumps(asdict(drill(db, flags.kills, flags.seed)), indent=2))


if __name__ == "__main__":
    main()
