"""Re-executing a run from its recorded inputs, and finding where it first differs."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any

import orjson

from longtown.engine.recorder import InputRecorder
from longtown.engine.scenario import Scenario
from longtown.engine.simulation import Simulation
from longtown.memory.minds import MemoryChain
from longtown.store.database import Database
from longtown.store.inputs import StoredInputs, messages_by_tick
from longtown.store.reads import read_rows
from longtown.store.records import TickRecord
from longtown.store.runs import StoredRun
from longtown.store.states import read_state
from longtown.world.entities import Counter
from longtown.world.inputs import Answer, InputKey

# These differ whenever anything does, so they say the least.
_DERIVED = (Counter.table, MemoryChain.table)


@dataclass(frozen=True)
class Difference:
    tick: int
    field: str
    recorded: Any
    replayed: Any


class _Unrecorded(Exception):
    def __init__(self, key: InputKey) -> None:
        self.key = key


class _Replayer(InputRecorder):
    async def ask(self, key: InputKey, digest: str, fetch: Callable[[], Awaitable[Answer]]) -> Any:
        found = self.own(key, digest)
        if found is None:
            raise _Unrecorded(key)
        return found.value


async def replay(
    db: Database,
    run: StoredRun,
    scenario: Scenario[Any, Any],
    on_tick: Callable[[TickRecord], object] | None = None,
) -> tuple[str, Difference | None]:
    """The last hash reached, and the first difference, if any. It asks nothing of the outside."""
    (origin,) = read_rows(db, run, "entities", ticks=(0, 0), kind="origin")
    recorder = _Replayer(own=StoredInputs(db, run))
    simulation = Simulation(scenario, recorder, conditions=origin["data"]["conditions"])
    messages = messages_by_tick(db, run)
    hashes = list(read_rows(db, run, "ticks", ticks=(0, run.tick), columns=("tick", "state_hash")))
    for stored in hashes:
        if stored["tick"]:
            await asyncio.sleep(0)
            try:
                await simulation.tick(messages.get(stored["tick"], ()))
            except _Unrecorded as missing:
                key = missing.key
                field = f"the {key.purpose} request of {key.agent or 'the world'}, step {key.step}"
                difference = Difference(key.tick, field, "another request, or none", "a new one")
                return simulation.latest.state_hash, difference
        if simulation.latest.state_hash != stored["state_hash"]:
            return simulation.latest.state_hash, _explain(db, run, simulation, stored["state_hash"])
        if on_tick:
            on_tick(simulation.latest)
    return simulation.latest.state_hash, None


def _explain(db: Database, run: StoredRun, simulation: Simulation, stored_hash: str) -> Difference:
    tick = simulation.latest.tick
    recorded = {
        f"{table}[{id}].{field}": value
        for table, rows in read_state(db, run, tick).items()
        for id, fields in rows.items()
        for field, value in fields.items()
    }
    replayed = {
        f"{change.table}[{change.id}].{field}": value
        for change in simulation.world.state.snapshot()
        for field, value in orjson.loads(change.data or "{}").items()
    }
    for memory in read_rows(db, run, "memories", ticks=(tick, tick)):
        recorded[f"memory[{memory['agent']} {memory['id']}].text"] = memory["text"]
    for made in simulation.latest.memories:
        replayed[f"memory[{made.agent} {made.id}].text"] = made.text
    for field in sorted(recorded | replayed, key=lambda name: name.startswith(_DERIVED)):
        if recorded.get(field) != replayed.get(field):
            return Difference(tick, field, recorded.get(field), replayed.get(field))
    return Difference(tick, "state_hash", stored_hash, simulation.latest.state_hash)
