import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import longtown
from longtown.experiments.seats.seat import Seat
from tests.support.endpoint import Endpoint

DIARIST = str(Path(__file__).parents[3] / "examples" / "agents" / "diarist.py")
GRUDGER = """
from longtown.extend import *

@agent
class Grudger:
    rounds = 0

    async def decide(self, observation):
        if observation.key.step:
            return Decision()
        self.rounds += 1
        (tool,) = observation.tools
        ((name, about),) = tool.schema["properties"].items()
        return Decision([Call(tool.name, {name: about["enum"][self.rounds > 2]})])
"""


@pytest.mark.slow
def test_a_study_compares_a_custom_agent_with_the_built_in_one(db, tmp_path):
    with Endpoint() as endpoint:
        own = {"model": "openai/loop", "api_base": endpoint.url}
        world = {"agents": 2, "tick_minutes": 480, "plugins": [DIARIST]}
        world["endpoints"] = {"agent/diarist": own, "loop": own}
        conditions = {"own": {"models": {"agent/diarist": 2}}, "usual": {"models": {"loop": 2}}}
        spec = {"name": "two", "seeds": 2, "days": 1, "world": world, "conditions": conditions}
        study = longtown.study(spec, workers=1, db=db)
    longtown.report(study, to=tmp_path / "report")
    page = (tmp_path / "report" / "index.html").read_text()
    assert (study.status, study.played_by) == ("finished", "custom agents and models")
    cells = re.sub(r"(\s|<[^>]*>)+", " ", page)
    assert "own agent/diarist usual loop" in cells
    assert "scripted" not in cells.casefold()


@pytest.mark.slow
def test_cross_play_stores_a_custom_agents_matches(db, tmp_path):
    (tmp_path / "mine.py").write_text(GRUDGER)
    spec = {
        "games": ["dilemma"],
        "probes": [],
        "repeats": 1,
        "plugins": [str(tmp_path / "mine.py")],
    }
    result = longtown.crossplay(spec, model="agent/grudger", report=False, workers=1, db=db)
    run = longtown.list_runs(db=db)[0]
    moves = run.table("actions").filter(agent="Player 1", ok=True)["args"].to_list()
    assert result.played_by == "custom agents"
    assert moves[0] == moves[1] != moves[2] == moves[-1]


def test_a_study_waits_for_the_players_of_its_outside_seats(db):
    conditions = {"person": {"models": {"outside": 1, "scripted/civic": 1}}}
    world = {"scenario": "games", "rules": {"rounds": 2}}
    spec = {"name": "s", "seeds": 1, "world": world, "conditions": conditions}
    with ThreadPoolExecutor() as pool:
        playing = pool.submit(longtown.study, spec, workers=1, db=db)
        with Seat("s-person-s1", "Player 1", db, patience=60) as seat:
            while (sight := seat.look()).turn:
                seat.note_shown(sight)
                seat.act([])
    assert "has finished, with the outcome '0" in sight.message
    assert playing.result().played_by == "outside players and scripted agents"


def play_outside(**settings):
    game = longtown.play(model={"outside": 1, "scripted/passive": 1}, **settings)
    for turn in game:
        turn.act(
            *[] if turn.purpose != "turn" else [{"tool": "say", "args": {"text": "Hi"}}, "wait"]
        )
    return game.run


def play_custom(**settings):
    models = {"agent/diarist/mock/civic": 1, "scripted/passive": 1}
    return longtown.run(model=models, plugins=[DIARIST], **settings)


@pytest.mark.parametrize(
    ("play", "kind", "stage"),
    [(play_outside, "outside players", 2), (play_custom, "custom agents", 3)],
)
def test_blame_explains_a_run_of_either_kind(db, play, kind, stage):
    run = play(days=0.5, tick_minutes=240, db=db)
    event = run.table("events").filter(actor="Ada")["id"][-1]
    asked = {"stage": stage, "budget": 1, "draws": 4, "shortlist": 1, "workers": 1}
    found = longtown.blame(run, event=event, report=False, **asked).summary()
    assert (found["stage"], found["played_by"]) == (stage, f"{kind} and scripted agents")
    assert not any("unreliable" in caution for caution in found["cautions"])
