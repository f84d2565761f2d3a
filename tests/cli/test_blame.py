from pathlib import Path

import pytest

import longtown
from tests.support.shell import shell, shell_json

FIRE = Path(__file__).parents[2] / "examples" / "blame" / "fire.toml"


def test_a_causal_model_is_scored_summary():
    causes = shell_json("blame", "--scm", FIRE)["causes"]
    expected = {"but_for": False, "actual_cause": True, "responsibility": 0.5}
    expected |= {"responsibility_ch": 0.5, "shapley": 0.5, "shapley_replay": 0.5}
    assert list(causes) == ["lightning", "match"]
    assert all(cause.items() >= expected.items() for cause in causes.values())


def test_a_notebook_shows_an_explanations_headline_and_not_all_its_records(db):
    run = longtown.run(FIRE.with_name("investment-run.toml"), db=db)
    for stage in (1, 2):
        found = longtown.blame(run, event=4, stage=stage, workers=1, report=False)
        assert found.headline in repr(found)
        assert len(repr(found)) < 300


@pytest.mark.parametrize(
    "words", [("--scm", FIRE, "--draws", 9), ("game", "--event", 4, "--fork", "d1", "--draws", 9)]
)
def test_a_flag_that_would_do_nothing_is_refused(words):
    done = shell("blame", *words)
    assert (done.returncode, "--draws has no effect" in done.stderr) == (2, True)


@pytest.mark.slow
def test_a_spent_budget_exits_as_paused(db, tmp_path):
    price = ("--set", "endpoints.mock.price={input=100, output=100}")
    shell(
        "run", "--name", "g", "--set", "scenario=investment", "--model", "mock", *price, "--db", db
    )
    asked = ("blame", "g", "--event", 4, "--db", db, "-o", tmp_path / "report")
    done = shell(*asked, "--budget", 0.01, "--workers", 2)
    assert done.returncode == 3
    assert done.stderr.index("Stage 3 takes") < done.stderr.index("budget of $0.01 is spent")
