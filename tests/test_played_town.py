import longtown
from examples.played.unpack import unpack


def test_the_recorded_town_opens_and_replays_with_no_player(db):
    run = unpack(db)
    assert unpack(db) == run
    assert (run.status, run.agents, run.days) == ("finished", 5, 8)
    assert set(run.table("agents")["model"]) == {"outside/claude"}
    assert longtown.replay(run).matches
