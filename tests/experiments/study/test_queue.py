from itertools import takewhile

from longtown.experiments.study.design import Cell
from longtown.experiments.study.queue import SeedQueue


def test_however_many_workers_are_free_only_affordable_seeds_start():
    spent = {}
    pending = {seed: [Cell("a", seed), Cell("b", seed)] for seed in range(1, 9)}
    queue = SeedQueue(pending, 35, lambda: spent, lambda: sum(spent.values()))
    jobs = iter(queue)

    def start_and_finish_all_that_may():
        started = list(takewhile(bool, jobs))
        for cell in started:
            spent[cell.seed] = 10
            queue.ended(cell, finished=True, halt=None)
        return [cell.seed for cell in started]

    assert start_and_finish_all_that_may() == [1, 1]
    assert start_and_finish_all_that_may() == [2, 2, 3, 3]
    assert start_and_finish_all_that_may() == []
    assert "does not buy another whole seed" in str(queue.halt)
