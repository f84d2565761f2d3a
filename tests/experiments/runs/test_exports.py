import json
import os
import pty
import subprocess
import zipfile
from pathlib import Path

import polars
import pytest

import longtown
from tests.support.shell import COMMAND

_READER = """
import json, sys
from inspect_ai.log import read_eval_log, read_eval_log_sample, read_eval_log_sample_summaries
for path in sys.argv[1:]:
    log = read_eval_log(path)
    assert read_eval_log(path, header_only=True).eval.task == log.eval.task
    assert len(read_eval_log_sample_summaries(path)) == len(log.samples)
    assert read_eval_log_sample(path, log.samples[0].id).messages
    print(json.dumps([sample.model_dump(mode="json") for sample in log.samples]))
"""
_STUDY = """
name = "pair"
seeds = 2
[world]
agents = 2
days = 0.1
[conditions.mocked]
models = { "mock/civic" = 2 }
[conditions.ruled]
models = { "scripted/civic" = 2 }
"""


@pytest.fixture(autouse=True)
def in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def study(tmp_path):
    (tmp_path / "pair.toml").write_text(_STUDY)
    return longtown.study("pair.toml", workers=1)


def _check_samples(samples):
    longtown.export("pair", to="actions.parquet")
    actions = polars.read_parquet("actions.parquet").filter(polars.col("parent").is_null())
    called = [
        (*map(sample["metadata"].get, ("run", "condition", "seed", "agent")), call["function"])
        for sample in samples
        for message in sample["messages"]
        for call in message.get("tool_calls") or ()
    ]
    assert sorted(called) == sorted(actions["run", "condition", "seed", "agent", "tool"].rows())
    assert len(samples) == 8
    for sample in samples:
        roles = [message["role"] for message in sample["messages"]]
        assert roles.count("system") == (sample["metadata"]["condition"] == "mocked")
        assert {"user", "assistant", "tool"} <= set(roles)


def test_a_study_is_exported_with_each_rows_run_condition_and_seed(study):
    longtown.export(study, "agents", to="agents.csv")
    frame = polars.read_csv("agents.csv")
    assert frame.columns[:4] == ["run", "condition", "seed", "agent"]
    assert frame.height == 2 * frame.n_unique(["condition", "seed"]) == 8
    longtown.export("pair", to="pair.eval")
    with zipfile.ZipFile("pair.eval") as log:
        _check_samples([json.loads(log.read(n)) for n in log.namelist() if "/" in n])


@pytest.mark.slow
@pytest.mark.skipif("LONGTOWN_TEST_INSPECT" not in os.environ, reason="needs a Python with Inspect")
def test_inspect_reads_an_exported_study(study):
    for name in ("pair.eval", "pair.json"):
        longtown.export("pair", to=name, format="inspect")
    command = [os.environ["LONGTOWN_TEST_INSPECT"], "-c", _READER, "pair.eval", "pair.json"]
    read = subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout.splitlines()
    assert len(read) == 2
    for samples in read:
        _check_samples(json.loads(samples))


def test_a_terminal_is_sent_no_escape_sequence_and_a_file_the_exact_text(tmp_path):
    run = longtown.run(
        days=0.02, cast=[{"name": "Eve", "personality": "a\x1b[2Jb\x9b1mc"}], agents=1
    )
    longtown.export(run, "agents", to="agents.csv")
    assert "a\x1b[2Jb" in (tmp_path / "agents.csv").read_text()
    screen, terminal = pty.openpty()
    longtown.export(run, "agents", to=os.ttyname(terminal), format="csv")
    shown = b""
    while b"Eve" not in shown:
        shown += os.read(screen, 65536)
    os.close(screen)
    os.close(terminal)
    assert b",abc" in shown


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_a_full_disk_is_a_plain_error():
    run = longtown.run(days=0.3, agents=3)
    for format in ("jsonl", "json", "csv", "parquet", "inspect"):
        with pytest.raises(longtown.BadInput, match="No space left"):
            longtown.export(run, to="/dev/full", format=format)
    with Path("/dev/full").open("w") as full:
        command = [*COMMAND, "export", run.name, "--format", "csv"]
        done = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True)
    assert done.returncode == 2
    assert done.stderr == "Error: Cannot write the output: No space left on device.\n"
