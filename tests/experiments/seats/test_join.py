import asyncio
import json
import re
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress

import pytest
from typer.testing import CliRunner

import longtown
from longtown.cli.app import app
from longtown.experiments.seats.seat import Seat
from tests.support.shell import COMMAND, shell, shell_json, start
from tests.support.waiting import wait_for

SMALL = {"days": 1, "tick_minutes": 480, "name": "town"}


@contextmanager
def world(db, **settings):
    """A town in a thread. At the end, Ada's player passes until it is over."""
    settings = SMALL | {"model": {"outside": 1, "scripted/passive": 1}} | settings
    thread = threading.Thread(target=longtown.run, kwargs=settings | {"db": db}, daemon=True)
    thread.start()
    wait_for(lambda: started(db))
    yield
    with Seat("town", "Ada", db) as seat:
        while (sight := seat.look()).turn:
            seat.note_shown(sight)
            seat.act([])
    thread.join()


def started(db):
    with suppress(longtown.BadInput):
        return longtown.list_runs(db=db)


def join(db, *words, agent="Ada", typed=""):
    words = ["join", "town", "--agent", agent, "--db", db, *words]
    done = CliRunner().invoke(app, words, input=typed)
    return done.output + str(done.exception or "")


def said(db):
    actions = longtown.open_run("town", db=db).table("actions").filter(agent="Ada", tool="say")
    return [json.loads(args)["text"] for args in actions["args"]]


def test_a_look_shows_everything_and_a_move_only_what_is_new(any_db):
    with world(any_db):
        first = join(any_db, "--look")
        wait_for(lambda: longtown.open_run("town", db=any_db).reason)
        assert longtown.open_run("town", db=any_db).reason == "Waiting for the player of Ada."
        assert "Did you mean 'say'" in join(any_db, "--call", 'sya {"text": "No."}')
        then = join(any_db, "--call", 'say {"text": "Hello"}', "--call", "list_citizens")
    assert "You are Ada." in first
    assert "- say(text" in first
    assert "say: You said" in then
    assert "list_citizens: " in then
    assert "You are Ada." not in then
    assert "- say(text" not in then
    assert said(any_db) == ["Hello"]
    assert "has finished, with the outcome 'apathetic'. Nothing was done." in join(any_db, "--pass")


def test_a_result_that_came_before_the_night_is_not_repeated_in_the_morning(db):
    with world(db, days=2, tick_minutes=1440):
        night = join(db, "--call", 'say {"text": "Hello"}', "--call", "wait")
        morning = join(db, "--pass")
    assert 'say: You said: "Hello"' in night
    assert "day 2 07:00: turn" in morning
    assert '- You said: "Hello"' not in morning


def test_a_discovered_tool_is_described_once(db):
    with world(db):
        moves = ['load_skill {"skill": "blogs"}', "wait"]
        first, then = (join(db, "--call", move) for move in moves)
    assert "- write_blog(title" in first
    assert "- write_blog(title" not in then
    assert re.search("- As before: .*write_blog", then)


def test_only_a_seats_first_move_may_answer_a_turn_that_was_not_shown(db):
    with world(db):
        opening = json.loads(join(db, "--call", 'say {"text": "First"}', "--json"))
        with Seat("town", "Ada", db) as seat:
            seat.act(["wait"])
            seat.look()
        blind = join(db, "--call", 'say {"text": "Blind"}')
        join(db, "--call", 'say {"text": "Seen"}')
    assert (opening["acted"], opening["results"][0]["ok"]) == (True, True)
    assert "What do you do, Ada?" in blind
    assert "Nothing was done, because you had not seen" in blind
    assert said(db) == ["First", "Seen"]


def test_a_person_types_calls_for_short(db):
    typed = "# A greeting.\nsay Good morning &\nwait\nfly\npass\npass\nreflect I greeted [0].\n"
    with world(db):
        shown = join(db, typed=typed)
    assert "There is no tool 'fly'" in shown
    assert "'town' has finished, with the outcome" in shown
    assert said(db) == ["Good morning"]
    reasons = longtown.open_run("town", db=db).table("decisions").filter(agent="Ada")["reason"]
    assert (reasons[0], reasons[-1]) == ("A greeting.", "I greeted [0].")


def test_a_seat_that_cannot_be_played_says_why(any_db):
    with world(any_db):
        with Seat("town", "Ada", any_db):
            assert "Ada already has a player" in join(any_db)
        assert "Bram is played by scripted/passive" in join(any_db, agent="bram")
        assert "Did you mean 'Ada'?" in join(any_db, agent="Adda")


def test_the_player_of_a_dead_agent_is_told_so(db):
    with world(db, shocks=[{"kind": "departure", "tick": 2, "agents": ["Ada"]}]):
        last = join(db, "--call", 'say {"text": "Bye"}', "--call", "wait")
    assert 'say: You said: "Bye"' in last
    assert "Ada is no longer alive" in last
    assert "Ada is no longer alive, and has no more turns. Nothing was done." in join(db, "--pass")


@pytest.mark.slow
def test_joining_imports_nothing_slow(db):
    script = (
        "import sys; from longtown.cli.app import app\n"
        "app(sys.argv[1:], standalone_mode=False)\n"
        "print({'sqlalchemy', 'numpy', 'polars', 'litellm', 'longtown.engine'} & set(sys.modules))"
    )
    with world(db):
        words = ["join", "town", "--agent", "Ada", "--db", db, "--pass"]
        done = subprocess.run(
            [sys.executable, "-c", script, *words], capture_output=True, text=True
        )
    assert done.stdout.endswith("set()\n"), done


def start_town(db, *models):
    flags = [word for model in models for word in ("--model", model)]
    town = start(
        "run", "--name", "town", "--days", 1, "--set", "tick_minutes=480", "--db", db, *flags
    )
    wait_for(lambda: started(db))
    return town


@pytest.mark.slow
def test_three_players_share_a_town_that_is_killed_and_resumed(any_db):
    def play(agent):
        words = ("join", "town", "--agent", agent, "--db", any_db)
        seen = shell_json(*words)
        while turn := seen["turn"]:
            opens = turn["purpose"] == "turn" and not turn["step"]
            if opens and (agent, turn["tick"]) == ("Ada", 2):
                towns[0].kill()
                towns[0].communicate()
                assert "'town' is not running" in shell(*words, "--wait", 0, *greeting).stdout
                towns.append(start("resume", "town", "--db", any_db))
                seen = shell_json(*words)
            else:
                seen = shell_json(*words, *(greeting if opens else ["--pass"]))
        return seen["status"]

    greeting = ("--call", 'message {"to": "Dov", "text": "Hello"}', "--call", "wait")
    towns = [start_town(any_db, "outside=3", "scripted/passive=1")]
    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(play, ["Ada", "Bram", "Cleo"])) == ["finished"] * 3
    assert towns[1].communicate() and towns[1].returncode == 0
    run = longtown.open_run("town", db=any_db)
    sent = run.table("actions").filter(tool="message", ok=True)
    assert sorted(sent["agent"]) == sorted(["Ada", "Bram", "Cleo"] * 3)
    assert longtown.replay(run).matches


@pytest.mark.slow
def test_the_official_mcp_client_plays_a_citizen_for_a_day(db):
    from mcp import Client, StdioServerParameters

    async def live():
        command, *words = (*COMMAND, "join", "town", "--agent", "Ada", "--db", db, "--mcp")
        async with Client(StdioServerParameters(command=command, args=words)) as client:
            assert {tool.name for tool in (await client.list_tools()).tools} == {"observe", "act"}
            refused = await client.call_tool("act", {"calls": [{"tool": "sya"}]})
            assert refused.is_error
            assert "Did you mean 'say'?" in refused.content[0].text
            seen = await client.call_tool("observe")
            assert "You are Ada." in seen.content[0].text
            while (status := seen.structured_content["status"]) != "finished":
                if status == "waiting":
                    seen = await client.call_tool("observe")
                    continue
                turn = seen.structured_content["turn"]
                calls = [
                    {"tool": "say", "args": {"text": f"Tick {turn['tick']}"}},
                    {"tool": "wait"},
                ]
                seen = await client.call_tool("act", {"calls": calls * (turn["purpose"] == "turn")})

    with world(db, tick_minutes=120):
        asyncio.run(live())
    assert said(db) == [f"Tick {tick}" for tick in range(1, 13)]
    assert longtown.replay("town", db=db).matches
