from concurrent.futures import ThreadPoolExecutor

import pytest

import longtown
from tests.support.endpoint import Endpoint
from tests.support.studies import hashes, small_study
from tests.support.waiting import Hold, wait_for


@pytest.mark.postgres
def test_a_cluster_that_loses_a_worker_midway_reaches_the_hashes_of_a_serial_run(
    cluster, postgres, db
):
    address, workers = cluster
    hold = Hold("It is day 2")

    def runs(status):
        return [run for run in longtown.list_runs(db=postgres) if run.status == status]

    assert longtown.list_runs(db=postgres) == []
    with Endpoint(reply=hold) as endpoint, ThreadPoolExecutor(1) as thread:
        world = {"agents": 1, "api_base": endpoint.url, "models": {"openai/loop": 1}}
        data = small_study(world, conditions={}, seeds=3, days=2)
        launched = thread.submit(longtown.study, data, scheduler=address, db=postgres)
        wait_for(lambda: len(hold.held) == len(workers))
        assert [0 < run.days < 2 for run in runs("running")] == [True, True]
        workers[0].kill()
        wait_for(lambda: runs("interrupted"))
        hold.release()
        study = launched.result()

        assert study.status == "finished"
        assert hashes(study) == hashes(longtown.study(data, workers=1, db=db))
