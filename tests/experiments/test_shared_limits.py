"""Limits on an endpoint, within one process and shared through the database."""

import asyncio
import os
import time
from contextlib import ExitStack

import pytest

from longtown.agents.limits import BudgetGate, LocalLeases, RateLimiter, rank
from longtown.agents.settings import AgentSettings
from longtown.store.database import Database
from longtown.store.leases import SharedLeases, leases_held


@pytest.fixture
def database(any_db):
    with Database(any_db, create=True) as db:
        yield db


def gate_on(leases, concurrency):
    model = AgentSettings(concurrency=concurrency).of_model("openai/x")
    return RateLimiter(leases).gate_of(model)


async def settle():
    for _ in range(10):
        await asyncio.sleep(0)


def test_two_workers_together_keep_to_the_concurrency(database):
    gates, peaks = [gate_on(SharedLeases(database), 3) for _ in range(2)], []

    async def request(gate):
        await gate.enter()
        await settle()
        peaks.append(sum(each.in_flight for each in gates))
        gate.leave()

    async def both():
        await asyncio.gather(*map(request, gates * 5))
        await settle()

    asyncio.run(both())
    assert (max(peaks), leases_held(database, ["openai"])) == (3, 0)


@pytest.mark.parametrize("shared", [False, True])
def test_a_rate_and_a_retry_after_hold_for_everyone_on_that_endpoint(database, shared):
    ours, theirs = [SharedLeases(database) for _ in range(2)] if shared else [LocalLeases()] * 2

    async def waits():
        assert ours.take("api", 5, 10, 1000)[0] == 1
        ours.give_back("api", 1)
        assert theirs.take("api", 5, 10, 1000) == (0, pytest.approx(1000, abs=200))
        ours.hold_back("api", 2000)
        assert theirs.take("api", 5, 10, 0) == (0, pytest.approx(2000, abs=200))
        assert theirs.take("another api", 5, 10, 0)[0] == 5

    asyncio.run(waits())


def test_a_lease_lasts_while_its_holder_renews_it_and_lives(database, monkeypatch):
    async def held_after(leases, seconds, renewed):
        leases.take("api", 1, 1, 0)
        now = time.time()
        for passed in (seconds / 2, seconds):
            monkeypatch.setattr("longtown.store.leases._now", lambda *_, at=now + passed: at)
            if renewed and passed < seconds:
                leases._renew()
        held = leases_held(database, ["api"])
        leases.close()
        return held

    async def after_a_kill():
        with monkeypatch.context() as dead:
            dead.setattr(os, "getpid", lambda: 2**30)
            assert SharedLeases(database).take("other", 2, 2, 0)[0] == 2
        again = SharedLeases(database)
        again.give_back("other", 0)  # As a gate does before it takes any.
        return [each.take("other", 2, 2, 0)[0] for each in (again, SharedLeases(database))]

    assert asyncio.run(after_a_kill()) == [2, 0]
    assert asyncio.run(held_after(SharedLeases(database, 1000), 1400, renewed=True)) == 1
    monkeypatch.setattr("longtown.store.leases._now", lambda *_: time.time())
    assert asyncio.run(held_after(SharedLeases(database, 1000), 1400, renewed=False)) == 0


def test_the_earliest_world_goes_first_and_one_that_stops_waiting_takes_no_slot():
    gate, order = gate_on(LocalLeases(), 1), []

    async def request(world):
        rank.set(world)
        await gate.enter()
        order.append(world)
        gate.leave()

    async def queue_up():
        await gate.enter()
        tasks = [asyncio.create_task(request(world)) for world in (3, 0, 1, 2, 1)]
        await settle()
        tasks[1].cancel()
        gate.leave()
        await asyncio.wait(tasks)

    asyncio.run(queue_up())
    assert (order, gate.in_flight) == ([1, 1, 2, 3], 0)


@pytest.mark.parametrize(("left", "in_flight"), [(1000, 30), (20, 10), (5, 2), (0.1, 1)])
def test_no_more_calls_are_in_flight_than_the_money_left_pays_for(left, in_flight):
    gate = BudgetGate(LocalLeases(), "budget", lambda: left)
    model, stacks = AgentSettings().of_model("openai/x"), [ExitStack() for _ in range(34)]

    async def crowd():
        tasks = [asyncio.create_task(gate.reserve(model, held)) for held in stacks]
        await settle()
        unpriced = sum(task.done() for task in tasks)
        for held in stacks[:unpriced]:
            gate.billed(model, 2)
            held.close()
        await settle()
        return unpriced, gate.in_flight

    assert asyncio.run(crowd()) == (4, in_flight)
