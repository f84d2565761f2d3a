"""Random calls to all the town's tools, sensible and junk, never break an invariant."""

import asyncio
from collections import Counter
from itertools import count

import pytest
from hypothesis import HealthCheck, seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from longtown.agents.decision import Decision
from longtown.engine.blocking import run_blocking
from longtown.engine.registry import build_scenario, read_config
from longtown.engine.simulation import Simulation
from longtown.experiments.runs.execution import create
from longtown.scenarios.town.economy.ledger import Fund
from longtown.store.database import Database
from longtown.store.states import read_checkpoint
from longtown.store.writer import RunWriter
from longtown.world.inputs import Call
from longtown.world.luck import Luck
from longtown.world.text import clean_json
from tests.support.civics import unaccounted_credits
from tests.support.tool_table import all_rows

NAMES = ["Ada", "Bram", "Cleo"]
RULES = {
    "governance": {"threshold": "1/3", "reversibility": "appeal"},
    "needs": {"energy_hours": 24, "death_hours": 6},
    "police": {"inquiry_hours": 1},
    "pitch": {"every_days": 1},
}
EVERY_TOOL = {"on": ["ask_operator"]}
CONFIG = read_config(
    {"agents": 3, "days": 100, "start_hour": 9, "rules": RULES, "tools": EVERY_TOOL}
)
TOOLBOX = build_scenario(CONFIG).toolbox
ROWS = all_rows()
WORDS = [*NAMES, "everyone", "bakery", "home", "steal", "wage", "food", "1", "2", "50%", "", " "]
JUNK = st.one_of(
    st.sampled_from(WORDS),
    st.sampled_from(
        [None, True, -1, 0, 1, 2, 1.5, 10**6, 2**63 - 1, 10**30, float("nan"), "²", "{x}"]
    ),
    st.sampled_from(["\x00\ud800", "x" * 5000, [], ["Ada", 3], {"a": [{}]}]),
    st.text(max_size=6),
)


class RandomTown(RuleBasedStateMachine):
    """A twin town gets the same calls, but those that were refused never reach their tool."""

    def __init__(self, db, name, tally):
        super().__init__()
        self.db, self.tally = db, tally
        self.run = run_blocking(create(db, CONFIG, name))
        self.writer = RunWriter(db, self.run)
        self.town, self.twin = (Simulation(build_scenario(CONFIG)) for _ in range(2))
        self.world = self.town.world
        self.flows = sum(each.credits for each in self.world.living) + 10 * len(NAMES)

    def play(self, agent="", calls=()):
        dead = {each.id for each in self.world.agents.values() if not each.alive}
        record = self._tick(self.town, agent, calls)
        self.writer.add_tick(record, self.town.recorder.take_pending(), None)
        self.writer.commit()
        done = [action for action in record.actions if action.parent is None]
        vetted = [
            call if action.ok else Call(action.tool, call.args, problem=action.result)
            for call, action in zip(calls, done, strict=False)
        ]
        assert self._tick(self.twin, agent, vetted).state_hash == record.state_hash
        assert not dead & {each.agent for each in (*record.actions, *record.decisions)}
        self.tally.update((action.tool, action.ok) for action in record.actions)
        for event in record.events:
            if event.kind == "payment":
                made = (event.data["payer"] is None) - (event.data["payee"] is None)
                self.flows += made * event.data["amount"]

    def _tick(self, simulation, agent, calls):
        plans = {agent: calls}
        simulation.override = lambda seen: Decision(plans.pop(seen.key.agent, ()))
        return asyncio.run(simulation.tick())

    def stage(self, place, skill):
        """Put everyone at a place with time on their hands, so that a call has a fair chance."""
        for world in (self.town.world, self.twin.world):
            for citizen in world.living:
                citizen.skills, citizen.wake_at, citizen.busy_until = (skill,), 0, 0
                citizen.place, citizen.heading = place, ""

    # Hypothesis favours the start of a list, so it draws a seed, and that draws the rows.
    @rule(draw=st.integers(), calls=st.integers(1, 3))
    def sensible_calls(self, draw, calls):
        luck = Luck(draw, self.world.tick)
        for _ in range(3):
            rows = [luck.choice(ROWS) for _ in range(calls)]
            self.stage(rows[0].at, TOOLBOX.tools[rows[0].tool].category)
            self.play(luck.choice(("Ada", *NAMES)), [Call(row.tool, row.args) for row in rows])

    @rule(agent=st.sampled_from(NAMES), draw=st.integers(), junk=st.lists(JUNK, max_size=3))
    def a_call_with_junk(self, agent, draw, junk):
        luck = Luck(draw, self.world.tick)
        row = luck.choice(ROWS)
        tool = TOOLBOX.tools[row.tool]
        spoilt = dict(zip(luck.shuffled(tool.parameters) or ["x"], junk, strict=False))
        self.stage(row.at, tool.category)
        self.play(agent, [Call(row.tool, clean_json(row.args | spoilt))])

    @rule(
        agent=st.sampled_from(NAMES),
        effect=st.sampled_from(sorted(TOOLBOX.effects)),
        terms=st.tuples(*[st.sampled_from(WORDS) | JUNK] * 3),
    )
    def a_law(self, agent, effect, terms):
        args = dict(zip(("target", "value", "text"), terms, strict=True), effect=effect, title="x")
        self.stage("town_hall", "civics")
        self.play(agent, [Call("propose", clean_json(args))])

    @precondition(lambda self: self.world.tick > 5)
    @rule(ticks=st.integers(1, 6))
    def time_passes(self, ticks):
        for _ in range(ticks):
            self.play()

    @invariant()
    def credits_are_conserved(self):
        purses = [n for each in self.world.agents.values() for n in (each.credits, each.deposit)]
        treasury = self.world.state.all(Fund)["treasury"].credits
        assert min(*purses, treasury) >= 0
        assert sum(purses) + treasury == self.flows
        assert unaccounted_credits(self.world) == 0

    @invariant()
    def nothing_changed_unnoticed(self):
        assert not self.world.state.changed_in_place()

    def teardown(self):
        self.writer.close()
        stored = read_checkpoint(self.db, self.run, self.world.tick)
        assert sorted(stored.entities) == sorted(self.world.state.snapshot())
        held = self.town.checkpoint().memories
        assert {(m.agent, m.id, m.text) for m in stored.memories} == {
            (m.agent, m.id, m.text) for m in held
        }


@pytest.mark.parametrize("examples", [5, pytest.param(40, marks=pytest.mark.slow)])
def test_random_calls_keep_the_invariants(db, examples):
    numbers, tally = count(), Counter()
    effort = settings(
        max_examples=examples,
        stateful_step_count=40,
        deadline=None,
        database=None,
        suppress_health_check=list(HealthCheck),
    )
    with Database(db, create=True) as database:
        factory = seed(examples)(lambda: RandomTown(database, f"run-{next(numbers)}", tally))
        run_state_machine_as_test(factory, settings=effort)
    assert len({tool for tool, ok in tally if ok}) >= min(8 * examples, 70)


@pytest.mark.slow
def test_every_argument_of_every_tool_withstands_junk():
    """Random draws can miss a pairing, so this goes through them all where the tool would work."""
    junk = [-1, 0, 10**6, 2**63 - 1, "²", "{x}", " ", "x" * 5000, ["Ada", 3], {"a": 1}, "Ada"]
    for row in ROWS:
        tool = TOOLBOX.tools[row.tool]
        if not tool.parameters:
            continue
        town = row.stage()
        town["Ada"].skills = (tool.category,)
        for name in tool.parameters:
            for value in junk:
                town["Ada"].place, town["Ada"].heading, town["Ada"].busy_until = row.at, "", 0
                town["Ada"].energy_until = town["Bram"].energy_until = town.world.now + 600
                assert town.act("Ada", row.tool, **(row.args | {name: value})).result
        assert not town.world.state.changed_in_place()
