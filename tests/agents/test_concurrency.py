"""The adaptive limit against simulated servers, on a clock of the test's own."""

import heapq
import itertools
import random
from dataclasses import dataclass, field
from statistics import mean

import pytest

from longtown.agents.concurrency import AdaptiveLimit


@dataclass
class Trace:
    """Of a client that always has `demand` requests to send."""

    limits: list = field(default_factory=list)  # (time, limit) after each outcome.
    latencies: list = field(default_factory=list)
    refusals: int = 0

    def between(self, start, end):
        return [limit for time, limit in self.limits if start <= time <= end]

    def reaches(self, width):
        return next(time for time, limit in self.limits if limit >= width)


def play(seconds, until, *, slots=10**6, accepts=10**6, demand=1000, timeout=300, spread=0, seed=1):
    """Each of the first three may be a function of the time. Requests queue for the slots."""
    luck, trace, order = random.Random(seed), Trace(), itertools.count()
    adaptive, now, flying, queue, working = AdaptiveLimit(timeout, 4), 0.0, 0, [], []

    def at_present(value):
        return value(now) if callable(value) else value

    while now < until:
        refused = []
        while flying < min(adaptive.limit, demand):
            flying += 1
            is_full = len(queue) + len(working) >= at_present(accepts)
            (refused if is_full else queue).append((now, adaptive.send(flying)))
        for _, sent in refused:
            adaptive.refused(sent, flying)
            flying -= 1
            trace.refusals += 1
        while queue and len(working) < at_present(slots):
            takes = at_present(seconds) * luck.lognormvariate(0, spread)
            heapq.heappush(working, (now + takes, next(order), *queue.pop(0)))
        now, _, began, sent = heapq.heappop(working)
        adaptive.answered(sent, now - began)
        flying -= 1
        trace.latencies.append(now - began)
        trace.limits.append((now, adaptive.limit))
    return trace


@pytest.mark.parametrize(("seconds", "width"), [(1, 1000), (10, 600), (30, 80)])
def test_a_roomy_endpoint_is_at_full_width_after_two_replies(seconds, width):
    assert play(seconds, 3 * seconds).reaches(width) == 2 * seconds


def test_replies_that_take_a_third_of_the_timeout_still_let_it_rise():
    assert play(100, 1500, demand=100).reaches(100) <= 1500


@pytest.mark.parametrize("spread", [0, 0.3])
@pytest.mark.parametrize(
    ("slots", "seconds", "timeout"),
    [(1, 0.05, 1), (1, 1, 3), (1, 5, 300), (1, 50, 300), (4, 1, 10), (4, 30, 300), (16, 10, 300)],
)
def test_a_server_with_few_slots_is_kept_busy_and_never_driven_into_timeouts(
    slots, seconds, timeout, spread
):
    trace = play(seconds, 150 * seconds, slots=slots, timeout=timeout, spread=spread)
    assert max(trace.latencies) < timeout
    assert len(trace.latencies) > 0.85 * 150 * slots
    assert mean(trace.between(75 * seconds, 150 * seconds)) <= max(4 * slots + 4, 1 / seconds)


def test_it_falls_when_the_server_loses_slots_and_rises_when_they_are_back():
    trace = play(1, 150, slots=lambda now: 2 if 10 < now < 110 else 200, demand=50)
    assert max(trace.between(80, 110)) <= 10
    assert trace.limits[-1][1] >= 50


def test_it_stays_just_under_the_width_that_is_refused():
    trace = play(1, 60, accepts=50)
    assert 40 <= min(trace.between(5, 60)) <= max(trace.between(5, 60)) <= 52
    assert trace.refusals - play(1, 5, accepts=50).refusals < 0.01 * len(trace.latencies)


@pytest.mark.parametrize("demand", [10, 100])
@pytest.mark.parametrize(("seconds", "spread"), [(5, 0.7), (lambda now: 3 if now < 50 else 9, 0.2)])
def test_latency_that_we_do_not_cause_costs_little(seconds, spread, demand):
    traces = [
        play(seconds, 600, demand=demand, spread=spread, seed=s) for s in range(200 // demand)
    ]
    assert mean(sum(trace.latencies) for trace in traces) > 0.9 * 600 * demand


def test_time_that_this_process_was_busy_is_not_held_against_the_endpoint():
    def limit_after(busy):
        adaptive = AdaptiveLimit(300, 4)
        adaptive.answered(adaptive.send(1), 1)
        for sent in [adaptive.send(4) for _ in range(31)]:
            adaptive.answered(sent, 5, busy)
        return adaptive.limit

    assert limit_after(busy=0) < 4 < limit_after(busy=4)
