import json
import signal
from pathlib import Path

import psutil
import pytest
from typer.testing import CliRunner

import longtown
from longtown.cli.app import app
from tests.support.endpoint import Endpoint
from tests.support.shell import shell, shell_json, start
from tests.support.studies import hashes, small_study
from tests.support.waiting import Hold, wait_for

EXAMPLES = Path(__file__).parents[2] / "examples/studies"
COSTLY = """
seeds = 2
days = 1
[world]
agents = 2
tick_minutes = 240
models = { mock = 2 }
endpoints.mock.price = { input = 1, output = 5 }
"""
SERVED = """
seeds = 3
days = 2
[world]
agents = 1
tick_minutes = 360
api_base = "{url}"
models = {{ "openai/loop" = 1 }}
"""
STUCK = """
import os, time
from pathlib import Path
from longtown.extend import Decision, policy

@policy
def stuck(seen):
    while seen.key.tick > 3 and not Path(__file__).with_name("go").exists():
        Path(__file__).with_name(f"{os.getpid()}.waits").touch()
        time.sleep(0.02)
    return Decision([], "idle")
"""


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_a_study_without_prices_says_that_its_cost_is_unknown(db, tmp_path):
    config = tmp_path / "served.toml"
    with Endpoint() as endpoint:
        config.write_text(SERVED.format(url=endpoint.url).replace("days = 2", "days = 0.25"))
        done = CliRunner().invoke(app, ["study", str(config), "--workers", "1", "--db", db])
    assert "3 complete seeds, cost unknown" in done.stdout


@pytest.mark.slow
def test_a_study_out_of_budget_prints_its_summary_and_exits_3(db, tmp_path):
    (tmp_path / "costly.toml").write_text(COSTLY)
    done = shell("study", tmp_path / "costly.toml", "--budget", 0.001, "--db", db, "--json")
    assert done.returncode == 3
    assert json.loads(done.stdout)["counts"] == {
        "finished": 0,
        "failed": 0,
        "paused": 1,
        "waiting": 1,
    }
    assert "higher --budget" in done.stderr


def stop(process, sent):
    """Returns its workers."""
    workers = psutil.Process(process.pid).children()
    process.send_signal(sent)
    assert len(workers) >= 2
    return workers


@pytest.mark.slow
def test_workers_share_a_limit_and_after_ctrl_c_keep_their_replies_and_go_on(db, tmp_path):
    hold, config = Hold("It is day 2"), tmp_path / "served.toml"
    with Endpoint(reply=hold) as endpoint:
        text = SERVED.format(url=endpoint.url).replace("seeds = 3", "seeds = 2")
        text = text.replace("= 1", "= 2") + "concurrency = 3\nturn.conversation_steps = 0"
        config.write_text(text)
        longtown.study(config, days=1, workers=1, db=db)
        process = start("study", config, "--workers", 2, "--db", db)
        wait_for(lambda: [run.status for run in longtown.list_runs(db=db)] == ["running"] * 2)
        wait_for(lambda: len(hold.held) >= 3)
        workers = stop(process, signal.SIGINT)
        endpoint.delay = (1, 1)
        hold.release()

        assert "Traceback" not in process.communicate()[1]
        wait_for(lambda: all(map(has_ended, workers)))
        runs = longtown.list_runs(db=db)
        assert (process.returncode, endpoint.most_at_once) == (130, 3)
        assert [run.status for run in runs] == ["interrupted"] * 2
        assert sum(run.model_calls for run in runs) == len(endpoint.requests)
        endpoint.delay = (0, 0)
        resumed = longtown.study(config, workers=1, db=db)
        whole = longtown.study(config, workers=1, db=tmp_path / "whole.db")
    assert hashes(resumed) == hashes(whole)


@pytest.mark.slow
def test_a_killed_study_leaves_no_worker_behind_and_goes_on_to_the_same_hashes(db, tmp_path):
    config, plugin = tmp_path / "stuck.toml", tmp_path / "stuck.py"
    plugin.write_text(STUCK)
    own = 'plugins = ["stuck.py"]\nmodels = { "scripted/stuck" = 2 }'
    config.write_text(COSTLY.replace("models = { mock = 2 }", own))
    process = start("study", config, "--workers", 2, "--db", db)
    wait_for(lambda: len(list(tmp_path.glob("*.waits"))) == 2 or process.poll())
    workers = stop(process, signal.SIGKILL)
    assert "Traceback" not in process.communicate()[1]
    wait_for(lambda: all(map(has_ended, workers)))
    assert [run.status for run in longtown.list_runs(db=db)] == ["interrupted"] * 2
    (tmp_path / "go").touch()
    resumed = longtown.study(config, workers=1, db=db)
    assert hashes(resumed) == hashes(longtown.study(config, workers=1, db=tmp_path / "whole.db"))


@pytest.mark.slow
def test_the_published_design_with_real_models_passes_a_dry_run_without_keys():
    found = shell_json(
        "study", EXAMPLES / "published-models.toml", "--dry-run", "--days", 0.1, "--workers", 1
    )
    assert found["runs"] == 50
    assert all(condition["cost_usd"] > 0 for condition in found["conditions"])


@pytest.mark.slow
def test_ls_shows_a_study_and_rm_deletes_it_only_when_told_that_it_is_one(db):
    longtown.study(small_study(seeds=7, days=0.25), workers=1, db=db)
    longtown.fork("small-civic-s1", tick=0, name="mine", db=db)

    listed = shell("ls", "--db", db).stdout
    assert "14 runs under small-" in listed and "--studies` lists: small" in listed
    assert shell_json("ls", "--studies", "--db", db) == [
        longtown.open_study("small", db=db).summary()
    ]
    assert "add --study" in shell("rm", "small", "--db", db).stderr
    assert len(shell_json("rm", "--study", "small", "--db", db)["removed"]) == 14
    assert [run.name for run in longtown.list_runs(db=db)] == ["mine"]
    assert longtown.list_studies(db=db) == []
