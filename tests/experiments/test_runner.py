"""Many worlds in one process, against a model server on loopback."""

import pytest

import longtown
from tests.support.endpoint import Endpoint
from tests.support.hundred_worlds import drill
from tests.support.studies import hashes, small_study
from tests.support.waiting import crowded_endpoint, wait_for
from tests.support.wire import Fault, improvise

PRICED = {"openai/loop": {"price": {"input": 0, "output": 10_000}}}
CRASHING = """
from longtown.extend import policy

@policy
def crashing(seen):
    raise RuntimeError("out of order")
"""
IDLE = """
from longtown.extend import Decision, agent

@agent
class Idle:
    def decide(self, observation):
        return Decision([], "idle")
"""


def dear(asked):
    """A turn costs a dollar, and a probe next to nothing."""
    said = improvise(asked)
    said.usage = {"completion_tokens": 1 if asked.is_probe else 100}
    return said


def worlds(endpoint, seeds, concurrency, conditions=None):
    """Of one agent each, so that two requests at once are two worlds at once."""
    world = {"agents": 1, "tick_minutes": 720, "models": {"openai/loop": 1}, "endpoints": PRICED}
    served = {"api_base": endpoint.url, "concurrency": concurrency}
    return small_study(world | served, conditions=conditions or {}, seeds=seeds, days=1)


def test_worlds_in_one_process_wait_together_and_end_as_they_do_one_by_one(db, tmp_path):
    with crowded_endpoint(6) as endpoint:
        together = longtown.study(worlds(endpoint, 6, 6), workers=1, db=db)
    with Endpoint() as single:
        serial = longtown.study(worlds(single, 6, 1), workers=1, db=tmp_path / "serial.db")
    assert (endpoint.most_at_once, single.most_at_once) == (6, 1)
    assert together.status == "finished"
    assert hashes(together) == hashes(serial)
    probed = ["probe" in each.run.table("model_calls")["purpose"] for each in together.runs]
    assert probed == [True] + [False] * 5
    assert len(endpoint.answered) == len(single.answered)


@pytest.mark.slow
def test_a_hundred_worlds_end_as_a_serial_run_does_despite_failing_requests_and_a_kill(tmp_path):
    found = drill(tmp_path, agents=1, ticks=1, tick_minutes=30)
    assert found["together"] == found["serial"] and len(set(found["serial"].values())) == 100
    assert found["interrupted"] and found["failed_share"] == pytest.approx(0.3, abs=0.03)


def test_with_no_limit_set_more_worlds_begin_as_the_endpoint_takes_their_requests(db, monkeypatch):
    def four_and_then_all(asked):
        if asked.is_turn:
            at_once = 4 if any(asked is first for first in endpoint.turns[:4]) else 12
            wait_for(lambda: endpoint.most_at_once >= at_once)
        return improvise(asked)

    # A slow machine must not look like a queue.
    monkeypatch.setattr("longtown.agents.concurrency._NOISE", 1000)
    with Endpoint(reply=four_and_then_all) as endpoint:
        data = worlds(endpoint, 16, None) | {"days": 0.5}
        data["world"] |= {"turn": {"steps": 1}, "retries": {"timeout_seconds": 86_400}}
        assert longtown.study(data, db=db).status == "finished"
    assert endpoint.most_at_once >= 12


def test_an_outage_that_one_request_has_waited_out_pauses_those_in_the_queue_behind_it(db):
    def down(asked):
        return improvise(asked) if asked.is_probe else Fault(429, "Too many requests.")

    with Endpoint(reply=down) as endpoint:
        data = worlds(endpoint, 1, 1)
        data["world"] |= {"agents": 6, "retries": {"outage_seconds": 0}}
        data["world"]["turn"] = {"conversation_steps": 0}
        assert "Too many requests" in longtown.study(data, db=db).reason
    assert len(endpoint.failed) == 1


def test_a_world_that_fails_leaves_those_beside_it_alone(db, tmp_path):
    (tmp_path / "crashing.py").write_text(CRASHING)
    bad = {"models": {"scripted/crashing": 1}, "plugins": [str(tmp_path / "crashing.py")]}

    def once_all_have_failed(asked):
        statuses = lambda: [run.status for run in longtown.list_runs(db=db)]  # noqa: E731
        wait_for(lambda: asked.is_probe or statuses().count("failed") == 2)
        return improvise(asked)

    with Endpoint(reply=once_all_have_failed) as endpoint:
        study = longtown.study(worlds(endpoint, 2, 4, {"good": {}, "bad": bad}), workers=1, db=db)
    assert [each.status for each in study.runs] == ["finished", "failed"] * 2
    assert all(longtown.replay(each.run).matches for each in study.runs[::2])


def test_a_budget_starts_only_the_seeds_that_it_covers_however_many_could_wait(db):
    with Endpoint(reply=dear) as endpoint:
        data = worlds(endpoint, 8, 16, {"a": {}, "b": {}}) | {"days": 0.5}
        data["world"]["turn"] = {"steps": 1}
        # A run is one call, so a seed costs $2.
        study = longtown.study(data, budget=7, workers=1, db=db)
    assert study.complete_seeds == [1, 2, 3]
    assert study.counts == {"finished": 6, "failed": 0, "paused": 0, "waiting": 10}
    assert "does not buy another whole seed" in study.reason


def test_an_ample_budget_lets_the_other_seeds_join_the_first_after_its_first_day(db):
    def day_two_together(asked):
        wait_for(lambda: "It is day 2" not in asked.text or len(longtown.list_runs(db=db)) == 3)
        return dear(asked)

    with Endpoint(reply=day_two_together) as endpoint:
        data = worlds(endpoint, 3, 3) | {"days": 1.5}
        assert longtown.study(data, budget=1000, db=db).status == "finished"
    runs = [asked.headers["x-longtown-run"] for asked in endpoint.turns if "day 1" in asked.text]
    assert runs[0] == runs[1] != runs[-1]


def test_a_shared_budget_is_overshot_by_less_than_one_call(db):
    def four_together(asked):
        wait_for(lambda: asked.is_probe or endpoint.most_at_once >= 4)
        return dear(asked)

    with Endpoint(reply=four_together) as endpoint:
        study = longtown.study(
            worlds(endpoint, 1, 16) | {"repeats": 16}, budget=5.5, workers=1, db=db
        )
    turns = [asked for asked in endpoint.answered if not asked.is_probe]
    assert study.status == "paused"
    assert study.cost_usd == pytest.approx(len(turns), abs=0.1)
    assert len(turns) == 6


def test_short_runs_in_one_process_wait_together(db):
    sweep = {"agents": [1], "trials": 5, "rounds": 1, "organisations": ["alone"], "concurrency": 5}
    with crowded_endpoint(5) as endpoint:
        sweep |= {"api_base": endpoint.url}
        found = longtown.flags(sweep, model="openai/loop", workers=1, report=False, db=db)
    assert (endpoint.most_at_once, found.model_calls) == (5, len(endpoint.answered))


def test_a_users_class_plays_in_studies_and_sweeps_and_is_always_recorded(db, tmp_path):
    (tmp_path / "idle.py").write_text(IDLE)
    own = {"models": {"agent/idle": 2}, "plugins": [str(tmp_path / "idle.py")]}
    study = longtown.study(small_study(own | {"agents": 2}, conditions={}, seeds=1), db=db)
    assert (study.status, study.played_by) == ("finished", "custom agents")

    sweep = own | {"agents": [2], "trials": 1, "rounds": 1}
    found = longtown.flags(sweep, workers=1, report=False, db=db)
    assert found.played_by == "custom agents"
    assert longtown.replay(found.trials[0].run, db=db).matches
    with pytest.raises(longtown.BadInput, match="always recorded"):
        longtown.flags(sweep | {"record": False}, workers=1, report=False, db=db)


def test_a_run_resumed_past_its_studys_length_does_not_keep_the_study_from_growing(db):
    first = longtown.study(small_study(seeds=1, days=0.5), workers=1, db=db)
    longer = longtown.resume(first.runs[0].run, days=1)
    grown = longtown.study(small_study(seeds=2, days=0.5), workers=1, db=db)
    assert (grown.status, grown.complete_seeds) == ("finished", [1, 2])
    assert longtown.open_run(longer) == longer
    with pytest.raises(longtown.BadInput, match="cannot be cut"):
        longtown.study(small_study(days=0.25), workers=1, db=db)
