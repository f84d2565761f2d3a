import asyncio
import itertools
import os
import signal
import subprocess
import sys
import time
from contextlib import closing, suppress

import psutil
import pytest

from longtown.errors import BadInput, Paused
from longtown.experiments.pools import Cores
from longtown.experiments.workers import run_jobs
from tests.support.waiting import wait_for


@pytest.mark.parametrize("workers", [1, 2])
def test_jobs_are_drawn_only_as_workers_come_free(workers):
    numbers = itertools.count()
    for job, square in run_jobs(lambda n: n * n, numbers, workers=workers):
        assert square == job * job
        break
    assert next(numbers) == workers


def test_a_job_whose_worker_is_killed_runs_again_and_disturbs_no_other(tmp_path):
    def note(job):
        with (tmp_path / job).open("a") as marks:
            marks.write("x")
        if job == "doomed" or (job == "unlucky" and (tmp_path / job).read_text() == "x"):
            os.kill(os.getpid(), signal.SIGKILL)
        return (tmp_path / job).read_text()

    jobs = ["unlucky", "fine", "doomed"]
    results = dict(run_jobs(note, jobs, workers=2, on_lost=lambda job, error: "lost"))
    assert results == {"unlucky": "xx", "fine": "x", "doomed": "lost"}


def test_an_error_in_a_job_reaches_the_caller():
    def refuse(job):
        raise BadInput(f"no {job}")

    with pytest.raises(BadInput, match="no tea"):
        list(run_jobs(refuse, ["tea"], workers=2))


def test_a_pause_starts_no_more_jobs_and_lets_the_running_ones_end(tmp_path, monkeypatch):
    def work(job):
        if job == "broke":
            raise Paused("The budget is spent.")
        while not (tmp_path / "pause seen").exists():
            time.sleep(0.01)

    def collect(pool, future, collect=Cores.collect):
        (tmp_path / "pause seen").touch()
        return collect(pool, future)

    monkeypatch.setattr(Cores, "collect", collect)
    ended = []
    with pytest.raises(Paused):
        for job, _ in run_jobs(work, ["slow", "broke", "never"], workers=2):
            ended.append(job)
    assert ended == ["slow"]


def test_a_script_needs_no_main_guard(tmp_path):
    script = tmp_path / "script.py"
    script.write_text(
        "from longtown.experiments.workers import run_jobs\n"
        "def double(n): return 2 * n\n"
        "print(sorted(run_jobs(double, [1, 2, 3], workers=2)))\n"
        "next(left_open := run_jobs(double, [1], workers=2))\n"
    )
    done = subprocess.run([sys.executable, script], capture_output=True, text=True, check=True)
    assert (done.stdout, done.stderr) == ("[(1, 2), (2, 4), (3, 6)]\n", "")


def test_jobs_that_share_a_worker_are_not_lost_for_anothers_crash(tmp_path):
    async def work(job):
        """The first and the third share a worker, for as long as they may."""
        mine = tmp_path / job
        with mine.open("a") as marks:
            marks.write(f"{os.getpid()} ")
        while len(list(tmp_path.iterdir())) < 3:
            await asyncio.sleep(0.01)
        if job == "doomed":
            os.kill(os.getpid(), signal.SIGKILL)
        doomed = (tmp_path / "doomed").read_text
        while str(os.getpid()) in doomed().split() or len(doomed().split()) < 2:
            await asyncio.sleep(0.01)
        return "done"

    jobs = ["doomed", "far", "near"]
    results = run_jobs(work, jobs, workers=2, at_once=3, on_lost=lambda job, error: "lost")
    assert dict(results) == {"doomed": "lost", "far": "done", "near": "done"}


@pytest.mark.parametrize("workers", [1, 2])
def test_leaving_the_loop_lets_a_job_clean_up(workers, tmp_path):
    async def work(job):
        if job == "quick":
            return wait_for((tmp_path / "begun").exists)
        try:
            (tmp_path / "begun").touch()
            await asyncio.Event().wait()
        finally:
            await asyncio.sleep(0.01)
            (tmp_path / "stored").touch()

    with closing(run_jobs(work, ["endless", "quick"], workers=workers, at_once=2)) as results:
        next(results)
    assert (tmp_path / "stored").exists()


def test_a_worker_ends_with_its_parent_even_where_getppid_does_not_tell(tmp_path):
    """As on Windows. A forked child keeps the parent's end of the pipe open, too."""
    code = (
        "import os, sys, time\n"
        "from longtown.experiments.workers import run_jobs\n"
        "def work(job):\n"
        "    os.getppid = lambda parent=os.getppid(): parent\n"
        "    return os.getpid()\n"
        "for _, worker in run_jobs(work, [1], workers=2):\n"
        "    if os.fork():\n"
        "        print(worker, flush=True)\n"
        "    sys.stdin.read()\n"
        "    os._exit(0)\n"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([sys.executable, "-c", code], **pipes) as parent:
        worker = psutil.Process(int(parent.stdout.readline()))
        parent.kill()
        with suppress(psutil.NoSuchProcess):
            wait_for(lambda: worker.status() == psutil.STATUS_ZOMBIE)


@pytest.mark.slow
def test_ctrl_c_does_not_reach_a_worker_that_is_still_starting(tmp_path):
    (tmp_path / "arrival.py").write_text("open('arrived', 'w').close()")
    code = (
        "import os, signal, time\n"
        "from longtown.experiments.pools import starting_early\n"
        "signal.signal(signal.SIGINT, lambda *_: None)\n"
        "with starting_early(2, 'arrival'):\n"
        "    for _ in range(18_000):\n"
        "        os.killpg(0, signal.SIGINT)\n"
        "        time.sleep(0 if os.path.exists('arrived') else 0.01)\n"
    )
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, start_new_session=True, check=True)
    assert (tmp_path / "arrived").exists()
