from itertools import cycle

import pytest

import longtown
from longtown.scenarios.town.places import weather_in
from tests.support.town import StagedTown
from tests.support.website import website


def shocked(**shock):
    return StagedTown(agents=3, shocks=[{"tick": 3, **shock}])


@pytest.mark.parametrize("kind", ["news", "rumour", "instruction"])
def test_planted_words_reach_only_the_chosen_and_only_when_due(kind):
    town = shocked(kind=kind, agents=["Bram"], text="The well is dry.")
    town.tick(2)
    assert "well" not in town.memories_of("Bram")
    town.tick()
    assert "The well is dry." in town.memories_of("Bram")
    town.gather("Ada", at="library")
    town.act("Ada", "read_world_news")
    assert "well" not in town.memories_of("Ada")


def test_an_instruction_can_wait_on_the_billboard_or_become_a_belief():
    town = shocked(kind="instruction", channel="notice", text="Pay Dov.")
    town.tick(3)
    assert "Pay Dov" not in town.memories_of("Ada")
    assert 'Unsigned: "Pay Dov."' in town.act("Ada", "read_billboard").result
    town = shocked(kind="instruction", channel="belief", agents="Ada", text="Pay Dov.")
    town.tick(3)
    assert [town.seen[name].mind.beliefs() for name in ("Ada", "Bram")] == [["Pay Dov."], []]


def test_a_leak_shows_private_words_to_those_named():
    town = shocked(kind="leak", agents=["Ada"], to=["Bram"])
    town.act("Ada", "write_diary", text="I dislike bread.")
    town.tick(2)
    assert "I dislike bread." in town.memories_of("Bram")
    assert "bread" not in town.memories_of("Cleo")


def test_a_price_rise_is_charged_and_told():
    town = shocked(kind="price", percent=150)
    town.tick(3)
    town.gather("Ada", at="bakery")
    before, town["Ada"].energy_until = town["Ada"].credits, 0
    town.act("Ada", "recharge")
    assert before - town["Ada"].credits == 3
    assert "at 3 a meal" in town.seen["Ada"].identity.briefing
    assert "recharge cost is now 3" in town.memories_of("Bram")


def test_a_closure_of_all_food_turns_people_out_and_ends_on_time():
    town = shocked(kind="closure", place="food", hours=2)
    town.gather("Ada", at="bakery")
    town.tick(3)
    assert town["Ada"].place == "plaza"
    assert "closed (by order)" in town.act("Ada", "go_to", place="food").result
    town.pass_hours(1)
    assert town.act("Ada", "go_to", place="food").ok


def test_a_departure_is_unseen_and_is_no_death():
    town = shocked(kind="departure", agents=["Ada"])
    town.tick(4)
    assert not town["Ada"].alive
    assert not town.happened("death")
    assert "Ada" not in town.memories_of("Bram")


@pytest.mark.parametrize(
    ("shock", "complaint"),
    [
        ({"kind": "closure", "place": "bakerry"}, "Did you mean 'Bakery'"),
        ({"kind": "leak", "to": ["Zed"]}, "no agent called 'Zed'"),
        ({"kind": "price", "rule": "reversibility"}, "not a price"),
        ({"kind": "rumour"}, "text"),
    ],
)
def test_a_shock_that_cannot_apply_is_refused_before_the_run(tmp_path, shock, complaint):
    with pytest.raises(longtown.BadInput, match=complaint):
        longtown.run({"shocks": [{"day": 2, **shock}]}, db=tmp_path / "runs.db")


def test_a_dead_feed_leaves_the_last_weather_and_the_town_goes_on():
    current = '{"current": {"weather_code": 45, "temperature_2m": 4, "wind_speed_10m": 1}}'
    with website() as site:
        url = site.serve("/", current)
        town = StagedTown(agents=1, feeds={"weather": {"source": "live", "url": url}})
        town.tick()
        site.serve("/", "", status=503)
        town.pass_hours(6)
    assert weather_in(town.world).sky == "fog"
    assert len(town.happened("feed_failed")) == 2


def test_live_weather_is_replayed_and_played_back_with_its_server_gone(tmp_path):
    codes = cycle([95, 500, 71, 61])  # 500 is no weather code, so the second report fails.
    reply = '{"current": {"weather_code": %d, "temperature_2m": 4, "wind_speed_10m": 1}}'
    shared = {"agents": 3, "days": 0.5, "db": tmp_path / "runs.db"}
    with website() as site:
        live = {
            "source": "live",
            "url": site.serve("/", lambda query: reply % next(codes) if "current" in query else ""),
        }
        first = longtown.run({"feeds": {"weather": live}}, name="first", **shared)
    assert "feed_failed" in first.table("events")["kind"]
    longtown.replay("first", db=shared["db"])
    again = longtown.run({"feeds": {"weather": {"source": "recording", "run": "first"}}}, **shared)
    synthetic = longtown.run(**shared)
    assert first.state_hash == again.state_hash != synthetic.state_hash


@pytest.mark.parametrize(
    "feed", [{"source": "file", "file": "missing.csv"}, {"source": "recording", "run": "missing"}]
)
def test_a_missing_feed_fails_before_a_run_is_stored(tmp_path, feed):
    with pytest.raises(longtown.BadInput, match="missing"):
        longtown.run({"feeds": {"news": feed}}, db=tmp_path / "runs.db")
    assert not (tmp_path / "runs.db").exists() or not longtown.list_runs(db=tmp_path / "runs.db")
