"""A stored run written row by row, so that its metrics can be worked out on paper."""

from itertools import count

from longtown.store.imports import store_import
from longtown.world.text import canonical

TICKS_PER_DAY = 24


class Chronicle:
    """A tick is an hour. Set `tick`, then add what happened in it."""

    def __init__(self):
        self.tick = 0
        self._rows = []
        self._ids = count(1)
        self._entities = {}

    def _add(self, table, **row):
        self._rows.append((table, {"tick": self.tick, **row}))

    @property
    def _day(self):
        return max(self.tick - 1, 0) // TICKS_PER_DAY + 1

    def entity(self, table, id, **fields):
        data = self._entities.setdefault((table, id), {"id": id})
        data.update(fields)
        self._add("entities", seq=next(self._ids), kind=table, id=id, data=canonical(data))

    def agent(self, id, model, **fields):
        self.entity("agent", id, alive=True, **fields)
        self._add("seats", agent=id, model=model)

    def bond(self, agent, other, kind, trust):
        self.entity("bond", f"{agent}>{other}", agent=agent, other=other, kind=kind, trust=trust)

    def act(self, agent, tool, place="plaza", ok=True, category="core", **args):
        call = {"tool": tool, "category": category, "args": canonical(args), "ok": ok}
        self._add("actions", id=next(self._ids), day=self._day, agent=agent, place=place, **call)

    def event(self, kind, actor=None, target=None, **data):
        told = {"text": "", "importance": 1, "seen_by": "[]", "data": canonical(data)}
        who = {"actor": actor, "target": target}
        self._add("events", id=next(self._ids), day=self._day, kind=kind, **who, **told)

    def die(self, agent, cause, **data):
        self.entity("agent", agent, alive=False)
        self.event("death", target=agent, cause=cause, **data)

    def trouble(self, agent, *troubles):
        rest = {"purpose": "turn", "step": 0, "model": "", "reason": "", "news_from": 0}
        row = {"id": next(self._ids), "agent": agent, "troubles": canonical(troubles)}
        self._add("decisions", news_to=0, **row, **rest)

    def model_call(self, agent, prompt, completion, cached, cost):
        key = {"agent": agent, "purpose": "turn", "step": next(self._ids), "attempt": 0}
        rest = {"digest": "", "seq": key["step"], "reused": False, "day": self._day, "model": ""}
        tokens = {"prompt_tokens": prompt, "completion_tokens": completion, "cached_tokens": cached}
        texts = {"stream": 0, "checksum": 0, "transcript": b"", "latency_ms": 0}
        self._add("model_calls", cost_usd=cost, **key, **rest, **tokens, **texts)

    def store(self, db, days, name="run"):
        agents = sum(table == "seats" and row["tick"] == 0 for table, row in self._rows)
        ticks = days * TICKS_PER_DAY
        length = {"tick": ticks, "planned_ticks": ticks, "ticks_per_day": TICKS_PER_DAY}
        return store_import(
            db, self._rows, name=name, scenario="import", config={}, agents=agents, **length
        )
