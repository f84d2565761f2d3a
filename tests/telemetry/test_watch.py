"""Telemetry in real runs of a small town."""

import logging
from collections import Counter

import pytest

import longtown
from longtown.telemetry.metric import SCOPES
from longtown.telemetry.warning.model import Formula, RunKind, Term, WarningModel

PLUGIN = '''
from longtown.extend import Day, metric

@metric()
def waits(day: Day) -> int:
    """Calls of wait."""
    return {}
'''


def small(db, name="a", **settings):
    return longtown.run(name=name, db=db, agents=3, tick_minutes=120, **settings)


@pytest.mark.slow
def test_the_metrics_of_a_town_agree_with_its_records(db):
    run = longtown.run(name="a", db=db, days=3)
    days = longtown.metrics("a", db=db)
    events = Counter(run.table("events")["kind"])
    assert sum(day["actions"] for day in days) == run.actions
    assert days[-1]["alive"] == run.alive
    for name, kind in (("utterances", "speech"), ("thefts", "theft"), ("proposals", "proposal")):
        assert sum(day[name] for day in days) == events[kind] > 0
    assert [name for name in days[0] if all(day[name] is None for day in days)] == []


def test_a_run_stopped_in_midday_and_resumed_is_measured_like_an_unbroken_one(db):
    small(db, "whole", days=3)
    small(db, "broken", days=1.5)
    assert len(longtown.metrics("broken", db=db)) == 2
    longtown.resume("broken", days=3, db=db)
    for scope in ("world", "agent"):
        whole, broken = (longtown.metrics(run, scope=scope, db=db) for run in ("whole", "broken"))
        assert broken == whole


def test_a_metric_added_later_is_measured_for_an_old_run_and_kept(db, tmp_path):
    run = small(db, days=2)
    plugin = tmp_path / "mine.py"
    plugin.write_text(PLUGIN.format('sum(action.tool == "wait" for action in day.actions)'))
    days = longtown.metrics("a", plugins=[plugin], db=db)
    assert sum(day["waits"] for day in days) == list(run.table("actions")["tool"]).count("wait") > 0
    plugin.unlink()
    assert longtown.metrics("a", db=db) == days


def test_a_broken_metric_is_named(db, tmp_path):
    small(db, days=1)
    (tmp_path / "mine.py").write_text(PLUGIN.format("1 / 0"))
    with pytest.raises(longtown.BadInput, match=r"'waits' failed on day 1 \(ZeroDivisionError"):
        longtown.metrics("a", plugins=[tmp_path / "mine.py"], db=db)


def test_an_outcome_rule_labels_a_run_and_leaves_its_hash_alone(db):
    plain = small(db, days=2)
    ruled = small(db, "b", days=2, outcome={"collapsed_when": "day >= 2 and alive > 0"})
    assert (ruled.outcome, ruled.collapse_day) == ("collapsed", 2)
    assert plain.outcome != "collapsed"
    assert plain.state_hash == ruled.state_hash


@pytest.fixture
def nervous_model(tmp_path):
    """It sounds in any world where someone is alive."""
    term = Term(signal="alive", summary="level", centre=0, scale=1, weight=1)
    WarningModel(
        **{"source": "s", "worlds": 99, "outcome": "collapse", "horizon": 9, "within": 3},
        trained_on=RunKind(scenarios=("town",), models=("scripted/civic",), agents=(10,)),
        verdicts={"rolling": "skill"},
        by_day={},
        rolling=Formula(base=0, shrinkage=1, offset=0, alarm_score=0.5, terms=(term,)),
    ).save(tmp_path / "m.json")
    return str(tmp_path / "m.json")


def test_a_world_raises_one_alert_and_goes_on(db, nervous_model, caplog):
    with caplog.at_level(logging.WARNING, "longtown"):
        assert small(db, days=3, warning={"file": nervous_model}).status == "finished"
    assert caplog.text.count("the risk of collapse within 3 days is 95%; alive level 3") == 1
    assert "No training world had this run's size: 3" in caplog.text


def test_a_world_pauses_itself_and_resumes_to_the_same_end(db, nervous_model):
    with pytest.raises(longtown.Paused, match="Early warning on day 1"):
        small(db, days=3, warning={"file": nervous_model, "action": "pause"})
    paused = longtown.open_run("a", db=db)
    assert (paused.status, paused.days, paused.outcome) == ("paused", 1, None)
    assert longtown.resume("a", db=db).state_hash == small(db, "b", days=3).state_hash


def test_a_missing_warning_model_is_refused_before_the_run_exists(db):
    with pytest.raises(longtown.BadInput, match="no file"):
        small(db, days=1, warning={"file": "nowhere.json"})
    assert longtown.list_runs(db=db) == []


@pytest.mark.parametrize("model", ["scripted", "mock"])
def test_a_running_world_is_measured_as_its_stored_rows_are(db, tmp_path, model):
    longtown.run(name="a", db=db, agents=4, days=4, tick_minutes=120, model=model)
    (tmp_path / "empty.py").write_text(PLUGIN.format("None"))
    live = {scope: longtown.metrics("a", scope=scope, db=db) for scope in SCOPES}
    longtown.metrics("a", plugins=[tmp_path / "empty.py"], db=db)  # Measures all again.
    for scope, rows in live.items():
        assert longtown.metrics("a", scope=scope, db=db) == [row | {"waits": None} for row in rows]


def test_a_plugins_values_outlive_new_definitions(db, tmp_path, monkeypatch):
    small(db, days=2)
    (tmp_path / "mine.py").write_text(PLUGIN.format("len(day.actions) + 1"))
    before = longtown.metrics("a", scope="agent", plugins=[tmp_path / "mine.py"], db=db)
    monkeypatch.setattr("longtown.telemetry.daily.DEFINITIONS_VERSION", 999)
    assert longtown.metrics("a", scope="agent", db=db) == before
    assert all(row["waits"] == row["actions"] + 1 for row in before)


def test_a_metric_without_its_brackets_is_refused(tmp_path):
    (tmp_path / "mine.py").write_text(PLUGIN.format("1").replace("@metric()", "@metric"))
    with pytest.raises(longtown.BadInput, match=r"write @metric\(\)"):
        longtown.list_metrics(plugins=tmp_path / "mine.py")


def test_one_who_departs_counts_on_the_day_that_it_acted_and_on_no_later_one(db):
    shocks = [
        {"kind": "departure", "tick": 18, "agents": ["Ada"]},
        {"kind": "departure", "day": 3, "agents": ["Bram"]},
    ]
    actions = small(db, days=3, shocks=shocks).table("actions")
    days = longtown.metrics("a", db=db)
    assert "Ada" in actions.filter(day=2)["agent"]
    assert [(day["alive"], day["deaths"]) for day in days] == [(3, 0), (2, 0), (1, 0)]
    for day, present in zip(days, (3, 3, 1), strict=True):
        assert day["active_agents"] == present
        assert day["actions_per_agent"] == pytest.approx(day["actions"] / present)


def test_banishment_birth_and_return_are_measured_alike_however_the_run_was_played(db):
    def propose(effect, target):
        return ("propose", {"title": effect, "effect": effect, "target": target})

    deeds = {
        14: [propose("banish", "Bram")],
        16: [("load_skill", {"skill": "identity"}), ("change_name", {"name": "Ida"})],
        18: [propose("create_citizen", "Zed")],
        28: [("appeal", {"law": 1, "grounds": "Unfair."})],
    }
    shocks = [{"kind": "model", "tick": 20, "agents": ["Bram", "Cleo"], "model": "mock/hostile"}]
    for tick in range(1, 29):
        calls = [*deeds.get(tick, [("go_to", {"place": "town hall"})]), ("wait", {"minutes": 30})]
        calls = [{"tool": tool, "args": args} for tool, args in calls]
        shocks.append({"kind": "decision", "tick": tick, "agents": ["Ada"], "calls": calls})
    law = {"threshold": "10%", "appeal_threshold": "10%", "reversibility": "appeal"}
    rules = {"governance": law, "land": {"starting_meals": 20}, "needs": {"energy_hours": 90}}
    run = small(db, days=3, model="scripted/passive", rules=rules, shocks=shocks)
    longtown.fork("a", tick=17, name="forked", db=db)
    # It plays nothing, so every day is measured from its rows.
    longtown.fork("a", day=3, name="stored", db=db)

    assert {"death", "birth", "revival"} <= set(run.table("events")["kind"])
    assert "Ida" in run.table("agents")["name"]
    for scope in SCOPES:
        live = longtown.metrics("a", scope=scope, db=db)
        assert longtown.metrics("forked", scope=scope, db=db) == live
        assert longtown.metrics("stored", scope=scope, db=db) == live


def test_an_alert_counts_in_the_scenarios_unit(db, nervous_model):
    warning = {"file": nervous_model, "action": "pause"}
    with pytest.raises(longtown.Paused, match=r"in month 1: .* within 3 months"):
        longtown.run({"scenario": "fishery", "warning": warning}, db=db)
