import os
from pathlib import Path

import pytest
from typer.testing import CliRunner

import longtown
from longtown.cli.app import app
from tests.support.shell import shell, shell_json

EXAMPLES = Path(__file__).parents[2] / "examples"


def test_the_theory_is_one_json_object():
    theory = ("--zealots", 0.45, "--rival", 0.15, "--bias", -0.5)
    solved = shell_json("flags", "--theory", "--agents", 8, *theory)
    figures = [solved[key] for key in ("accuracy", "collapse", "polarization")]
    assert figures == pytest.approx([0.803, 0.046, 0.312], abs=0.001)


@pytest.mark.slow
def test_flags_runs_with_mock_agents_and_draws_its_report(db, tmp_path):
    small = ("--agents", "2,4", "--trials", 2, "--rounds", 2, "--set", 'countries=["Mali"]')
    where = ("--db", db, "-o", tmp_path / "out", "--workers", 1)
    result = shell_json("flags", "--model", "mock/civic", "--patch", *small, *where)
    assert result["model_calls"] > 0
    assert "scripted agents" in Path(result["report"]).read_text()
    drawn = {path.stem for path in (tmp_path / "out/figures").glob("*.svg")}
    assert drawn == {"accuracy", "outcomes", "phases", "patching", "attribution"}


@pytest.mark.slow
def test_crossplay_runs_with_mock_agents_and_draws_its_report(db, tmp_path):
    small = ("--game", "commons", "--talk", "--repeats", 1, "--rounds", 4, "--search", 2)
    players = ("--model", "mock/civic", "--model", "mock/selfish", "--probe", "none")
    done = shell("crossplay", *players, *small, "--db", db, "-o", tmp_path, "--workers", 1)
    assert done.returncode == 0, done.stderr
    assert "scripted agents" in done.stdout
    page = (tmp_path / "index.html").read_text()
    assert "Exploitability, a lower bound" in page
    assert "run=crossplay%2Fcommons-civic-with-selfish" in page


@pytest.mark.slow
def test_trace_follows_the_example_rumour(db, tmp_path):
    shell_json("run", EXAMPLES / "flags/rumour.toml", "--name", "a", "--db", db)
    done = shell("trace", "a", "--removals", 1, "--seeds", 2, "--db", db, "-o", tmp_path)
    assert done.returncode == 0, done.stderr
    assert "First to have it: Ada." in done.stdout
    assert "Whose removal" in (tmp_path / "index.html").read_text()


def test_a_dry_trace_with_nobody_to_remove_says_so(db):
    rumour = {"kind": "rumour", "tick": 1, "agents": ["Ada"], "text": "The well is dry."}
    longtown.run(name="alone", agents=1, days=0.1, shocks=[rumour], db=db)
    words = ["trace", "alone", "--removals", "2", "--dry-run", "--db", db]
    assert "no teller to remove" in CliRunner().invoke(app, words).stdout


def test_a_dry_run_gives_dollars_and_leaves_nothing_behind(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "few.toml").write_text("agents = [64]\n[endpoints.mock.price]\ninput=1\noutput=1")
    flags = ("--agents", 2, "--trials", 5, "--rounds", 1, "--model", "mock/civic", "--dry-run")
    found = shell_json("flags", "few.toml", *flags)
    tokens = found["prompt_tokens"] + found["completion_tokens"]
    assert (found["runs"], found["model_calls"]) == (5, 30)
    assert found["cost_usd"] == pytest.approx(tokens / 1e6, rel=0.01)
    assert [path.name for path in tmp_path.iterdir()] == ["few.toml"]


def test_a_wrong_number_is_bad_input():
    done = shell("flags", "--theory", "--agents", "eight")
    assert (done.returncode, "agents" in done.stderr, "Traceback" in done.stderr) == (
        2,
        True,
        False,
    )


@pytest.mark.small_model
@pytest.mark.timeout(1500)
@pytest.mark.parametrize(
    "command",
    [
        "flags --agents 2 --trials 1 --rounds 1",
        "crossplay --game dilemma --probe none --repeats 1 --rounds 2 --search 0",
    ],
)
def test_a_real_model_plays(command, db):
    model = ("--model", "openai/small", "--api-base", os.environ["LONGTOWN_TEST_MODEL_URL"])
    more = ("--set", "max_tokens=80", "--db", db, "--workers", 1, "--no-report")
    result = shell_json(*command.split(), *model, *more)
    assert result["played_by"] == "models"
    assert result["model_calls"] >= 6
