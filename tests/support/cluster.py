"""A real Dask scheduler and its workers, on loopback."""

import json
import subprocess
import sys
from contextlib import ExitStack, contextmanager

from tests.support.waiting import wait_for


@contextmanager
def dask_cluster(folder, workers=2):
    """A scheduler's address, and its worker processes."""
    with ExitStack() as stack:

        def start(*words):
            process = subprocess.Popen(
                [sys.executable, "-m", "dask", *words, "--host", "127.0.0.1", "--no-dashboard"],
                cwd=folder,
            )
            stack.callback(process.wait)
            stack.callback(process.kill)
            return process

        file = folder / "scheduler.json"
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
        words = ("worker", address, "--nthreads", "1", "--no-nanny")
        yield address, [start(*words) for _ in range(workers)]
