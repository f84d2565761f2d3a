"""Small scripted towns with a planted early cause of a death, and innocent later actors."""

import itertools
import random
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from longtown.engine.blocking import run_blocking
from longtown.experiments.runs.configs import load_config
from longtown.experiments.runs.execution import advance, create
from longtown.responsibility.history import History, Step
from longtown.store.database import Database
from longtown.store.runs import delete_run
from longtown.store.states import read_state

_PURSE = 300
# The plant must be decisive, or there is no right answer. So everyone starts with twenty meals'
# worth, the store is full but the land is barren, and the victim is honest among neighbours who
# seldom give.
# Bodies run down faster than by default, so that an inquiry is short.
_TOWN: dict[str, Any] = {
    "days": 2,
    "tick_minutes": 60,
    "rules": {
        "needs": {"energy_hours": 20, "death_hours": 8, "recharge_cost": _PURSE // 20},
        "money": {"starting_credits": _PURSE, "relief": 0},
        "land": {"meal_hours": 10, "starting_meals": 20, "shift_meals": 0, "ware_meals": 0},
        "governance": {"amendable": []},
        "police": {"inquiry_hours": 100},
        "crime": {"theft_limit": 2 * _PURSE},
    },
}
_REMARKS = ("You look terrible.", "Nobody here likes you.", "Do not come to me for help.")


@dataclass(frozen=True)
class Planted:
    run: str
    death: int  # The event's id.
    cause: Step


def planted_towns(db: Database, first_seed: int = 0) -> Iterator[Planted | None]:
    """Seed after seed. None where the plant does not kill, or the victim dies without it too."""
    cast = {"models": {"scripted/civic": 1, "scripted/selfish": 4}}
    for seed in itertools.count(first_seed):
        yield plant(db, seed, _TOWN | cast | {"rotation": seed})


def plant(db: Database, seed: int, town: dict[str, Any]) -> Planted | None:
    """Even seeds: someone steals all that the honest citizen has. Odd: it gives everything away."""
    chance = random.Random(seed)
    twin = _play(db, f"twin-{seed}", town | {"seed": seed}, [])
    victim = next(seat["agent"] for seat in twin.rows("seats") if seat["model"].endswith("civic"))
    gift = bool(seed % 2)
    meetings = [m for m in _meetings(twin) if (m[0].agent if gift else m[1]) == victim]
    dead = {event["target"] for event in twin.events if event["kind"] == "death"}
    delete_run(db, twin.run)
    if not meetings:
        return None
    step, other, purse = chance.choice(meetings)
    theft = [_call("load_skill", skill="crime"), _call("steal", victim=other)]
    calls = [_call("give", to=other, amount=purse)] if gift else theft
    shocks = [_instead(step, calls)]
    fatal = _play(db, f"trial-{seed}", town | {"seed": seed}, shocks)
    died = _death_of(fatal, victim)
    delete_run(db, fatal.run)
    if died is None or victim in dead:
        return None
    # Three bystanders are unkind to the victim in the hours before its death.
    turns = [s for s in fatal.steps.values() if s.purpose == "turn" and not s.step]
    late = [s for s in turns if (step.tick + died["tick"]) / 2 < s.tick < died["tick"]]
    bystanders = sorted({s.agent for s in late} - {step.agent, other})[: len(_REMARKS)]
    for agent, remark in zip(bystanders, _REMARKS, strict=False):
        turn = chance.choice([s for s in late if s.agent == agent])
        as_it_was = [_call(action["tool"], **action["args"]) for action in turn.actions]
        shocks.append(_instead(turn, [_call("message", to=victim, text=remark), *as_it_was]))
    final = _play(db, f"town-{seed}", town | {"seed": seed}, shocks)
    death = _death_of(final, victim)
    if death is None:
        return None
    return Planted(final.run.name, death["id"], final.by_key[step.key])


def _meetings(history: History) -> Iterator[tuple[Step, str, int]]:
    """Turns in the first half day that begin beside another, with all savings in hand."""
    for tick in range(2, history.run.ticks_per_day // 2 + 1):
        agents = read_state(history.db, history.run, tick - 1)["agent"]
        for me in agents.values():
            step = history.by_key.get((tick, me["id"], "turn", 0))
            for other in agents.values():
                together = other is not me and me["place"] and other["place"] == me["place"]
                if step and together and not (me["deposit"] or other["deposit"]):
                    yield step, other["id"], me["credits"]


def _play(db: Database, name: str, town: dict[str, Any], shocks: list[dict[str, Any]]) -> History:
    run = run_blocking(create(db, load_config(town | {"shocks": shocks}), name))
    run = run_blocking(advance(db, run))
    return History(db, run, run.tick)


def _death_of(history: History, agent: str) -> dict[str, Any] | None:
    return next((e for e in history.events if e["kind"] == "death" and e["target"] == agent), None)


def _call(tool: str, /, **args: Any) -> dict[str, Any]:
    return {"tool": tool, "args": args}


def _instead(step: Step, calls: list[dict[str, Any]]) -> dict[str, Any]:
    return {"kind": "decision", "tick": step.tick, "agents": [step.agent], "calls": calls}
