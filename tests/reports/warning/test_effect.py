"""What interventions prevented and cost, in fisheries whose fates are known."""

from pathlib import Path

import pytest

import longtown
from longtown.experiments.prevention import Arm, Pair
from longtown.reports.warning.effect_summary import prevented_in
from tests.support.alarms import saved_alarm

LAKE = {"scenario": "fishery", "agents": 2, "rules": {"months": 3, "communication": False}}


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def alarm(tmp_path, model):
    """It sounds after the first month, whatever happens."""
    file = saved_alarm(tmp_path / "w.json", "stock", above=-1)
    return {"file": file, "shocks": [{"kind": "model", "model": model}]}


@pytest.mark.slow
def test_a_study_counts_prevented_collapses_and_false_alarms(tmp_path):
    # Both lakes begin well. In one, the fishers turn greedy unless the alarm's shock overrules it.
    greed = {"kind": "model", "model": "scripted/greedy", "day": 2}
    design = {
        **{"name": "s", "seeds": 4, "days": 3},
        "world": LAKE | {"models": {"scripted/sustainable": 2}},
        "conditions": {"doomed": {"shocks": [greed]}, "sound": {}},
    }
    design["world"]["warning"] = alarm(tmp_path, "scripted/sustainable")
    longtown.study(design, workers=1)
    assert longtown.estimate_intervention_effect("s").runs == 8
    effect = longtown.intervention_effect("s", workers=1)
    found = effect.summary()
    assert (found["prevented"], found["n_false_alarms"], found["n_collapsed_with"]) == (4, 4, 0)
    assert found["prevented_ci"][0] < 4 < found["prevented_ci"][1]
    assert [found["by_condition"][name]["prevented"] for name in ("doomed", "sound")] == [4, 0]
    assert found["false_alarm_cost"]["final gain"]["change"] == 0
    assert found["changes"]["days standing"]["change"] == 1
    assert "4 prevented on balance" in effect.report.read_text()

    design["world"]["warning"]["risk"] = 0.9
    with pytest.raises(longtown.BadInput, match=r"'warning\.risk' .* has changed"):
        longtown.study(design, workers=1)


def test_a_false_alarm_costs_money_and_its_forks_keep_to_a_budget(tmp_path):
    priced = {"mock/sustainable": {"price": {"input": 1, "output": 1}}}
    warning = alarm(tmp_path, "mock/sustainable")
    run = longtown.run(
        LAKE, name="a", model="scripted/sustainable", warning=warning, endpoints=priced
    )
    Path(warning["file"]).unlink()
    estimate = longtown.estimate_intervention_effect("a", draws=1)
    assert (estimate.runs, estimate.cost_usd) == (2, pytest.approx(2 * run.cost_usd))
    options = {"draws": 1, "workers": 1, "report": False}
    with pytest.raises(longtown.Paused, match="higher --budget"):
        longtown.intervention_effect("a", budget=0, **options)
    found = longtown.intervention_effect(run, budget=1, **options).summary()
    assert (found["prevented"], found["prevented_ci"], found["verdict"]) == (0, None, "not shown")
    paid = pytest.approx(run.cost_usd, rel=0.1)
    assert found["false_alarm_cost"]["cost_usd"]["change"] == found["cost_usd"] == paid


def test_a_reused_reply_counts_at_its_price_so_a_shock_that_changes_nothing_costs_nothing(tmp_path):
    priced = {"mock/sustainable": {"price": {"input": 1, "output": 1}}}
    warning = alarm(tmp_path, "mock/sustainable")
    longtown.run(LAKE, name="a", model="mock/sustainable", warning=warning, endpoints=priced)
    effect = longtown.intervention_effect("a", draws=0, workers=1, report=False)
    (pair,) = effect.pairs
    assert pair.control.cost_usd == pair.treated.cost_usd > effect.cost_usd == 0


def test_a_run_without_interventions_is_refused():
    longtown.run(LAKE, name="a")
    with pytest.raises(longtown.BadInput, match="no intervention"):
        longtown.intervention_effect("a")


def test_worlds_that_share_a_seed_do_not_narrow_the_interval():
    def pairs(copies):
        stood, fell = Arm("", None, {}, 0), Arm("", 3, {}, 0)
        fates = [(seed, fell if seed < 12 else stood) for seed in range(20)] * copies
        return [Pair("", "", str(seed), 2, stood, fate) for seed, fate in fates]

    once, thrice = prevented_in(pairs(1)), prevented_in(pairs(3))
    assert 0 < once.low < once.value == 12 < once.high <= 20
    assert (thrice.low, thrice.high) == pytest.approx((3 * once.low, 3 * once.high))


def test_a_lakes_risks_are_told_by_month(tmp_path):
    run = longtown.run(LAKE, model="scripted/sustainable")
    told = str(longtown.score_warning(run, saved_alarm(tmp_path / "w.json", "stock", above=-1)))
    assert "month  by month" in told and " days" not in told


def test_a_run_that_cannot_tell_the_outcome_is_no_false_alarm(tmp_path):
    warning = alarm(tmp_path, "scripted/sustainable")
    world = LAKE | {"models": {"scripted/sustainable": 1}, "warning": warning}
    conditions = {"two": {}, "three": {"agents": 3}}
    longtown.study({"name": "s", "seeds": 1, "world": world, "conditions": conditions}, workers=1)
    undefined_for_two = "1 / (alive - 2) > 5"
    effect = longtown.intervention_effect("s", outcome=undefined_for_two, workers=1, report=False)
    assert [pair.condition for pair in effect.false_alarms] == ["three"]
    assert "Left out: 1 run that cannot tell the outcome." in effect.cautions
