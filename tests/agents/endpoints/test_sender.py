"""Worlds that share an endpoint or a budget, with requests that the test holds and answers."""

import asyncio
import time
from contextlib import nullcontext
from types import SimpleNamespace

import pytest

from longtown.agents.endpoints.faults import Fault, Kind
from longtown.agents.endpoints.sender import Sender, Traffic
from longtown.agents.limits import LocalLeases, RateLimiter
from longtown.agents.settings import AgentSettings
from longtown.engine.recorder import InputRecorder
from longtown.errors import Paused
from longtown.world.inputs import ModelCall


@pytest.fixture(autouse=True)
def without_litellm(monkeypatch):
    monkeypatch.setattr(Sender, "_get_ready", lambda *_: None)
    monkeypatch.setattr("longtown.agents.endpoints.sender.calling", nullcontext)


async def settle():
    for _ in range(60):
        await asyncio.sleep(0)


class World:
    def __init__(self, limiter=None, budget=None, **settings):
        self.settings = AgentSettings(**{"concurrency": 20} | settings)
        self.held, self.tasks, self.said = [], [], []
        self.recorder = InputRecorder(budget=budget, on_wait=self.said.append)
        self.traffic = Traffic(self.recorder, limiter or RateLimiter())

    async def ask(self, count=1, name="openai/x"):
        model = self.settings.of_model(name)

        async def request():
            self.held.append(reply := asyncio.get_running_loop().create_future())
            call = ModelCall(name, [], cost_usd=await reply)
            self.traffic.billed(model, call)
            self.recorder.spent += call.cost_usd

        sender = Sender(model, self.traffic)
        self.tasks += [asyncio.create_task(sender.send(request, request)) for _ in range(count)]
        await settle()

    async def answer(self, *outcomes):
        for outcome in outcomes:
            reply = self.held.pop(0)
            (reply.set_exception if isinstance(outcome, Fault) else reply.set_result)(outcome)
        await settle()


@pytest.mark.parametrize("cheap", [0, 0.001])
def test_a_cheap_models_bill_does_not_open_the_budget_to_a_dear_one(cheap):
    async def play():
        world = World(budget=3.5)
        await world.ask(1, "openai/cheap")
        await world.answer(cheap)
        await world.ask(30, "openai/dear")
        assert len(world.held) == 4
        await world.ask(6, "openai/cheap")
        assert len(world.held) == 10

    asyncio.run(play())


def test_many_cheap_calls_do_not_lower_a_dear_models_price():
    async def play():
        world = World(budget=3.5)
        await world.ask()
        await world.answer(1)
        for _ in range(1000):
            world.traffic.billed(world.settings.of_model("openai/free"), ModelCall("", []))
        await world.ask(30)
        assert len(world.held) == 2

    asyncio.run(play())


def test_a_price_that_rises_holds_back_requests_that_already_queue_for_the_endpoint():
    async def play():
        world = World(budget=5.5, concurrency=3)
        await world.ask(30)
        await world.answer(0.01)
        await world.answer(1, 1, 1)
        assert len(world.held) == 2
        while world.held:
            await world.answer(1)
        assert world.recorder.spent == pytest.approx(6.01)
        assert sum(isinstance(task.exception(), Paused) for task in world.tasks) == 23

    asyncio.run(play())


def test_a_request_that_waits_for_money_takes_no_slot_and_heeds_a_later_retry_after():
    async def play():
        limiter = RateLimiter()
        poor, rich = World(limiter, budget=2.5), World(limiter)
        await poor.ask()
        await poor.answer(1)
        await poor.ask(30)
        await rich.ask(5)
        assert (len(poor.held), len(rich.held)) == (1, 5)
        await rich.answer(Fault(Kind.THROTTLED, "429", retry_after=200))
        await poor.answer(1)
        assert not poor.held

    asyncio.run(play())


def test_a_world_held_by_anothers_retry_after_says_so_until_it_is_let_in():
    async def play():
        leases = LocalLeases()
        limiter = RateLimiter(leases)
        refused, other = World(limiter), World(limiter)
        await refused.ask(2)
        await refused.answer(Fault(Kind.THROTTLED, "429", retry_after=200))
        await refused.ask()
        await other.ask(2)
        assert "429" in refused.said[-1] and "Retry-After" in other.said[-1]
        leases.__init__()  # The wait is over.
        await refused.answer(0)
        assert (other.said[-1], len(other.held)) == ("", 2)

    asyncio.run(play())


def test_an_endpoint_that_was_given_up_is_tried_again_by_a_much_later_request(monkeypatch):
    async def play():
        limiter = RateLimiter()
        first, later = World(limiter, retries={"outage_seconds": 0}), World(limiter)
        await first.ask()
        await first.answer(Fault(Kind.THROTTLED, "429"))
        await first.ask()
        assert [type(task.exception()) for task in first.tasks] == [Paused] * 2
        clock = SimpleNamespace(**vars(time) | {"monotonic": lambda: time.monotonic() + 3600})
        monkeypatch.setattr("longtown.agents.endpoints.sender.time", clock)
        await later.ask()
        assert len(later.held) == 1

    asyncio.run(play())
