import pytest

import longtown
from longtown.experiments.progress import Progress, reporting_to
from tests.support.endpoint import Endpoint
from tests.support.studies import CIVIC, hashes, small_study
from tests.support.wire import Fault

PRICED = {
    "agents": 2,
    "tick_minutes": 480,
    "endpoints": {"mock": {"price": {"input": 1, "output": 5}}},
}
MOCKS = {"a": {"models": {"mock/civic": 2}}, "b": {"models": {"mock/selfish": 2}}}
FRAGILE = """
from pathlib import Path
from longtown.extend import Decision, policy

@policy
def fragile(seen):
    if Path(__file__).with_name("broken").exists():
        raise RuntimeError("out of order")
    return Decision([], "idle")
"""


class Stopped(Progress, list):
    def run_stopped(self, run, *_):
        self.append(run.name)


def run(data, db, **options):
    return longtown.study(data, db=db, **{"workers": 1} | options)


def test_conditions_share_starting_states_and_whole_seeds_go_first(db):
    with reporting_to(order := Stopped()):
        study = run(small_study(), db)
    assert order == ["small-civic-s1", "small-mixed-s1", "small-civic-s2", "small-mixed-s2"]
    first, second, third, _ = (each.run.initial_hash for each in study.runs)
    assert first == second != third
    assert (study.status, study.complete_seeds) == ("finished", [1, 2])


@pytest.mark.slow
def test_a_study_grown_by_seeds_and_days_equals_one_run_at_once(any_db, tmp_path):
    run(small_study(seeds=1), any_db)
    grown = run(small_study(days=2), any_db)
    assert hashes(grown) == hashes(run(small_study(days=2), tmp_path / "whole.db"))


def test_a_finished_study_plays_nothing_again_and_keeps_seeds_that_the_file_drops(db):
    run(small_study(), db)
    with reporting_to(played := Stopped()):
        again = run(small_study(seeds=[2]), db)
    assert (played, again.complete_seeds) == ([], [1, 2])


@pytest.mark.slow
def test_two_workers_reach_the_hashes_of_one(db, tmp_path):
    serial = run(small_study(), tmp_path / "serial.db")
    assert hashes(run(small_study(), db, workers=2)) == hashes(serial)


def test_a_condition_cannot_change_once_it_has_runs_but_its_address_can(db):
    run(small_study(seeds=1), db)
    with pytest.raises(longtown.BadInput, match=r"'memory\.episodic' of condition 'civic'"):
        run(small_study({"memory": {"episodic": False}}), db)
    assert run(small_study({"concurrency": 2}), db).status == "finished"


@pytest.mark.parametrize("name", ["small-civic-s1", "small-civic-s1-without-1"])
def test_a_run_that_only_shares_a_name_is_left_alone(db, name):
    longtown.run(name=name, days=0.1, agents=2, seed=1, db=db)
    with pytest.raises(longtown.BadInput, match=f"needs the name '{name}'"):
        run(small_study({"shocks": [{"kind": "news", "tick": 2, "text": "Rain."}]}), db)


@pytest.mark.slow
def test_a_pilot_keeps_its_day_and_projects_what_the_study_then_costs(db, tmp_path):
    data = small_study(PRICED, conditions=MOCKS, days=2, budget=100)
    pilot = run(data, db, pilot=True)
    assert [each.run and each.run.days for each in pilot.runs] == [1, 1, None, None]
    projection = pilot.projection
    assert projection.cost_usd == pytest.approx(pilot.cost_usd * 2 * 2)
    assert projection.seeds_in_budget == int(100 / (pilot.cost_usd * 2))
    assert projection.hours > 0

    whole, fresh = run(data, db), run(data, tmp_path / "fresh.db")
    assert (hashes(whole), whole.cost_usd) == (hashes(fresh), fresh.cost_usd)


@pytest.mark.slow
def test_one_budget_buys_whole_seeds_and_a_larger_one_goes_on(db, tmp_path):
    data = small_study(PRICED, conditions=MOCKS, seeds=3)
    fresh = run(data, tmp_path / "fresh.db")

    inside_a_run = run(data, db, budget=fresh.cost_usd / 20)
    assert [each.status for each in inside_a_run.runs[:3]] == ["paused", "waiting", "waiting"]
    assert "study's budget" in inside_a_run.reason

    assert run(data, db).cost_usd == inside_a_run.cost_usd, "the cap outlasts its flag"

    between_seeds = run(data, db, budget=fresh.cost_usd / 2)
    assert (between_seeds.status, between_seeds.complete_seeds) == ("paused", [1])
    assert {each.status for each in between_seeds.runs[2:]} == {"waiting"}

    done = run(data, db, budget=fresh.cost_usd * 2)
    assert (hashes(done), done.cost_usd) == (hashes(fresh), pytest.approx(fresh.cost_usd))


def test_a_run_resumed_by_hand_stays_within_its_studys_budget_unless_given_its_own(db):
    data = small_study(PRICED, conditions={"a": MOCKS["a"]}, seeds=1)
    first_day = run(data, db, budget=9).cost_usd
    study = run(data, db, budget=first_day * 1.5)
    name = study.runs[0].run.name

    with pytest.raises(longtown.Paused, match=f"study's budget.*resume {name} .*--budget USD"):
        longtown.resume(name, days=5, db=db)
    assert first_day * 1.5 <= longtown.open_study(study).cost_usd < first_day * 2
    assert longtown.resume(name, budget=9, db=db).status == "finished"


def test_a_new_model_is_not_probed_once_the_studys_budget_is_spent(db):
    new = {"openai/new": {"price": {"input": 1, "output": 1}}}
    with Endpoint() as endpoint:
        world = PRICED | {"api_base": endpoint.url, "endpoints": PRICED["endpoints"] | new}
        name = run(small_study(world, conditions=MOCKS), db, budget=1e-9).runs[0].run.name
        with pytest.raises(longtown.BadInput, match=r"study's budget.*nothing was sent"):
            longtown.intervene(name, [{"kind": "model", "model": "openai/new"}], db=db)
    assert endpoint.requests == []


def test_a_studys_budget_refuses_a_new_model_of_unknown_price(db):
    with Endpoint() as endpoint:
        world = PRICED | {"api_base": endpoint.url}
        name = run(small_study(world, conditions=MOCKS), db, budget=1e-9).runs[0].run.name
        with pytest.raises(longtown.BadInput, match="needs the price of openai/new"):
            longtown.intervene(name, [{"kind": "model", "model": "openai/new"}], db=db)
    assert endpoint.requests == []


def test_a_studys_budget_refuses_a_run_that_is_resumed_without_its_price(db):
    with Endpoint() as endpoint:
        priced = {"openai/loop": {"price": {"input": 1, "output": 1}}}
        world = PRICED | {"api_base": endpoint.url, "endpoints": priced}
        data = small_study(world, conditions={"a": {"models": {"openai/loop": 2}}}, seeds=1)
        name = run(data, db, budget=9).runs[0].run.name
        sent = len(endpoint.requests)
        with pytest.raises(longtown.BadInput, match="needs the price of openai/loop"):
            longtown.resume(name, days=2, unset=['endpoints."openai/loop".price'], db=db)
    assert len(endpoint.requests) == sent


def test_replies_paid_for_within_the_first_tick_are_not_paid_again(db):
    data = small_study(PRICED, conditions=MOCKS, budget=1e-9)
    first = run(data, db)
    assert first.runs[0].run.tick == 0 < first.cost_usd
    second = run(data, db, budget=first.cost_usd * 1.01)
    assert second.cost_usd > first.cost_usd
    assert run(data, db, budget=0).cost_usd == second.cost_usd


def test_a_condition_that_never_played_can_be_corrected(db):
    run(small_study(PRICED, conditions=MOCKS, seeds=1, budget=1e-9), db)
    corrected = small_study(
        PRICED | {"memory": {"capacity": 50}}, conditions=MOCKS, seeds=1, budget=9
    )
    assert [each.run.config["memory"]["capacity"] for each in run(corrected, db).runs] == [50, 50]


@pytest.mark.slow
def test_what_a_corrected_condition_had_paid_stays_in_the_cost_and_the_budget(db):
    def with_capacity(capacity, budget):
        world = PRICED | {"memory": {"capacity": capacity}}
        return run(small_study(world, conditions=MOCKS, seeds=1), db, budget=budget)

    wasted = with_capacity(40, 1e-9).cost_usd
    still_spent = with_capacity(50, 1e-9)
    assert (still_spent.status, still_spent.cost_usd) == ("paused", wasted)
    assert not any(each.run.model_calls for each in still_spent.runs if each.run)

    done = with_capacity(60, 9)
    of_runs = sum(each.run.cost_usd for each in done.runs)
    assert longtown.open_study(done).cost_usd == pytest.approx(wasted + of_runs)
    assert wasted > 0


@pytest.mark.slow
def test_a_forgotten_flag_does_not_bring_back_the_files_budget_but_a_new_figure_counts(db):
    data = small_study(PRICED, conditions=MOCKS, seeds=1, budget=100)
    assert run(data, db, budget=1e-9).status == "paused"
    assert run(data, db).status == "paused"
    assert run(data | {"budget": 200}, db).status == "finished"


def test_runs_that_the_file_no_longer_names_do_not_keep_it_paused(db):
    run(small_study(days=2), db, pilot=True)
    narrowed = run(small_study(days=2, seeds=[2], conditions={"civic": CIVIC}), db)
    assert (narrowed.status, narrowed.complete_seeds) == ("finished", [2])
    assert narrowed.counts["paused"] == 2


def test_a_number_of_seeds_takes_those_that_the_file_lists_first(db):
    data = small_study(seeds=[70, 30], days=0.25)
    assert run(data, db, seeds=1).complete_seeds == [70]
    assert run(data, db, seeds=3).complete_seeds == [30, 70, 71]


def test_a_shock_spelt_another_way_is_no_change(db):
    rumour = {"kind": "rumour", "tick": 3, "text": "The well is poisoned."}
    run(small_study({"shocks": [rumour]}, seeds=1), db)
    respelt = {"Kind": "Rumour", "tick": "3", "text": rumour["text"]}
    assert run(small_study({"shocks": [respelt]}, seeds=1), db).status == "finished"
    with pytest.raises(longtown.BadInput, match="'shocks' of condition"):
        run(small_study({"shocks": [rumour | {"tick": 2}]}, seeds=1), db)


def test_a_study_knows_its_database_and_can_be_removed(any_db):
    study = run(small_study(seeds=1, days=0.25), any_db)
    assert longtown.list_studies(db=any_db) == [longtown.open_study(study)] == [study]
    assert longtown.remove_study(study) == ["small-civic-s1", "small-mixed-s1"]
    assert longtown.list_studies(db=any_db) == longtown.list_runs(db=any_db) == []


def test_a_failed_run_is_shown_as_failed_and_tried_again(db, tmp_path):
    (tmp_path / "fragile.py").write_text(FRAGILE)
    (tmp_path / "broken").touch()
    fragile = {"models": {"scripted/fragile": 4}, "plugins": [str(tmp_path / "fragile.py")]}
    data = small_study(conditions={"fragile": fragile, "civic": CIVIC})

    study = run(data, db)
    assert [each.status for each in study.runs] == ["failed", "finished"] * 2
    assert (study.status, study.runs[0].run.outcome) == ("failed", None)
    assert "out of order" in study.reason

    (tmp_path / "broken").unlink()
    assert run(data, db).status == "finished"


def test_a_planted_item_gets_a_fork_that_equals_a_world_never_given_it(db):
    rumour = {"kind": "rumour", "tick": 3, "text": "The well is poisoned."}
    conditions = {"told": {"shocks": [rumour]}, "quiet": {}}
    ends = hashes(run(small_study(seeds=1, conditions=conditions), db))
    assert ends["small-told-s1-without-1"] == ends["small-quiet-s1"] != ends["small-told-s1"]


def test_a_dry_run_counts_every_run(tmp_path):
    data = small_study(PRICED, conditions=MOCKS, repeats=3)
    projection = longtown.estimate_study(data, workers=1)
    actual = run(data | {"repeats": 1}, tmp_path / "real.db").cost_usd
    assert projection.runs == 12
    assert projection.cost_usd == pytest.approx(3 * actual, rel=0.5)


def test_a_remote_scheduler_needs_postgresql(db, monkeypatch):
    monkeypatch.setattr(
        "longtown.experiments.workers.Cluster", lambda *_: pytest.fail("It connected.")
    )
    with pytest.raises(longtown.BadInput, match="cannot share a SQLite file"):
        run(small_study(), db, scheduler="tcp://head-node.invalid:8786")


def test_a_control_fork_paused_in_its_first_tick_keeps_what_it_paid_for(db):
    rumour = {"kind": "rumour", "tick": 1, "text": "The well has been poisoned."}
    data = small_study(PRICED | {"shocks": [rumour], "models": {"mock": 4}}, conditions={}, seeds=1)
    alone = run(data | {"control_forks": False}, db)
    paused = run(data, db, budget=alone.cost_usd * 1.001)
    assert paused.runs[1].run.tick == 0 < paused.runs[1].run.cost_usd
    assert run(data, db, budget=0).cost_usd == paused.cost_usd


def test_a_cap_taken_out_of_the_file_is_lifted_from_the_runs_that_it_paused(db):
    capped = small_study(PRICED | {"budget": 1e-9}, conditions=MOCKS, seeds=1)
    assert run(capped, db).status == "paused"
    assert run(small_study(PRICED, conditions=MOCKS, seeds=1), db).status == "finished"


def served(endpoint, **table):
    own = {"model": "openai/loop", "price": {"input": 1, "output": 1}} | table
    world = {"api_base": endpoint.url, "models": {"mine": 4}, "endpoints": {"mine": own}}
    return small_study(world, conditions={}, seeds=1)


def test_a_spent_budget_pays_for_no_probe_and_stops_no_scripted_study(db):
    with Endpoint() as endpoint:
        study = run(served(endpoint), db, budget=0)
    assert (study.status, endpoint.requests) == ("paused", [])
    assert "study's budget" in study.reason
    assert run(small_study(name="free", seeds=1), db, budget=0).status == "finished"


@pytest.mark.parametrize(
    "use",
    [
        {"shocks": [{"kind": "model", "tick": 1, "model": "mine"}]},
        {"memory": {"embedding_model": "mine"}},
    ],
)
def test_a_spent_budget_pays_for_no_probe_of_a_model_outside_the_cast(db, use):
    with Endpoint() as endpoint:
        data = served(endpoint)
        data["world"] |= {"models": {"scripted": 4}} | use
        assert (run(data, db, budget=0).status, endpoint.requests) == ("paused", [])


def test_a_quota_spent_at_the_probe_pauses_the_study_like_any_other(db):
    with Endpoint(reply=lambda _: Fault(402, "Insufficient credit")) as endpoint:
        study = run(served(endpoint), db, pilot=True)
    assert study.status == "paused" and "Insufficient credit" in study.reason


def test_a_pilot_knows_the_rate_limit_of_a_model_under_a_name_of_its_own(db):
    table = {"model": "mock/civic", "requests_per_minute": 1}
    data = small_study({"models": {"mine": 4}, "endpoints": {"mine": table}}, conditions={})
    pilot = run(data | {"days": 2}, db, pilot=True)
    assert pilot.projection.hours == pytest.approx(pilot.projection.model_calls / 60)
