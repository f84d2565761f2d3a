import pytest

import longtown
from longtown.errors import Paused
from longtown.store.database import Database
from longtown.store.runs import get_run
from longtown.telemetry.participation import caution_for_run, not_playing
from longtown.viewer.documents import description_of
from tests.support.endpoint import Endpoint
from tests.support.wire import Said, improvise

SORRY = Said("I'm sorry, but I can't help with that.")


def town(db, endpoint, **options):
    config = {"tick_minutes": 60, "api_base": endpoint.url}
    return longtown.run(config, name="t", model="openai/loop", agents=2, db=db, **options)


def refusing():
    return Endpoint(lambda asked: improvise(asked) if asked.is_probe else SORRY)


def test_a_run_that_went_on_says_that_its_model_did_not_play(any_db):
    with refusing() as endpoint:
        with pytest.raises(Paused, match="can't help with that"):
            town(any_db, endpoint, days=0.75)
        assert longtown.resume("t", db=any_db).status == "finished"
    assert longtown.replay("t", db=any_db).matches
    with Database(any_db) as db:
        (found,) = not_playing(db, get_run(db, "t"))
        assert found.without_call == found.turns >= 24
        assert description_of(db, get_run(db, "t"))["caution"] == (
            "The outcome rests on a model that did not play: openai/loop made no tool call in "
            f"{found.turns} of {found.turns} turns on day 1."
        )


@pytest.mark.parametrize("model", ["openai/loop", "scripted/passive"])
def test_a_model_that_plays_and_a_program_get_no_caution(db, model):
    with Endpoint() as endpoint:
        longtown.run({"api_base": endpoint.url}, name="t", model=model, agents=2, days=0.2, db=db)
    with Database(db) as opened:
        assert caution_for_run(not_playing(opened, get_run(opened, "t"))) == ""
