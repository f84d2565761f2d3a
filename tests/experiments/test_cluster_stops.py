"""A command that is stopped while its runs wait for replies on a real Dask cluster."""

import json
import os
import signal

import pytest
from distributed import Client

import longtown
from tests.support.cluster import dask_cluster
from tests.support.endpoint import Endpoint
from tests.support.shell import shell_json, start
from tests.support.waiting import PATIENCE_SECONDS, Hold, wait_for
from tests.support.wire import improvise

pytestmark = pytest.mark.slow

STUDY = """
name = "held"
seeds = 2
days = 0.5
[world]
agents = 2
concurrency = 4
tick_minutes = 360
turn = {{ conversation_steps = 0 }}
api_base = {url}
models = {{ "openai/loop" = 2 }}
"""


def tasks_on(address):
    def states(dask_worker):
        return [task.state for task in dask_worker.state.tasks.values()]

    with Client(address, set_as_default=False) as client:
        return [state for found in client.run(states).values() for state in found]


def study(endpoint, folder):
    (folder / "study.toml").write_text(STUDY.format(url=json.dumps(endpoint.url)))
    return ["study", folder / "study.toml"]


def sweep(endpoint, folder):
    sizes = ["--agents", 2, "--trials", 2, "--rounds", 2, "--concurrency", 4]
    return ["flags", "--model", "openai/loop", "--api-base", endpoint.url, *sizes, "--no-report"]


def test_stopped_commands_on_a_worker_whose_one_thread_plays_two_worlds(tmp_path):
    """One test, since each new worker takes seconds to load litellm."""
    with dask_cluster(tmp_path, workers=1) as (address, _):
        stop_and_go_on(study, signal.SIGINT, 130, address, tmp_path)
        stop_and_go_on(sweep, signal.SIGKILL, -signal.SIGKILL, address, tmp_path)
        kill_the_scheduler(address, tmp_path)


def stop_and_go_on(command, sent, status, address, tmp_path):
    """Its runs ask no more, keep what they paid for, and go on later."""
    db, hold = tmp_path / f"{command.__name__}.db", Hold("")
    with Endpoint(reply=lambda asked: (improvise if asked.is_probe else hold)(asked)) as endpoint:
        words = [*command(endpoint, tmp_path), "--scheduler", address, "--db", db]
        with start(*words) as launcher:
            try:
                # Two runs of two agents each.
                wait_for(lambda: len(hold.held) == 4)
                launcher.send_signal(sent)
                wait_for(lambda: tasks_on(address) == ["cancelled"] * 2)
                asked = len(endpoint.requests)
                hold.release()
                _, errors = launcher.communicate(timeout=PATIENCE_SECONDS)
            finally:
                launcher.kill()
        assert launcher.returncode == status and "Traceback" not in errors
        if sent == signal.SIGKILL:
            wait_for(lambda: not tasks_on(address))

        runs = longtown.list_runs(db=db)
        assert [run.status for run in runs if run.status != "new"] == ["paused"] * 2
        assert sum(run.model_calls for run in runs) == len(endpoint.requests) == asked

        shell_json(*words)
        runs = longtown.list_runs(db=db)
        assert [run.status for run in runs if run.status != "new"] == ["finished"] * 2
        assert sum(run.model_calls for run in runs) == len(endpoint.requests) > asked
        assert all(longtown.replay(run).matches for run in runs if run.tick)


def kill_the_scheduler(address, tmp_path):
    """The command pauses without a traceback."""
    db = tmp_path / "orphaned.db"
    with Client(address, set_as_default=False) as client:
        scheduler = client.run_on_scheduler(os.getpid)
    hold = Hold("")
    with (
        Endpoint(reply=hold) as endpoint,
        start(*study(endpoint, tmp_path), "--scheduler", address, "--db", db) as launcher,
    ):
        try:
            wait_for(lambda: hold.held)
            os.kill(scheduler, signal.SIGKILL)
            _, errors = launcher.communicate(timeout=PATIENCE_SECONDS)
        finally:
            launcher.kill()
            hold.release()
    assert launcher.returncode == 3
    assert "scheduler went away" in errors and "Traceback" not in errors
