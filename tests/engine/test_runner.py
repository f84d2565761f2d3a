import threading

import longtown
from longtown.store.database import Database
from longtown.store.runs import get_run
from tests.support.endpoint import Endpoint
from tests.support.wire import Fault, improvise


def test_a_running_run_tells_other_processes_what_it_waits_for(tmp_path):
    db, seen, mended = tmp_path / "runs.db", [], threading.Event()

    def down_until_seen(asked):
        if asked.is_probe or mended.is_set():
            return improvise(asked)
        if endpoint.failed:
            with Database(db) as database:
                seen.append(get_run(database, "t"))
            mended.set()
        return Fault(503, "The backend is down.")

    with Endpoint(reply=down_until_seen) as endpoint:
        world = {"agents": 1, "days": 0.02, "retries": {"backoff_seconds": 0.001}}
        run = longtown.run(world, name="t", model="openai/loop", api_base=endpoint.url, db=db)
    assert seen[0].status == "running"
    assert seen[0].reason.startswith("Waiting for openai/loop: 503 The backend is down")
    assert (run.status, run.reason) == ("finished", None)
