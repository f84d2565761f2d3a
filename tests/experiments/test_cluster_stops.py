"""A command that is stopped while its runs wait for replies on a real Dask cluster."""

import json
import os
import signal

import pytest
from distributed import Client

import longtown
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
    sizes = ["--agents", 2, "--trials", 2, "--rounds", 2]
    return ["flags", "--model", "openai/loop", "--api-base", endpoint.url, *sizes, "--no-report"]


@pytest.mark.parametrize(
    ("command", "sent", "status"),
    [(study, signal.SIGINT, 130), (sweep, signal.SIGKILL, -signal.SIGKILL)],
)
def test_its_runs_ask_no_more_keep_what_they_paid_for_and_go_on_later(
    command, sent, status, cluster, db, tmp_path
):
    address, hold = cluster[0], Hold("")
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


def test_a_scheduler_that_dies_pauses_the_command_without_a_traceback(cluster, db, tmp_path):
    address = cluster[0]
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
