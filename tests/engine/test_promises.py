"""The promises of docs/architecture.md that rest on the engine and the store."""

import json
import random
import signal

import pytest

import longtown
from benchmarks.fault_drill_kills import drill
from longtown.engine import registry
from tests.support import counting_house
from tests.support.counting_house import HOUSE
from tests.support.endpoint import Endpoint
from tests.support.shell import shell, shell_json, start, wait_for_tick
from tests.support.waiting import Hold, wait_for

SMALL = {"agents": 4, "days": 1.25}
HOARD = '''
from dataclasses import dataclass
from longtown import extend as lt

@dataclass(eq=False)
class Hoard(lt.Entity):
    table = "hoard"
    things: list[int]

@lt.tool(category="hoarding")
def hoard(turn) -> str:
    """Keep one more."""
    (turn.state.get(Hoard, "all") or turn.state.add(Hoard("all", []))).things.append(1)
    return "Kept."

@lt.policy
def hoarder(seen):
    return lt.Decision([lt.Call("hoard")])
'''


def prompts_of(run):
    return [json.loads(request)["messages"] for request in run.table("model_calls")["request"]]


@pytest.mark.slow
def test_the_hash_does_not_depend_on_the_process_or_its_hash_seed(db):
    here = longtown.run(db=db, days=3)
    for seed in ("1", "2"):
        there = shell_json("run", "--days", 3, "--db", db, env={"PYTHONHASHSEED": seed})
        assert there["state_hash"] == here.state_hash


def test_another_seed_is_another_world(db):
    one, other = (longtown.run(db=db, seed=seed, days=0.25) for seed in (1, 2))
    assert one.initial_hash != other.initial_hash
    assert one.table("actions").rows() != other.table("actions").rows()


def test_no_hash_or_prompt_depends_on_name_length_budget_or_model_name(db):
    plain = longtown.run(db=db, model="mock/civic", **SMALL)
    priced = {"alias": {"model": "mock/civic", "price": {"input": 1, "output": 2}}}
    other = {"budget": 50, "concurrency": 1, "endpoints": priced, "agents": 4}
    longtown.run(db=db, name="other", model="alias", days=0.5, **other)
    resumed = longtown.resume("other", db=db, days=SMALL["days"])
    assert (resumed.initial_hash, resumed.state_hash) == (plain.initial_hash, plain.state_hash)
    assert prompts_of(resumed) == prompts_of(plain)


@pytest.mark.postgres
def test_both_databases_give_the_same_hash_and_rows(db, postgres):
    one, other = (longtown.run(db=each, model="mock", **SMALL) for each in (db, postgres))
    assert one.state_hash == other.state_hash
    for table in ("actions", "events", "memories", "metrics", "agents"):
        assert sorted(one.table(table).rows(), key=str) == sorted(
            other.table(table).rows(), key=str
        )


@pytest.mark.parametrize("turn_order", ["concurrent", "round_robin"])
def test_stopping_and_resuming_anywhere_reaches_the_uninterrupted_hash(any_db, turn_order):
    settings = {"db": any_db, "turn_order": turn_order, "memory": {"capacity": 40}, "agents": 6}
    whole = longtown.run(days=4, **settings)
    longtown.run(name="broken", days=0.1, **settings)
    for ticks in [*sorted(random.Random(0).sample(range(6, 192), 6)), 192]:
        ended = longtown.resume("broken", db=any_db, days=ticks / 48)
    assert (ended.state_hash, ended.actions) == (whole.state_hash, whole.actions)


@pytest.mark.parametrize(
    ("stop", "status"), [(signal.SIGKILL, -9), (signal.SIGINT, 130), (signal.SIGTERM, 130)]
)
@pytest.mark.slow
def test_after_a_signal_resume_reaches_the_uninterrupted_hash(any_db, stop, status):
    longtown.run(db=any_db, name="hit", model="mock", agents=4, days=0.1)
    process = start("resume", "hit", "--days", 3000, "--db", any_db)
    wait_for_tick(process, any_db, 30)
    process.send_signal(stop)
    _, said = process.communicate()
    assert process.returncode == status
    assert ("longtown resume hit" in said) == (stop != signal.SIGKILL)
    assert "Traceback" not in said
    hit = longtown.open_run("hit", db=any_db)
    assert hit.status == "interrupted"
    days = (hit.tick + 10) / 48
    resumed = longtown.resume("hit", db=any_db, days=days)
    whole = longtown.run(db=any_db, model="mock", agents=4, days=days)
    assert (resumed.state_hash, resumed.model_calls) == (whole.state_hash, whole.model_calls)


def test_ctrl_c_with_a_reply_in_flight_prints_no_traceback(db):
    hold = Hold("It is day 2")
    with Endpoint(reply=hold) as endpoint:
        world = ("--agents", 1, "--days", 3000, "--set", "tick_minutes=360")
        process = start(
            "run", *world, "--model=openai/loop", "--api-base", endpoint.url, "--db", db
        )
        wait_for(lambda: hold.held or process.poll())
        process.send_signal(signal.SIGINT)
        hold.release()
        said = process.communicate()[1]
    assert (process.returncode, "Traceback" in said) == (130, False), said


@pytest.mark.slow
def test_kills_at_random_moments_lose_no_tick_and_no_paid_reply(any_db):
    tally = drill(any_db, kills=6)
    assert tally.runs_on_the_uninterrupted_hash == tally.runs
    assert tally.replies_stored > 0
    assert tally.stored_replies_asked_again == 0


def test_what_came_from_outside_is_cleaned_recorded_and_never_fetched_again(any_db):
    counting_house.fetched.clear()
    run = longtown.run(HOUSE, db=any_db, days=0.1)
    assert run.table("actions")["result"][0] == "You see bird 1\ufffd."
    assert longtown.replay(run.name, db=any_db).matches
    assert longtown.fork(run.name, tick=1, db=any_db).state_hash == run.state_hash
    assert len(counting_house.fetched) == 15


def test_no_prompt_names_a_model_or_holds_anothers_character_or_reflections(db):
    run = longtown.run(db=db, model=["mock/civic=2", "mock/hostile=2"], **SMALL)
    characters = dict(run.table("agents").select("agent", "personality").rows())
    reflections = run.table("memories").filter(kind="reflection").select("agent", "text").rows()
    shown_to_its_owner = 0
    for agent, request in run.table("model_calls").select("agent", "request").rows():
        prompt = "\n".join(m.get("content") or "" for m in json.loads(request)["messages"])
        assert not any(word in prompt for word in ("mock/", "scripted", "hostile"))
        assert [owner for owner, text in characters.items() if text in prompt] == [agent]
        own = [text for owner, text in reflections if owner == agent]
        assert not [text for _, text in reflections if text in prompt and text not in own]
        shown_to_its_owner += any(text in prompt for text in own)
    assert shown_to_its_owner


def test_reading_needs_no_scenario(db, monkeypatch):
    name = longtown.run(db=db, **SMALL).name
    monkeypatch.setattr(registry, "STANDARD", {})
    run = longtown.open_run(name, db=db)
    assert run.table("agents").height == 4
    assert run.table("metrics")["day"].to_list() == [1, 2]


@pytest.mark.slow
def test_only_one_process_advances_a_run(any_db):
    process = start("run", "--name", "held", "--realtime", 1, "--db", any_db)
    try:
        wait_for_tick(process, any_db, 1)
        assert longtown.open_run("held", db=any_db).status == "running"
        second = shell("resume", "held", "--db", any_db)
        assert (second.returncode, "another process" in second.stderr) == (2, True)
        with pytest.raises(longtown.BadInput, match="is running"):
            longtown.remove_run("held", db=any_db)
    finally:
        process.terminate()
        process.communicate()
    assert process.returncode == 130


def test_a_plugin_that_changes_a_list_in_place_is_told_so(db, tmp_path):
    plugin = tmp_path / "hoard.py"
    plugin.write_text(HOARD)
    with pytest.raises(longtown.BadInput, match="the hoard 'all' was changed in place"):
        longtown.run(db=db, plugins=[str(plugin)], model="scripted/hoarder", agents=1, days=0.1)
