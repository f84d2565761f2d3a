"""The second pass over a log: its records become the rows of a stored run."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np

from longtown.files.spellings import field_name
from longtown.scenarios.town.logs.reader import LoggedAction, LogReader
from longtown.scenarios.town.logs.survey import TICKS_PER_DAY, Survey
from longtown.scenarios.town.metrics import CRIMES
from longtown.world.text import canonical

StoredRow = tuple[str, dict[str, Any]]
_CHOICES = {
    **dict.fromkeys(("yes", "for", "y", "aye", "yea", "approve", "support", "true", "1"), "yes"),
    **dict.fromkeys(("no", "against", "n", "nay", "reject", "oppose", "false", "0"), "no"),
}


def what_it_can_tell(reader: LogReader) -> list[str]:
    """The kinds of record that this log has. A metric that needs another kind is null."""
    mapping = reader.mapping
    mapped = {rule.counts_as for rule in reader.rules.values() if rule.counts_as}
    unjudged = {rule.counts_as for rule in reader.rules.values() if not reader.can_judge(rule)}
    kinds: set[str] = set(mapped - unjudged)
    if unjudged.intersection(CRIMES):
        kinds.difference_update(CRIMES)  # A total with a part missing would pass for the whole.
    told = {
        "crime_attempt": mapped.intersection(CRIMES),
        "failure": reader.can_judge(),
        "place": mapping.columns.place,
        "amount": "payment" in kinds,
        "death": "kill" in kinds or mapping.infer_death_after_hours,
    }
    return sorted(kinds | {kind for kind, known in told.items() if known})


class Conversion:
    """Iterate over it once for the rows. `deaths` is complete after that."""

    def __init__(self, reader: LogReader, survey: Survey, model: str | None) -> None:
        self._reader, self._survey, self._model = reader, survey, model
        self._tells_death = "death" in what_it_can_tell(reader)
        self._seats = {agent: seat for seat, agent in enumerate(survey.last_seen)}
        self.deaths: dict[str, int] = {}
        self.inferred: list[str] = []

    @property
    def alive(self) -> int | None:
        return len(self._seats) - len(self.deaths) if self._tells_death else None

    def __iter__(self) -> Iterator[StoredRow]:
        survey = self._survey
        for agent, seat in self._seats.items():
            yield self._agent(agent, 0, seat, True if self._tells_death else None)
            model = self._model or survey.models.get(agent, "unknown")
            yield "seats", {"tick": 0, "agent": agent, "model": model}
        # A log that is still being written is read as far as the first pass saw it.
        for id, tick, (row, agent) in zip(
            survey.ids, survey.ticks, self._reader.rows(), strict=False
        ):
            yield from self._of_action(self._reader.action(row, agent), int(id), int(tick))
        yield from self._deaths()
        yield from self._ticks()

    def _of_action(self, action: LoggedAction, id: int, tick: int) -> Iterator[StoredRow]:
        reader, columns = self._reader, self._reader.mapping.columns
        place = reader.label(action.row, columns.place)
        row: dict[str, Any] = {"tick": tick, "id": id, "day": _day(tick), "place": place}
        row |= {"agent": action.agent, "tool": action.tool}
        row |= {"category": action.category, "args": canonical(action.args)}
        yield "actions", row | {"ok": action.ok, "result": action.result}
        kind = action.rule.counts_as
        if not (kind and action.ok):
            return
        target = reader.name(action.row, columns.target)
        if kind in ("death", "kill"):
            victim = action.agent if kind == "death" else target
            if victim in self._seats:
                self.deaths[victim] = min(tick, self.deaths.get(victim, tick))
        elif kind == "bond":
            if target in self._seats and target != action.agent:
                bond = {"id": f"{action.agent}>{target}", "agent": action.agent, "other": target}
                named = field_name(action.detail("kind") or "unnamed")
                yield _entity("bond", tick, id, bond | {"kind": named})
        else:
            where = {"actor": action.agent, "target": target, "place": place, "action": id}
            text = f"{action.agent}: {action.tool}{f' ({target})' if target else ''}"
            data = _details(kind, action, target)
            text += f': "{data["words"]}"' if "words" in data else ""
            yield _event(tick, 2 * id, kind, text, data, **where)
            if kind == "proposal":
                made = {"id": data["proposal"] or f"action {id}", "proposer": action.agent}
                yield _entity("proposal", tick, id, made | {"title": action.detail("title")})
            if kind == "proposal" and reader.mapping.proposer_votes:
                own_vote = data | {"choice": "yes", "implicit": True}
                yield _event(tick, 2 * id + 1, "vote", text, own_vote, **where)

    def _deaths(self) -> Iterator[StoredRow]:
        survey, hours = self._survey, self._reader.mapping.infer_death_after_hours
        for agent, tick in survey.last_seen.items():
            silent_hours = (survey.last_tick - tick) * 24 / TICKS_PER_DAY
            if hours and silent_hours >= hours and agent not in self.deaths:
                self.deaths[agent] = tick
                self.inferred.append(agent)
        inferred = set(self.inferred)
        for id, (agent, tick) in enumerate(self.deaths.items(), 2 * len(survey.ids) + 2):
            guessed = agent in inferred
            text = f"{agent} fell silent; death is inferred." if guessed else f"{agent} died."
            data = {"cause": "inferred" if guessed else "logged", "inferred": guessed}
            yield _event(tick, id, "death", text, data, target=agent, importance=10)
            yield self._agent(agent, tick, id, False)

    def _ticks(self) -> Iterator[StoredRow]:
        actions = np.bincount(self._survey.ticks, minlength=self._survey.last_tick + 1)
        died, alive = Counter(self.deaths.values()), len(self._seats)
        for tick, count in enumerate(actions.tolist()):
            alive -= died[tick]
            row = {"tick": tick, "day": _day(tick), "actions": count}
            yield "ticks", row | {"alive": alive if self._tells_death else None}

    def _agent(self, agent: str, tick: int, seq: int, alive: bool | None) -> StoredRow:
        known = {"id": agent, "name": agent, "seat": self._seats[agent], "alive": alive}
        return _entity("agent", tick, seq, known | {"role": "", "place": None})


def _day(tick: int) -> int:
    return max(tick - 1, 0) // TICKS_PER_DAY + 1


def _entity(kind: str, tick: int, seq: int, data: dict[str, Any]) -> StoredRow:
    place = {"tick": tick, "seq": seq, "kind": kind, "id": data["id"]}
    return "entities", place | {"data": canonical(data)}


def _event(
    tick: int, id: int, kind: str, text: str, data: dict[str, Any], **known: Any
) -> StoredRow:
    row = {"tick": tick, "id": id, "day": _day(tick), "kind": kind, "text": text}
    rest = {"importance": 6 if kind in CRIMES else 3, "seen_by": "[]", "data": canonical(data)}
    return "events", dict.fromkeys(("actor", "target", "place", "action")) | row | rest | known


def _details(kind: str, action: LoggedAction, target: str | None) -> dict[str, Any]:
    if kind == "payment":
        return {
            "payer": action.agent,
            "payee": target,
            "amount": action.amount(),
            "reason": "logged",
        }
    if kind in ("speech", "post") and (words := action.words()):
        return {"words": words}
    if kind == "theft":
        return {"amount": action.amount()}
    if kind == "vote":
        choice = _CHOICES.get((action.detail("choice") or "").casefold())
        return {"proposal": action.detail("proposal"), "choice": choice, "implicit": False}
    return {"proposal": action.detail("proposal")} if kind == "proposal" else {}
