"""The `longtown` command, in a process of its own."""

import json
import os
import subprocess
import sys

import longtown
from tests.support.waiting import wait_for

COMMAND = (sys.executable, "-m", "longtown")


def shell(*words, env=None):
    command = [*COMMAND, *map(str, words)]
    return subprocess.run(command, capture_output=True, text=True, env=os.environ | (env or {}))


def shell_json(*words, env=None):
    done = shell(*words, "--json", env=env)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def start(*words):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen([*COMMAND, *map(str, words)], **pipes)


def wait_for_tick(process, db, tick):
    """Until the database's only run has committed that tick."""

    def committed():
        found = any(run.tick >= tick for run in longtown.list_runs(db=db))
        assert found or process.poll() is None, process.communicate()
        return found

    wait_for(committed)
