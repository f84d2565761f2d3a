import json
import signal
from pathlib import Path

import psutil
import pytest
from typer.testing import CliRunner

import longtown
from longtown.cli.app import app
from tests.support.endpoint import Endpoint
from tests.support.shell import shell, shell_json, start, wait_for_tick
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


@pytest.mark.slow
@pytest.mark.parametrize(("sent", "status"), [(signal.SIGINT, 130), (signal.SIGKILL, -9)])
def test_a_stopped_study_leaves_no_worker_behind_and_goes_on_to_the_same_hashes(
    db, tmp_path, sent, status
):
    hold, config = Hold("It is day 2"), tmp_path / "served.toml"
    with Endpoint(reply=hold) as endpoint:
        config.write_text(SERVED.format(url=endpoint.url))
        process = start("study", config, "--workers", 2, "--db", db)
        wait_for(lambda: len(hold.held) == 3)
        workers = psutil.Process(process.pid).children()
        process.send_signal(sent)

        assert "Traceback" not in process.communicate()[1]
        assert process.returncode == status
        assert len(workers) >= 2
        wait_for(lambda: all(map(has_ended, workers)))
        assert [run.status for run in longtown.list_runs(db=db)] == ["interrupted"] * 3
        hold.release()
        resumed = longtown.study(config, workers=1, db=db)
        whole = longtown.study(config, workers=1, db=tmp_path / "whole.db")
    assert hashes(resumed) == hashes(whole)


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


@pytest.mark.slow
def test_ctrl_c_keeps_the_replies_that_workers_had_in_flight(db, tmp_path):
    with Endpoint(delay=(1, 1)) as endpoint:
        (tmp_path / "slow.toml").write_text(
            f'seeds = 2\n[world]\nagents = 2\napi_base = "{endpoint.url}"\n'
            'models = { "openai/loop" = 2 }\n'
        )
        process = start("study", tmp_path / "slow.toml", "--workers", 2, "--db", db)
        wait_for(lambda: [run.status for run in longtown.list_runs(db=db)] == ["running"] * 2)
        wait_for_tick(process, db, 1)
        process.send_signal(signal.SIGINT)
        assert "Traceback" not in process.communicate()[1]

    assert sum(run.model_calls for run in longtown.list_runs(db=db)) == len(endpoint.requests)
