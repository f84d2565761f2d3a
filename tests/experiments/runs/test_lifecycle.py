import asyncio
import csv
import json

import polars
import pytest

import longtown
from longtown.experiments.runs.tables import TABLES
from longtown.scenarios.town.scenario import Town

TINY = {"agents": 3, "days": 0.25}


def test_a_run_works_inside_a_running_event_loop(db):
    async def notebook_cell():
        return longtown.run(db=db, **TINY)

    assert asyncio.run(notebook_cell()).state_hash == longtown.run(db=db, **TINY).state_hash


def test_the_config_that_init_writes_is_the_default_world(db, tmp_path):
    path = longtown.init(tmp_path / "world.toml")
    from_file, default = longtown.run(path, db=db, **TINY), longtown.run(db=db, **TINY)
    assert (from_file.config, from_file.state_hash) == (default.config, default.state_hash)
    assert "# Hours from full energy to none.\nenergy_hours = 36" in path.read_text()
    with pytest.raises(longtown.BadInput, match="already exists"):
        longtown.init(path)


def test_settings_override_the_file_and_rules_are_part_of_the_starting_conditions(db, tmp_path):
    path = tmp_path / "world.toml"
    path.write_bytes(
        b"\xef\xbb\xbfSeed = 5\r\nDays = 9\r\n\r\n[rules.needs]\r\ndeath_hours = 9\r\n"
    )
    run = longtown.run(path, db=db, **TINY)
    assert (run.seed, run.days, run.config["rules"]["needs"]["death_hours"]) == (5, 0.25, 9)
    assert run.initial_hash != longtown.run(db=db, seed=5, **TINY).initial_hash


@pytest.mark.parametrize(
    ("settings", "cast"),
    [
        ({"model": ["scripted/civic=2", "scripted/hostile=1"]}, "civic civic hostile"),
        ({"model": ["scripted/hostile=1", "scripted/civic"], "agents": 3}, "hostile civic civic"),
        ({"model": "scripted/passive=2"}, "passive passive"),
        ({"models": {"scripted/passive": 2}}, "passive passive"),
        ({"model": {"scripted/civic": 2, "scripted/hostile": 0}}, "civic civic"),
        ({"models": {"mock/civic": 1, "mock": 1}, "model": "scripted/passive"}, "passive passive"),
        (
            {"model": {"scripted/civic": 2, "scripted/hostile": 1}, "rotation": 1},
            "hostile civic civic",
        ),
    ],
)
def test_models_are_dealt_to_the_cast_in_order(db, settings, cast):
    models = longtown.run(db=db, days=0.01, **settings).table("agents")["model"]
    assert " ".join(models).replace("scripted/", "") == cast


@pytest.mark.parametrize(
    ("settings", "says"),
    [
        ({"agnets": 3}, "Did you mean 'agents'"),
        ({"rules": {"needs": {"energy_hour": 3}}}, "Did you mean 'energy_hours'"),
        ({"days": 0}, "'days' should be greater than 0"),
        ({"agents": 10**9}, "'agents' should be less than"),
        ({"tick_minutes": 7}, "divide a day"),
        ({"timezone": "Mars/Olympus"}, "IANA"),
        ({"scenario": "twon"}, "Did you mean 'town'"),
        ({"model": "scripted/civc"}, "Did you mean 'civic'"),
        ({"model": "scripted/civic=x"}, "NAME=COUNT"),
        ({"model": {"scripted/civic": "3"}}, "whole number"),
        ({"source": "a"}, "unknown setting 'source'"),
        ({"config": 3}, "TOML file or a mapping"),
        ({"model": "scripted/civic=3", "agents": 5}, "add up to 3"),
        ({"plugins": ["missing.py"]}, "cannot load"),
        ({"shocks": [{"kind": "seed", "seed": 1}]}, "its day"),
        ({"name": "../up"}, "cannot name a run"),
    ],
)
def test_a_wrong_config_fails_before_the_first_tick(db, settings, says):
    with pytest.raises(longtown.BadInput, match=says):
        longtown.run(db=db, **settings)
    assert longtown.list_runs(db=db) == []


def test_a_budget_pauses_the_run_and_is_cumulative(any_db):
    settings = {"db": any_db, "model": "mock", "agents": 3, "days": 0.5}
    settings["endpoints"] = {"mock": {"price": {"input": 1, "output": 5}}}
    whole = longtown.run(**settings)
    cap = whole.cost_usd / 2
    with pytest.raises(longtown.Paused, match=r"longtown resume poor .*--budget"):
        longtown.run(name="poor", budget=cap, **settings)
    paused = longtown.open_run("poor", db=any_db)
    assert (paused.status, paused.outcome) == ("paused", None)
    assert cap <= paused.cost_usd <= cap + whole.table("model_calls")["cost_usd"].max()
    with pytest.raises(longtown.Paused):
        longtown.resume("poor", db=any_db)
    resumed = longtown.resume("poor", db=any_db, budget=2 * whole.cost_usd)
    assert resumed.state_hash == whole.state_hash
    assert resumed.cost_usd == pytest.approx(whole.cost_usd)


def test_resume_changes_nothing_that_shapes_the_world(db):
    run = longtown.run(db=db, name="a", **TINY)
    assert longtown.resume("a", db=db) == run
    for settings, says in (
        ({"seed": 1}, "Fork it with a shock"),
        ({"budgt": 1}, "Did you mean 'budget'"),
        ({"unset": ["days"]}, "always has a length"),
        ({"unset": ["seed"]}, "Fork it with a shock"),
        ({"unset": ["retries.tris"]}, "Did you mean 'tries'"),
        ({"days": 0.1}, "already run 0.25 days"),
    ):
        with pytest.raises(longtown.BadInput, match=says):
            longtown.resume("a", db=db, **settings)


def test_a_budget_and_a_pace_can_be_removed(db):
    priced = {"mock": {"price": {"input": 1, "output": 5}}}
    with pytest.raises(longtown.Paused):
        longtown.run(db=db, model="mock", endpoints=priced, budget=0.001, realtime=1, **TINY)
    assert longtown.fork("town-1", tick=0, unset=["budget"], db=db).status == "finished"
    run = longtown.resume("town-1", unset=["budget", "realtime"], db=db)
    assert (run.status, run.config["budget"], run.config["realtime"]) == ("finished", None, None)


def test_a_finished_run_takes_new_settings_and_plays_nothing(db):
    run = longtown.run(db=db, **TINY)
    changed = longtown.resume(run, budget=3, outcome={"collapsed_when": "alive < 9"})
    assert (changed.status, changed.tick, changed.state_hash) == ("finished", 12, run.state_hash)
    assert changed.config["budget"] == 3
    assert run.outcome != changed.outcome == "collapsed"


def test_a_run_with_a_relative_path_resumes_from_another_folder(db, tmp_path, monkeypatch):
    (tmp_path / "mine.py").write_text("")
    monkeypatch.chdir(tmp_path)
    run = longtown.run(db=db, plugins=["mine.py"], **TINY)
    monkeypatch.chdir(tmp_path.parent)
    assert longtown.resume(run, days=0.3).status == "finished"


def test_mocks_with_no_price_are_free(db):
    run = longtown.run(db=db, model="mock", budget=1, **TINY)
    assert run.model_calls > 0 and run.cost_usd == 0


def test_a_run_object_knows_its_database(db, tmp_path):
    run = longtown.run(db=db, **TINY)
    copy = longtown.copy_run(run, tmp_path / "other.db", name="copy")
    assert longtown.resume(copy, days=0.5).days == 0.5
    assert longtown.replay(run).matches and longtown.open_run(run) == run
    longtown.remove_run(run)
    assert longtown.list_runs(db=db) == []


@pytest.mark.parametrize("ending", ["", "-wal"])
def test_an_export_never_overwrites_the_database(db, ending):
    with pytest.raises(longtown.BadInput, match="database itself"):
        longtown.export(longtown.run(db=db, **TINY), to=db + ending, format="csv")


def test_a_crash_in_the_rules_marks_the_run_failed_and_it_resumes(db, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(Town, "after_turns", lambda town, world: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            longtown.run(db=db, name="a", **TINY)
    failed = longtown.open_run("a", db=db)
    assert (failed.status, failed.tick, failed.outcome) == ("failed", 0, None)
    assert longtown.resume("a", db=db).state_hash == longtown.run(db=db, **TINY).state_hash


def test_the_operators_answer_enters_at_a_tick_and_is_replayed(any_db):
    longtown.run(db=any_db, name="a", tools={"on": ["ask_operator"]}, **TINY)
    ask = {"tool": "ask_operator", "args": {"question": "Is anyone there?"}}
    shock = {"kind": "decision", "agents": ["Ada"], "calls": [ask]}
    longtown.fork("a", tick=0, name="b", db=any_db, shocks=[shock])
    assert [q["answered"] for q in longtown.list_questions("b", db=any_db)][:1] == [False]
    longtown.answer_question("b", agent="ada", text="Yes.", db=any_db)
    assert longtown.list_questions("b", db=any_db)[0]["answered"]
    run = longtown.resume("b", days=0.5, db=any_db)
    heard = run.table("memories").filter(topic="operator_answer")
    assert heard.select("agent", "tick").rows() == [("Ada", 14)]
    assert longtown.replay("b", db=any_db).matches
    assert longtown.fork("b", tick=3, db=any_db).state_hash == run.state_hash


def test_every_table_exports_the_same_rows_in_every_format(any_db, tmp_path):
    run = longtown.run(db=any_db, model="mock", agents=4, days=1.1)
    for table in TABLES:
        paths = {ending: tmp_path / f"out.{ending}" for ending in ("jsonl", "csv", "parquet")}
        for path in paths.values():
            longtown.export(run.name, table, to=path, db=any_db)
        frame = run.table(table)
        lines = [json.loads(line) for line in paths["jsonl"].read_bytes().splitlines()]
        assert polars.read_parquet(paths["parquet"]).equals(frame)
        assert polars.read_csv(paths["csv"], infer_schema=False).shape == frame.shape
        assert [list(line) for line in lines] == [frame.columns] * frame.height
        if "tick" in frame.columns:
            assert frame["tick"].is_sorted()
    assert run.table("actions").height == run.actions
    assert run.table("model_calls").height == run.model_calls


def test_what_an_agent_wrote_is_never_a_formula(db, tmp_path):
    shock = {"kind": "decision", "tick": 1, "agents": ["Ada"], "calls": [{"tool": "=1+1"}]}
    run = longtown.run(db=db, shocks=[shock], **TINY)
    longtown.export(run.name, "actions", to=tmp_path / "a.csv", db=db)
    with (tmp_path / "a.csv").open(newline="") as file:
        assert "'=1+1" in [row["tool"] for row in csv.DictReader(file)]
