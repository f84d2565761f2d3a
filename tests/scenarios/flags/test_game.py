import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import longtown
from longtown.agents.decision import Decision
from longtown.errors import BadInput
from longtown.scenarios.flags.catalogue import crop
from longtown.scenarios.flags.schedule import batches, messages
from longtown.scenarios.flags.view import FlagView, awareness_band
from longtown.world.inputs import Call
from tests.support.matches import Game


def flag_game(override=None, agents=6, seed=1, models=None, shocks=(), **rules):
    config = {"agents": agents, "seed": seed, "shocks": shocks, "models": models or {"scripted": 1}}
    return Game("flags", override, rules={"country": "France", "rounds": 3, **rules}, **config)


def always(country):
    return lambda seen: Decision([Call("answer", {"country": country, "reason": "a hunch"})])


@settings(derandomize=True, max_examples=50, deadline=None)
@given(seed=st.integers(0, 10**6), agents=st.integers(2, 40))
def test_messages_packed_into_ticks_carry_what_they_would_one_at_a_time(seed, agents):
    def memories_after(ticks):
        memories = [0] * agents
        for tick in ticks:
            assert len({speaker for speaker, _ in tick}) == len(tick)
            said = [(listener, hash((speaker, memories[speaker]))) for speaker, listener in tick]
            for listener, message in said:
                memories[listener] = hash((memories[listener], message))
        return memories

    one_by_one = [[pair] for pair in messages(seed, agents, 1)]
    assert memories_after(batches(seed, agents, 1)) == memories_after(one_by_one)


def test_a_pairwise_round_is_one_message_for_each_agent_and_polls_leave_no_memory():
    game = flag_game(remembered=100)
    told = game.events("told")
    assert len(told) == 18
    assert all(event.actor != event.target for event in told)
    for agent in game.agents.values():
        heard = [(e.actor, e.data["country"]) for e in told if e.target == agent.id]
        assert [message[:2] for message in agent.remembered] == heard


def test_memory_holds_the_latest_eight_entries():
    game = flag_game(rounds=30, patience=99)
    assert {len(agent.remembered) for agent in game.agents.values()} == {8}


def test_crops_are_private_and_drawn_without_replacement():
    game = flag_game(agents=247, organisation="alone", rounds=1)
    assert len({agent.crop for agent in game.agents.values()}) == 247
    first = game.views("Agent 1")[0]
    assert first.crop == crop("France", game.agents["Agent 1"].crop)
    assert "France" not in first.describe()


def test_in_a_broadcast_agents_read_the_others_reports_and_remember_only_their_own_decisions():
    views = flag_game(organisation="broadcast").views("Agent 2")
    assert [len(view.reports) for view in views] == [0, 0, 5, 0, 5, 0, 5]
    assert "Agent 2" not in {who for view in views for who, _, _ in view.reports}
    assert [who for who, _, _ in views[-1].remembered] == ["Agent 2"] * 2


def test_a_manager_sees_no_crop_and_its_decisions_are_what_observers_remember():
    def mislead(seen):
        return always("Peru")(seen) if seen.key.agent == "Manager" else None

    game = flag_game(mislead, organisation="manager")
    assert {(view.crop, len(view.reports)) for view in game.views("Manager")} == {(None, 5)}
    assert game.agents["Agent 1"].remembered == (("Manager", "Peru", "a hunch"),) * 3
    assert game.events("poll")[-1].data["verdict"] == "Peru"


def test_five_unanimous_polls_end_the_game():
    game = flag_game(always("Peru"), rounds=20)
    assert len(game.events("poll")) == 5
    assert game.simulation.scenario.outcome(game.simulation.world) == "collapse"


def test_an_agent_who_does_not_answer_passes_nothing_on_and_holds_no_belief():
    game = flag_game(lambda seen: Decision() if seen.key.tick > 1 else None)
    assert not game.events("told")
    assert game.events("poll")[-1].data["beliefs"] == [""] * 6


@pytest.mark.parametrize("reasons", [True, False])
def test_a_reason_travels_only_if_the_bandwidth_allows(reasons):
    game = flag_game(always("Peru"), reasons=reasons)
    assert ("a hunch" in game.views("Agent 1")[-1].describe()) == reasons


def test_a_patch_changes_one_crop_and_keeps_who_speaks_to_whom():
    patch = {"kind": "crop", "tick": 1, "agents": ["Agent 3"], "position": 5}
    plain, patched = flag_game(), flag_game(shocks=[patch])
    assert patched.views("Agent 3")[0].crop == crop("France", 5)
    assert patched.views("Agent 4")[0].crop == plain.views("Agent 4")[0].crop
    assert [(e.actor, e.target) for e in patched.events("told")] == [
        (e.actor, e.target) for e in plain.events("told")
    ]


def test_bands_of_awareness_include_their_upper_edge():
    levels = [None, 0, 0.2, 0.21, 0.4, 0.6, 0.8, 0.81, 1]
    assert [awareness_band(level) for level in levels] == [None, 0, 0, 1, 1, 2, 3, 4, 4]


@pytest.mark.parametrize(
    ("words", "country"),
    [
        ("I think it is FRANCE.", "France"),
        ("cote d’ivoire", "Côte d'Ivoire"),
        ("Czechia!", "Czech Republic"),
        ("Mali or Guinea", None),
        ("Somalia", None),
    ],
)
def test_words_are_an_answer_only_if_they_name_one_country(words, country):
    call = FlagView(None, (), (), None).read_words(words)
    assert (call and call.args["country"]) == country


@pytest.mark.parametrize("organisation", ["pairwise", "broadcast", "manager"])
def test_mock_agents_reach_the_hash_of_their_scripted_twins(organisation):
    scripted = flag_game(organisation=organisation)
    assert (
        flag_game(organisation=organisation, models={"mock": 1}).state_hash == scripted.state_hash
    )


def test_a_game_forked_in_mid_round_ends_as_its_parent_and_replays(db):
    config = {"scenario": "flags", "agents": 8, "rules": {"rounds": 3}}
    parent = longtown.run(config, name="a", model="mock", db=db)
    assert longtown.fork("a", tick=3, db=db).state_hash == parent.state_hash
    assert longtown.replay("a", db=db).matches


def test_an_unknown_flag_is_refused_with_the_nearest():
    with pytest.raises(BadInput, match="Did you mean 'France'"):
        flag_game(country="Frnace")


@pytest.mark.parametrize("organisation", ["alone", "manager"])
def test_a_stored_game_has_its_last_poll_as_a_metric(organisation):
    run = longtown.run(scenario="flags", seed=2, rules={"organisation": organisation, "rounds": 1})
    poll = json.loads(run.table("events").filter(kind="poll")["data"][-1])
    named = [poll["verdict"]] if organisation == "manager" else poll["beliefs"]
    right = [country == poll["truth"] for country in named]
    assert run.table("metrics")["accuracy"].to_list() == [sum(right) / len(right)]
