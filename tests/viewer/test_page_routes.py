import json

import pytest

import longtown
from longtown.store.database import Database
from longtown.store.reads import read_rows
from longtown.store.runs import get_run, update_run
from longtown.store.states import read_state
from tests.support.showcase import FORK_TICK
from tests.support.viewing import ask, client_of


@pytest.mark.parametrize("tick", [0, 1, 47, 48, 49, 96])
def test_the_state_is_as_it_was_at_that_tick(client, famine, tick):
    kinds = ["agent", "bond", "place", "proposal", "ballot"]
    shown = ask(client, "internal/state", run="famine", tick=tick, kind=kinds)["entities"]
    stored = read_state(*famine, tick)
    for kind in kinds:
        assert {entity["id"]: entity for entity in shown[kind]} == stored.get(kind, {})


def test_a_big_town_is_read_a_ward_at_a_time(client):
    state = ask(client, "internal/state", run="city", tick=1, kind="place", ward=2)
    shown = state["entities"]
    assert (state["wards"], len(shown["agent"]), len(shown["seat"])) == (2, 30, 30)
    assert {entity["ward"] for entity in shown["agent"] + shown["place"]} == {2}


def test_marks_count_every_death_and_crime(client, famine):
    marks = ask(client, "internal/marks", run="famine")["rows"]
    for kind in ("death", "arson"):
        stored = list(read_rows(*famine, "events", kind=kind))
        assert sum(mark["count"] for mark in marks if mark["kind"] == kind) == len(stored) > 0


def test_a_fork_parts_from_its_parent_after_the_fork_and_a_run_never_from_itself(client):
    assert ask(client, "internal/parting", a="famine", b="famine, forked")["tick"] > FORK_TICK
    assert ask(client, "internal/parting", a="famine", b="famine")["tick"] is None
    assert ask(client, "internal/parting", a="famine", b="flag")["tick"] == 0


def test_a_changed_seed_is_told_in_words(db):
    longtown.run(name="r", db=db, scenario="investment")
    longtown.fork("r", db=db, tick=1, name="f", seed=7)
    with longtown.viewer.serve(db=db, port=0) as viewer, client_of(viewer) as client:
        settings = ask(client, "internal/run", run="f")["settings"]
    assert "Seed shock at tick 2: seed 7" in settings.values()


def test_every_setting_that_differs_is_named_and_a_private_one_is_not_shown(db, tmp_path):
    for n, name in enumerate("ab"):
        secret = f"undisclosed{n}"
        (tmp_path / f"{secret}.py").write_text("")
        access = {
            "api_base": f"http://127.0.0.1:9/{secret}",
            "api_key_env": secret.upper(),
            "headers": {secret: "${UNDISCLOSED}"},
            "params": {"temperature": n + 0.5, "extra_body": {"user": secret}},
        }
        endpoints = {
            "v1.5": access | {"model": f"mock/{name}", "reasoning_effort": ("low", "high")[n]},
            "own": {"model": f"openai//{secret}/small.gguf"},
        }
        settings = access | {"endpoints": endpoints, "plugins": [str(tmp_path / f"{secret}.py")]}
        longtown.run(name=name, db=db, agents=1, days=0.02)
        with Database(db) as database:
            stored = get_run(database, name)
            update_run(database, stored, config=stored.config | settings)
    with longtown.viewer.serve(db=db, port=0) as viewer, client_of(viewer) as client:
        a, b = (ask(client, "internal/run", run=name) for name in "ab")
        parting = ask(client, "internal/parting", a="a", b="b")
    assert "undisclosed" not in json.dumps([a, b, parting]).lower()
    private = ["api_base", "api_key_env", "headers", "params.extra_body.user"]
    hidden = [*private, *(f"endpoints.v1.5.{n}" for n in private), "endpoints.own.model", "plugins"]
    assert {name: (a["settings"][name], b["settings"][name]) for name in parting["settings"]} == {
        "params.temperature": ("0.5", "1.5"),
        "endpoints.v1.5.params.temperature": ("0.5", "1.5"),
        "endpoints.v1.5.model": ("mock/a", "mock/b"),
        "endpoints.v1.5.reasoning_effort": ("low", "high"),
    } | dict.fromkeys(hidden, ("(hidden)", "(hidden)"))


def test_a_runs_models_include_one_that_a_shock_brought_in(db):
    shock = {"Kind": "Model", "Model": "mock", "tick": 1}
    longtown.run(name="r", db=db, agents=1, days=0.02, shocks=[shock])
    with longtown.viewer.serve(db=db, port=0) as viewer, client_of(viewer) as client:
        assert ask(client, "api/run", run="r")["models"] == ["scripted", "mock"]


def test_the_risk_is_what_warn_score_gives(staged, tmp_path):
    term = {"signal": "alive", "summary": "level", "centre": 4, "scale": 1, "weight": -1}
    formula = {"base": -1, "shrinkage": 1, "offset": 0, "alarm_score": 1, "terms": [term]}
    model = tmp_path / "model.json"
    about = {"format": "longtown-warning", "source": "s", "trained_on": {}, "worlds": 9}
    aim = {"outcome": "collapse", "horizon": 9, "within": 3, "verdicts": {}, "by_day": {}}
    model.write_text(json.dumps(about | aim | {"rolling": formula}))
    with (
        longtown.viewer.serve(db=staged, port=0, warning=model) as viewer,
        client_of(viewer) as client,
    ):
        risk = ask(client, "internal/risk", run="famine")
    scored = longtown.score_warning("famine", model, db=staged).by_day
    (points,) = risk["spec"]["datasets"].values()
    assert [p["Value"] for p in points] == [round(day.rolling.risk, 4) for day in scored] != []
