import json
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest

import longtown
from tests.support.studies import hashes, small_study


@pytest.fixture
def cluster(tmp_path):
    """A scheduler's address, and its two worker processes."""
    with ExitStack() as stack:

        def start(*words):
            process = subprocess.Popen(
                [sys.executable, "-m", "dask", *words, "--host", "127.0.0.1", "--no-dashboard"],
                cwd=tmp_path,
            )
            stack.callback(process.wait)
            stack.callback(process.kill)
            return process

        file = tmp_path / "scheduler.json"
        start(
            "scheduler",
            "--port",
            "0",
            "--dashboard-address",
            "127.0.0.1:0",
            "--scheduler-file",
            file,
        )
        wait_for(lambda: file.exists() and file.read_text().endswith("}"))
        address = json.loads(file.read_text())["address"]
        yield address, [start("worker", address, "--nthreads", "1", "--no-nanny") for _ in range(2)]


def wait_for(condition):
    deadline = time.monotonic() + 180
    while not (found := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return found


@pytest.mark.postgres
def test_a_cluster_that_loses_a_worker_midway_reaches_the_hashes_of_a_serial_run(
    cluster, postgres, db
):
    address, workers = cluster
    data = small_study({"tick_minutes": 30}, seeds=2, days=3)

    def both_workers_are_inside_a_run():
        running = [run for run in longtown.list_runs(db=postgres) if run.status == "running"]
        return len(running) == 2 and all(0 < run.days < 2 for run in running) and running

    assert longtown.list_runs(db=postgres) == []
    with ThreadPoolExecutor(1) as thread:
        launched = thread.submit(longtown.study, data, scheduler=address, db=postgres)
        caught = wait_for(both_workers_are_inside_a_run)
        workers[0].kill()
        wait_for(
            lambda: "interrupted" in {longtown.open_run(r.name, db=postgres).status for r in caught}
        )
        study = launched.result()

    assert study.status == "finished"
    assert hashes(study) == hashes(longtown.study(data, workers=1, db=db))
