import json
import re
import subprocess
import sys

import pytest
from typer.main import get_command

import longtown
from longtown.cli.app import app
from longtown.cli.output import print_json
from tests.support.shell import shell, shell_json

SUMMARY = {"name", "status", "days", "agents", "alive", "actions", "model_calls", "cost_usd"}
SUMMARY |= {"state_hash", "outcome"}


@pytest.mark.slow
def test_the_run_commands_print_one_json_summary(db):
    env = {"LONGTOWN_DB": db}
    flags = ("--model", "mock/civic=2", "--set", "rules.money.wage=2", "--days", 0.25)
    documents = [
        shell_json("run", "--name", "a", *flags, env=env),
        shell_json("resume", "a", "--days", 0.5, env=env),
        shell_json("replay", "a", env=env),
        shell_json("fork", "a", "--tick", 3, env=env),
        shell_json("show", "a", env=env),
        *shell_json("ls", env=env),
    ]
    assert all(document.keys() >= SUMMARY for document in documents)
    assert len({document["state_hash"] for document in documents[1:]}) == 1
    assert documents[4]["config"]["rules"]["money"]["wage"] == 2


def test_a_forks_flags_become_its_shocks(db):
    longtown.run(db=db, name="a", agents=3, days=0.1)
    changes = ["--model", "Ada,Bram=scripted/passive", "--rule", "crime.theft_limit=3"]
    changes += ["--remember", "Cleo=The tide is wrong.", "--decide", 'Ada=say {"text": "No."}']
    changes += ["--shock", 'kind="news", text="The ferry is late."']
    shell_json("fork", "a", "--day", 0, "--name", "b", *changes, "--db", db)
    fork = longtown.open_run("b", db=db)
    kinds = [shock["kind"] for shock in fork.config["shocks"]]
    assert kinds == ["model", "rule", "memory", "decision", "news"]
    assert '{"text":"No."}' in fork.table("actions")["args"]


@pytest.mark.slow
def test_a_spent_budget_exits_3_with_the_summary_and_the_way_on(db):
    price = "endpoints.mock.price={input=1, output=1}"
    done = shell("run", "--model", "mock", "--set", price, "--budget", 0.01, "--db", db, "--json")
    assert (done.returncode, json.loads(done.stdout)["status"]) == (3, "paused")
    assert f"longtown resume town-1 --db {db} --budget" in done.stderr
    assert "longtown resume town-1 --budget USD" in shell("show", "town-1", "--db", db).stdout


@pytest.mark.parametrize(
    ("words", "says"),
    [
        (("run", "nowhere.toml"), "nowhere.toml"),
        (("run", "--set", "days"), "no '='"),
        (("fork", "a", "--tick", "1", "--set", "run=b"), "not a setting"),
        (("run", "--set", "#days=1"), "not a setting's key"),
        (("fork", "a", "--tick", "1", "--shock", "kind='model'", "--api-base", "x"), "--model"),
        (("fork", "a", "--tick", "1", "--set", "shocks=[]"), "--shock"),
        (("export", "a", "-o", "actions.xlsx"), "Cannot write .xlsx"),
        (("show", "b"), "no run 'b'"),
        (("export", "a", "--table", "action"), "Did you mean 'actions'"),
        (("export", "a", "-o", "no/such/folder.csv"), "Cannot write"),
        (("fork", "a", "--tick", "1", "--decide", "Ada=say {oops"), "not JSON"),
    ],
)
def test_bad_input_exits_2_with_no_traceback(db, words, says):
    longtown.run(db=db, name="a", agents=1, days=0.05)
    done = shell(*words, "--db", db)
    assert (done.returncode, done.stdout) == (2, "")
    assert says in done.stderr
    assert "Traceback" not in done.stderr


def test_the_summary_shows_text_as_text_and_says_that_agents_are_scripted(db):
    shock = {"kind": "news", "tick": 1, "text": "[bold]big[/bold] \x1b[2Jnews"}
    run = longtown.run(db=db, agents=2, days=0.1, shocks=[shock])
    shown = shell("show", run.name, "--db", db).stdout
    assert "[bold]big[/bold] news" in shown
    assert "scripted agents" in shown
    assert run.initial_hash in shown


def test_the_next_steps_open_this_run_and_fork_it_before_its_collapse(db):
    starving = {"needs": {"energy_hours": 1, "death_hours": 1, "recharge_cost": 50}}
    run = longtown.run(db=db, name="a", agents=2, days=4, rules=starving)
    shown = shell("show", "a", "--db", db).stdout
    assert "longtown view a " in shown
    assert int(re.search(r"fork a --day (\d+)", shown)[1]) < run.collapse_day


def test_a_policy_under_another_name_is_still_called_scripted(db):
    alias = {"clever": {"model": "mock/civic"}}
    run = longtown.run(db=db, model="clever=2", endpoints=alias, days=0.02)
    assert "These are scripted agents" in shell("show", run.name, "--db", db).stdout


def test_json_has_null_for_what_is_not_a_number(capsys):
    print_json({"mean": float("nan"), "high": float("inf")})
    assert json.loads(capsys.readouterr().out) == {"mean": None, "high": None}


def test_a_second_command_in_one_process_says_each_notice_once(db):
    late = 'shocks=[{kind="news", text="Late.", day=9}]'
    twice = "from longtown.cli.app import main\ntry: main()\nfinally: main()"
    words = ["run", "--agents", "1", "--days", "0.02", "--set", late, "--db", db]
    done = subprocess.run([sys.executable, "-c", twice, *words], capture_output=True, text=True)
    assert done.stderr.count("The news shock is due") == 2


def test_the_help_lists_every_command():
    listed = re.findall(r"^  (\w+)  ", shell("--help").stdout, re.MULTILINE)
    assert sorted(listed) == sorted(get_command(app).commands)


@pytest.mark.parametrize("runs", [0, 1])
def test_listing_imports_nothing_heavy(db, runs):
    if runs:
        longtown.run(db=db, agents=1, days=0.05)
    command = [sys.executable, "-X", "importtime", "-m", "longtown", "ls", "--db", db]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    loaded = {line.split()[-1] for line in imports.splitlines()}
    assert "longtown.store.listing" in loaded
    assert not loaded & {"litellm", "polars", "numpy", "sqlalchemy", "longtown.engine"}


@pytest.mark.slow
def test_a_family_of_runs_is_listed_in_one_line_and_removed_in_one_command(db):
    for name in ("sweep", *(f"sweep/{number}" for number in range(13))):
        longtown.run(db=db, name=name, agents=1, days=0.01)
    assert "13 runs under sweep/" in shell("ls", "--db", db).stdout
    assert len(shell_json("rm", "sweep/", "--db", db)["removed"]) == 13
    assert [run.name for run in longtown.list_runs(db=db)] == ["sweep"]
