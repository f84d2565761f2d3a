"""The advice that ends a pause follows from its kind, whatever its words."""

import pytest
from typer.testing import CliRunner

import longtown
from longtown.cli.app import app
from tests.support.endpoint import Endpoint
from tests.support.wire import Fault, Said

PRICE = {"price": {"input": 1, "output": 1}}
LIKE_OUR_OWN = Fault(402, "Your study's budget of $5 with this provider is spent.")
STUDY = """
name = "small"
seeds = 2
days = 0.25
[world]
agents = 2
tick_minutes = 360
endpoints.mock.price = { input = 1, output = 1 }
"""


def advice(*words):
    pause = CliRunner().invoke(app, [str(word) for word in words]).exception
    assert isinstance(pause, longtown.Paused)
    return str(pause).rpartition(": ")[2]


@pytest.fixture
def study(db, tmp_path):
    def command(world):
        (tmp_path / "study.toml").write_text(STUDY + world)
        return "study", tmp_path / "study.toml", "--workers", 1, "--db", db

    return command


@pytest.mark.parametrize("flags", [(), ("--pilot",)])
def test_a_runs_own_cap_is_raised_in_the_file_and_the_studys_with_the_flag(study, flags):
    own = study("models.mock = 2\nbudget = 0")
    assert advice(*own, *flags).startswith("raise each run's own budget in the file")
    shared = study("models.mock = 2")
    assert advice(*shared, *flags, "--budget", 0) == "repeat this command with a higher --budget."


def test_a_providers_own_budget_is_not_taken_for_the_studys(study):
    with Endpoint(reply=lambda _: LIKE_OUR_OWN) as endpoint:
        served = study(f'models."openai/loop" = 2\napi_base = "{endpoint.url}"')
        assert advice(*served) == "repeat this command."


def test_blame_asks_for_a_higher_budget_only_if_its_own_is_spent(db):
    def declining(asked):
        return Said(calls=[("decline" if "decline" in asked.tools else "ring_bell", {})])

    with Endpoint(reply=declining) as endpoint:
        game = {"scenario": "investment", "endpoints": {"openai/loop": PRICE}}
        longtown.run(game, model="openai/loop", api_base=endpoint.url, name="game", db=db)
        blame = ["blame", "game", "--event", 4, "--workers", 1, "--no-report", "--db", db]
        assert advice(*blame, "--budget", 0) == "repeat this command with a higher --budget."
        endpoint.reply = lambda _: LIKE_OUR_OWN
        assert advice(*blame, "--budget", 9) == "repeat this command."
