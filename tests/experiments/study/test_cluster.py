from concurrent.futures import ThreadPoolExecutor

import pytest

import longtown
from tests.support.endpoint import Endpoint
from tests.support.studies import hashes, small_study
from tests.support.waiting import Hold, wait_for

PRICED = {"openai/loop": {"price": {"input": 10, "output": 50}}}


@pytest.mark.postgres
def test_a_cluster_plays_what_one_process_does_even_if_it_loses_a_worker(cluster, postgres, db):
    """One test, since each new worker takes seconds to load litellm."""
    short_runs_are_equal_and_paid_once(cluster[0], postgres, db)
    a_study_outlives_a_worker(*cluster, postgres, db)


def short_runs_are_equal_and_paid_once(address, postgres, db):
    def sweep(where, **settings):
        small = {"agents": [3], "trials": 2, "rounds": 2}
        return longtown.flags(small | settings, report=False, **where)

    def match(where, **settings):
        small = {"games": ["dilemma"], "rounds": 4, "repeats": 1, "search": 2, "probes": []}
        return longtown.crossplay(small | settings, report=False, **where)

    there, here = {"scheduler": address, "db": postgres}, {"workers": 1, "db": db}
    with Endpoint(delay=(0, 0.02)) as endpoint:
        served = {"models": {"openai/loop": 1}, "api_base": endpoint.url, "endpoints": PRICED}
        with pytest.raises(longtown.Paused, match="higher --budget"):
            sweep(there, budget=0.05, **served)
        swept, matched = sweep(there, **served), match(there, **served)
        assert len(endpoint.answered) == swept.model_calls + matched.model_calls
        assert (swept, matched) == (sweep(here, **served), match(here, **served))
    scripted = {"models": {"scripted": 1}, "patch": True, "countries": ["France"]}
    assert sweep(there, **scripted) == sweep(here, **scripted)


def a_study_outlives_a_worker(address, workers, postgres, db):
    hold = Hold("It is day 2")

    def runs(status):
        return [run for run in longtown.list_runs(db=postgres) if run.status == status]

    with Endpoint(reply=hold) as endpoint, ThreadPoolExecutor(1) as thread:
        world = {"agents": 1, "api_base": endpoint.url, "models": {"openai/loop": 1}}
        data = small_study(world, conditions={}, seeds=4, days=1.25)
        launched = thread.submit(longtown.study, data, scheduler=address, db=postgres)
        wait_for(lambda: len(hold.held) == 4)
        assert [run.days for run in runs("running")] == [1] * 4
        workers[0].kill()
        # Its two worlds come to the other worker, which had the other two all along.
        wait_for(lambda: len(hold.held) == 6)
        hold.release()
        study = launched.result()

        assert study.status == "finished"
        assert hashes(study) == hashes(longtown.study(data, workers=1, db=db))
