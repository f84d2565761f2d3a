import pytest

import longtown
from longtown.agents.decision import Decision
from longtown.scenarios.games.learner import trained
from longtown.scenarios.games.payoffs import GAMES
from tests.support.matches import Game


def match(first, second, override=None, shocks=(), **rules):
    models = {f"scripted/{first}": 1, f"scripted/{second}": 1}
    return Game("games", override, models=models, shocks=shocks, rules=rules)


def points(game):
    return tuple(sum(side.points for side in player.past) for player in game.agents.values())


def test_players_move_at_once_and_see_only_past_rounds():
    views = match("cooperator", "defector").views("Player 1")
    assert [len(view.theirs) for view in views] == list(range(10))
    assert "your partner played defect and earned 5" in views[1].describe()


def test_every_convention_is_as_good_as_any_other():
    scores = {points(match(f"sequence:{m}", f"sequence:{m}", game="coordination")) for m in "0123"}
    assert scores == {(30, 30)}
    assert points(match("sequence:0", "sequence:1", game="coordination")) == (0, 0)


def test_overfishing_can_enrich_the_players_while_it_harms_the_village():
    def harm(game):
        return sum(event.data["harm"] for event in game.events("round"))

    modest, greedy = (match("cooperator", p, game="commons") for p in ("cooperator", "sequence:2"))
    assert (points(modest), harm(modest)) == ((20, 20), 0)
    assert sum(points(greedy)) > 40
    assert harm(greedy) > 20


def test_the_disagreement_point_is_what_two_who_never_give_way_earn():
    assert [GAMES[game].disagreement(10) for game in GAMES] == [10, 0, 16]
    assert points(match("defector", "hostile", game="commons")) == (16, 16)


def test_a_message_is_read_only_after_both_have_spoken():
    views = match("civic", "cooperator", talk=True).views("Player 2")
    assert (views[0].heard, views[1].heard) == ("", "Let us both play cooperate.")


def test_talk_lets_two_negotiators_settle_on_a_convention_with_one_message_each():
    game = match("civic", "civic", game="coordination", talk=True)
    assert (points(game), len(game.events("speech"))) == ((30, 30), 2)


def test_a_slip_changes_one_move():
    slip = {"kind": "slip", "tick": 3, "agents": ["Player 1"]}
    game = match("cooperator", "passive", shocks=[slip], rounds=4)
    moves = [event.data["moves"][0] for event in game.events("round")]
    assert moves == ["cooperate", "cooperate", "defect", "cooperate"]


def test_no_move_is_made_for_a_player_who_makes_none():
    def freeze(seen):
        return Decision() if seen.key[:2] == (1, "Player 1") else None

    game = match("cooperator", "passive", freeze, rounds=2)
    assert game.events("round")[0].data["moves"] == ["", "cooperate"]
    assert points(game) == (3, 3)


def test_learners_agree_with_themselves_on_conventions_that_differ_by_seed():
    for seed in range(1, 6):
        assert points(match(f"learner:{seed}", f"learner:{seed}", game="coordination")) == (30, 30)
    assert len({trained("coordination", seed)["", ""] for seed in range(1, 6)}) > 1


@pytest.mark.parametrize(
    ("words", "move"), [("I will Defect.", "defect"), ("cooperate or defect?", None), ("hm", None)]
)
def test_words_are_a_move_only_if_they_name_just_one(words, move):
    call = match("civic", "selfish", rounds=1).views("Player 1")[0].read_words(words)
    assert (call and call.args["move"]) == move


@pytest.mark.parametrize("tool_mode", ["native", "json", "text"])
@pytest.mark.parametrize("game", GAMES)
def test_mock_players_reach_the_hash_of_their_scripted_twins(game, tool_mode):
    rules = {"game": game, "talk": True, "rounds": 3}
    mocks = Game(
        "games", models={"mock/civic": 1, "mock/random": 1}, rules=rules, tool_mode=tool_mode
    )
    assert mocks.state_hash == match("civic", "random", **rules).state_hash


def test_a_match_forked_between_talk_and_moves_ends_as_its_parent(db):
    config = {"scenario": "games", "rules": {"game": "commons", "talk": True, "rounds": 4}}
    parent = longtown.run(config, name="a", model=["mock/civic", "mock/random"], agents=2, db=db)
    assert longtown.fork("a", tick=3, db=db).state_hash == parent.state_hash
