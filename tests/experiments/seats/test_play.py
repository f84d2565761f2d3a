import asyncio
import json
from dataclasses import asdict

import pytest

import longtown

SMALL = {"model": {"outside": 1, "scripted": 2}, "days": 1, "tick_minutes": 240}


def greet(turn):
    if turn.purpose == "reflection":
        first = turn.tools[0]["function"]["parameters"]["properties"]["episodes"]["items"]["enum"][
            0
        ]
        turn.act({"tool": "reflect", "args": {"reflection": "A fine day.", "episodes": [first]}})
    elif turn.purpose == "turn":
        turn.act(f'say {{"text": "Hello at {turn.tick}."}}', "wait", reason="To be kind.")
    else:
        turn.act()


def played(**settings):
    game = longtown.play(**settings)
    for turn in game:
        greet(turn)
    return game.run


def test_a_players_moves_are_stored_like_a_models_replies_and_replay(db):
    game, turns = longtown.play(**SMALL, budget=1, db=db), []
    for turn in game:
        turns.append(json.loads(json.dumps(asdict(turn))))
        greet(turn)

    run = game.run
    assert (run.status, run.cost_usd, run.model_calls) == ("finished", 0, len(turns))
    assert {turn["agent"] for turn in turns} == {"Ada"}
    assert [result["tool"] for result in turns[1]["results"]] == ["say", "wait"]
    reasons = run.table("decisions").filter(agent="Ada")["reason"].to_list()
    assert (reasons[0], reasons[-1]) == ("To be kind.", "A fine day.")
    assert longtown.replay(run).matches


def test_a_player_is_shown_exactly_what_a_model_is_sent(db):
    mocked = longtown.run(**SMALL | {"model": {"mock/civic": 1, "scripted": 2}}, db=db)
    sent = json.loads(mocked.table("model_calls")["request"][0])
    with longtown.play(**SMALL, db=db) as game:
        turn = next(game)
    assert (turn.messages, turn.tools) == (sent["messages"], sent["tools"])


@pytest.mark.parametrize(
    ("call", "complaint"),
    [
        ('say {"text": "Hi', "not JSON"),
        ("say Hello", "cannot be read"),
        ('sya {"text": "Hi"}', "Did you mean 'say'"),
        ("say {}", "'text' of say"),
        ('say {"text": "Hi", "loud": true}', "no argument 'loud'"),
        ('use_tool {"tool": "say", "arguments": "{\\"text"}', "use_tool cannot be read"),
        ({"tool": "say", "args": [1]}, "cannot be read"),
    ],
)
def test_a_call_that_cannot_be_read_costs_no_turn(db, call, complaint):
    with longtown.play(**SMALL, db=db) as game:
        turn = next(game)
        with pytest.raises(longtown.BadInput, match=complaint):
            turn.act('say {"text": "Never said."}', call)
        with pytest.raises(longtown.BadInput, match="has not been answered"):
            next(game)
        turn.act('think {"text": "Again."}')
        later = next(game)
    assert (later.tick, later.step, later.calls_left) == (1, 1, turn.calls_left - 1)


def test_a_game_that_is_left_resumes_to_the_same_world(db):
    whole = played(**SMALL, db=db)
    for turn in longtown.play(**SMALL, name="left", db=db):
        if turn.tick == 3:
            break
        greet(turn)
    assert longtown.open_run("left", db=db).status == "interrupted"
    assert played(resume="left", db=db).state_hash == whole.state_hash
    assert longtown.fork(whole, tick=2).state_hash == whole.state_hash


def test_it_plays_under_a_running_event_loop_and_in_any_scenario(db):
    async def cell():
        game = longtown.play(scenario="games", model={"outside": 1, "scripted": 1}, db=db)
        turn = next(game)
        turn.act()
        async for turn in game:
            turn.act()
        return game.run

    assert asyncio.run(cell()).status == "finished"


def test_a_world_with_no_outside_seat_is_refused(db):
    with pytest.raises(longtown.BadInput, match="No seat is played from outside"):
        longtown.play(days=1, db=db)
