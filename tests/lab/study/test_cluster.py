from concurrent.futures import ThreadPoolExecutor

import pytest

import longtown
from tests.support.cluster import wait_for
from tests.support.studies import hashes, small_study


@pytest.mark.postgres
def test_a_cluster_that_loses_a_worker_midway_reaches_the_hashes_of_a_serial_run(
    cluster, postgres, db
):
    address, workers = cluster
    data = small_study({"tick_minutes": 30}, seeds=2, days=3)

    def both_workers_are_inside_a_run():
        running = [run for run in longtown.list_runs(db=postgres) if run.status == "running"]
        return len(running) == 2 and all(0 < run.days < 2 for run in running) and running

    assert longtown.list_runs(db=postgres) == []
    with ThreadPoolExecutor(1) as thread:
        launched = thread.submit(longtown.study, data, scheduler=address, db=postgres)
        caught = wait_for(both_workers_are_inside_a_run)
        workers[0].kill()
        wait_for(
            lambda: "interrupted" in {longtown.open_run(r.name, db=postgres).status for r in caught}
        )
        study = launched.result()

    assert study.status == "finished"
    assert hashes(study) == hashes(longtown.study(data, workers=1, db=db))
