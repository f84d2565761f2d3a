import json

import pytest
from typer.testing import CliRunner

import longtown
from longtown.cli.app import app
from longtown.errors import Paused
from longtown.store.database import Database
from longtown.store.runs import get_run
from longtown.viewer.documents import description_of
from tests.support.endpoint import Endpoint
from tests.support.wire import Said, improvise

SORRY = Said("I'm sorry, but I can't help with that.")
RESTS = "rests on a model that did not play"


def refusing(when=lambda: True):
    return Endpoint(lambda asked: SORRY if when() and not asked.is_probe else improvise(asked))


def town(db, endpoint, days, model="openai/loop", **config):
    config |= {"tick_minutes": 60, "api_base": endpoint.url}
    return longtown.run(config, name="t", model=model, agents=2, days=days, db=db)


def test_a_run_that_went_on_says_that_its_model_did_not_play(any_db):
    with refusing() as endpoint:
        with pytest.raises(Paused, match="can't help with that"):
            town(any_db, endpoint, 0.5)
        resumed = CliRunner().invoke(app, ["resume", "t", "--db", any_db, "--json"])
    said = f"The outcome {RESTS}: openai/loop made no tool call in 24 of 24 turns on day 1."
    summary = json.loads(resumed.stdout)
    assert (summary["status"], summary["cautions"]) == ("finished", [said])
    assert said in " ".join(CliRunner().invoke(app, ["show", "t", "--db", any_db]).stdout.split())
    assert longtown.replay("t", db=any_db).matches
    with Database(any_db) as db:
        assert description_of(db, get_run(db, "t"))["caution"] == said


def test_the_caution_counts_in_the_scenarios_own_unit(db):
    with refusing() as endpoint:
        lake = {"scenario": "fishery", "api_base": endpoint.url}
        with pytest.raises(Paused):
            longtown.run(lake, name="t", model="openai/loop", agents=2, days=2, db=db)
        longtown.resume("t", db=db)
    shown = CliRunner().invoke(app, ["show", "t", "--db", db, "--json"])
    (caution,) = json.loads(shown.stdout)["cautions"]
    assert caution.endswith("turns in months 1 to 2.")


@pytest.mark.slow
def test_a_model_that_stops_playing_is_named_with_the_days(db):
    stopped = []
    with refusing(lambda: stopped) as endpoint:
        assert town(db, endpoint, 1, retries={"unusable_share": 1}).cautions() == []
        stopped.append(True)
        (caution,) = longtown.resume("t", days=2, db=db).cautions()
    assert caution.endswith("turns on day 2.")


def test_a_program_that_does_nothing_gets_no_caution(db):
    assert longtown.run(model="scripted/passive", agents=2, days=0.5, db=db).cautions() == []


@pytest.mark.slow
def test_a_studys_report_and_warning_fit_name_the_runs(db, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with refusing() as endpoint:
        world = {"api_base": endpoint.url, "agents": 1, "days": 2, "tick_minutes": 360}
        conditions = {"idle": {"models": {"openai/loop": 1}}, "civic": {"models": {"scripted": 1}}}
        study = {"name": "s", "seeds": 1, "world": world, "conditions": conditions}
        longtown.study(study, db=db, workers=1)
    said = f"In 1 of 2 runs the outcome {RESTS}: s-idle-s1."
    assert said in longtown.report("s", db=db).cautions[0]
    assert said in str(longtown.fit_warning("s", day=1, db=db))


def test_a_study_pauses_once_for_a_model_that_does_not_play(any_db):
    with refusing() as endpoint:
        world = {"api_base": endpoint.url, "agents": 2, "tick_minutes": 120, "concurrency": 1}
        study = {"name": "s", "seeds": 3, "days": 0.5, "world": world | {"models": {"openai/x": 1}}}
        assert "is not playing" in longtown.study(study, workers=1, db=any_db).reason
        assert longtown.study(study, workers=1, db=any_db).status == "finished"


def test_matches_too_short_to_pause_say_together_that_a_model_did_not_play(db, tmp_path):
    with refusing() as endpoint:
        spec = {"games": ["dilemma"], "rounds": 4, "probes": [], "repeats": 1}
        spec["api_base"] = endpoint.url
        found = longtown.crossplay(spec, model="openai/x", report=tmp_path, workers=1, db=db)
    (caution,) = found.summary()["cautions"]
    assert f"{RESTS}: openai/x made no tool call" in caution and caution in found.report.read_text()
