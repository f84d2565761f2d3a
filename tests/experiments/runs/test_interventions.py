"""Shocks that enter a run under way: from its operator, and from its alarm."""

from pathlib import Path

import pytest

import longtown
from longtown.experiments.progress import Progress, reporting_to
from tests.support.alarms import saved_alarm
from tests.support.endpoint import Endpoint

NEWS = {"kind": "news", "text": "The ferry is late."}
SMALL = {"agents": 2, "tick_minutes": 480, "days": 3}


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def alarm(tmp_path):
    return {"file": saved_alarm(tmp_path / "w.json", "alive", above=0), "shocks": [NEWS]}


def added(run):
    return [(shock["kind"], shock["tick"], shock["added_by"]) for shock in run.config["shocks"]]


def test_a_shock_sent_to_a_running_world_is_that_of_a_config_and_replays():
    swap = {"kind": "model", "agents": "Ada", "model": "mock/hostile"}

    class Operator(Progress):
        def ticked(self, record):
            if record.tick == 3:
                assert longtown.intervene("a", [NEWS, swap | {"day": 3}]).status == "running"

    with reporting_to(Operator()):
        run = longtown.run(name="a", **SMALL)
    assert added(run) == [("news", 4, "operator"), ("model", 7, "operator")]
    planned = longtown.run(shocks=[NEWS | {"tick": 4}, swap | {"tick": 7}], **SMALL)
    assert (run.status, run.state_hash) == ("finished", planned.state_hash)
    assert run.model_calls == planned.model_calls > 0
    assert longtown.replay("a").matches
    assert longtown.fork("a", tick=2).state_hash == run.state_hash


def test_a_paused_world_takes_a_sound_shock_when_resumed_and_refuses_others(alarm):
    with pytest.raises(longtown.Paused):
        longtown.run(name="a", warning={"file": alarm["file"], "action": "pause"}, **SMALL)
    for shock, message in [
        (NEWS | {"agents": ["Nobody"]}, "shock 1 .news.*Nobody"),
        (NEWS | {"day": 1}, "due at tick 1, but 'a' is at tick 3"),
        ({"kind": "nwes"}, "Did you mean 'news'"),
        ({"kind": "model", "model": "scripted/none"}, "none"),
    ]:
        with pytest.raises(longtown.BadInput, match=message):
            longtown.intervene("a", [shock])
    assert longtown.intervene("a", [NEWS]).status == "paused"
    assert added(longtown.fork("a", tick=1, unset="warning")) == []
    assert added(longtown.resume("a")) == [("news", 4, "operator")]
    with pytest.raises(longtown.BadInput, match="has finished"):
        longtown.intervene("a", [NEWS])


def test_an_alarm_acts_once_and_the_run_needs_the_warning_no_more(alarm):
    run = longtown.run(name="a", warning=alarm, **SMALL)
    assert added(run) == [("news", 4, "alarm")]
    assert run.state_hash == longtown.run(shocks=[NEWS | {"tick": 4}], **SMALL).state_hash
    # This one ends as the alarm sounds, so it acts when the run goes on.
    assert added(longtown.run(name="b", warning=alarm, **SMALL | {"days": 1})) == []
    assert longtown.resume("b", days=3).state_hash == run.state_hash
    assert added(longtown.fork("a", tick=1)) == added(run)
    Path(alarm["file"]).unlink()
    assert longtown.replay("a").matches
    assert longtown.fork("a", tick=2).state_hash == run.state_hash


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"shocks": [NEWS | {"day": 2}]}, "warning.shocks: .*remove their day"),
        ({"shocks": [NEWS | {"agents": "Nobody"}]}, "warning.shocks: shock 1"),
        ({"condition": "calm"}, "not trained on the condition 'calm'"),
        ({"file": None}, "warning.file is not set"),
    ],
)
def test_an_alarm_that_could_not_act_is_refused_before_the_run_exists(alarm, change, message):
    with pytest.raises(longtown.BadInput, match=message):
        longtown.run(warning=alarm | change, **SMALL)
    assert longtown.list_runs() == []


def test_a_budget_needs_the_price_of_a_model_that_an_alarm_would_bring_in(alarm):
    alarm["shocks"] = [{"kind": "model", "model": "openai/unpriced"}]
    world = SMALL | {"warning": alarm, "api_base": "http://127.0.0.1:9/v1"}
    message = r"warning\.shocks: A budget needs the price of openai/unpriced"
    with pytest.raises(longtown.BadInput, match=message):
        longtown.run(world, budget=1)
    with pytest.raises(longtown.BadInput, match=message):
        longtown.study({"name": "s", "seeds": 1, "world": world}, budget=1, workers=1)
    assert longtown.list_runs() == []


def test_a_new_model_is_not_probed_once_the_budget_is_spent(alarm):
    priced = {"openai/new": {"price": {"input": 1, "output": 1}}}
    with Endpoint() as endpoint:
        world = SMALL | {"api_base": endpoint.url, "endpoints": priced, "budget": 0}
        with pytest.raises(longtown.Paused):
            longtown.run(world, name="a", warning={"file": alarm["file"], "action": "pause"})
        with pytest.raises(longtown.BadInput, match="higher --budget"):
            longtown.intervene("a", [{"kind": "model", "model": "openai/new"}])
        assert endpoint.requests == []
    longtown.intervene("a", [{"kind": "model", "model": "scripted/civic"}])
