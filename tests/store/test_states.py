import json

import longtown
from longtown.store.database import Database
from longtown.store.runs import get_run
from longtown.store.states import read_checkpoint, read_state


def test_a_state_read_for_showing_is_the_one_that_a_run_goes_on_from(any_db):
    longtown.run(name="r", db=any_db, agents=3, days=1.1)
    with Database(any_db) as db:
        run = get_run(db, "r")
        for tick in (0, 30, 48, run.tick):
            exact = {}
            for kind, id, data in read_checkpoint(db, run, tick).entities:
                exact.setdefault(kind, {})[id] = json.loads(data)
            assert {kind: rows for kind, rows in read_state(db, run, tick).items() if rows} == exact
            assert read_state(db, run, tick, {"agent"}) == {"agent": exact["agent"]}
