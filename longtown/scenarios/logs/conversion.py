"""The second pass over a log: its records become the rows of a stored run."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import count
from typing import Any

from longtown.files.spellings import field_name
from longtown.files.tables import Row
from longtown.scenarios.logs.metrics import STATE
from longtown.scenarios.logs.reader import LoggedAction, LogReader, matches, whole_if_possible
from longtown.scenarios.logs.survey import Survey
from longtown.scenarios.town.metrics import CRIMES
from longtown.world.text import canonical

NARRATION = "narration"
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
        STATE: reader.measured,
        "crime_attempt": mapped.intersection(CRIMES),
        "failure": reader.can_judge(),
        "place": mapping.columns.place,
        "amount": "payment" in kinds,
        "death": "kill" in kinds or mapping.infer_death_after_hours,
    }
    return sorted(kinds | {kind for kind, known in told.items() if known})


class Conversion:
    """Iterate over it once for the rows. Its other attributes are complete after that."""

    def __init__(self, reader: LogReader, survey: Survey, model: str | None) -> None:
        self._reader, self._survey, self._model = reader, survey, model
        self._columns = reader.mapping.columns
        self._tells_death = "death" in what_it_can_tell(reader)
        self._seats = {agent: seat for seat, agent in enumerate(survey.last_seen)}
        self._actions: Counter[int] = Counter()
        # By tick and agent: each metric's value, with the id of the record that gave it.
        self._state: defaultdict[tuple[int, str], dict[str, tuple[int, float]]] = defaultdict(dict)
        self._spare_ids = count(2 * len(survey.ids) + 2)
        self.deaths: dict[str, int] = {}
        self.inferred: list[str] = []
        self.measured: set[str] = set()

    @property
    def alive(self) -> int | None:
        return len(self._seats) - len(self.deaths) if self._tells_death else None

    @property
    def actions(self) -> int:
        return self._actions.total()

    def __iter__(self) -> Iterator[StoredRow]:
        survey = self._survey
        for agent, seat in self._seats.items():
            yield self._agent(agent, 0, seat, True if self._tells_death else None)
            yield "seats", {"tick": 0, "agent": agent, "model": self._model_of(agent)}
        # A log that is still being written is read as far as the first pass saw it.
        for id, tick, (row, actor) in zip(
            survey.ids, survey.ticks, self._reader.rows(), strict=False
        ):
            yield from self._of_record(row, actor, int(id), int(tick))
        yield from self._deaths()
        yield from self._states()
        yield from self._ticks()

    def _of_record(self, row: Row, agent: str | None, id: int, tick: int) -> Iterator[StoredRow]:
        reader, columns = self._reader, self._columns
        numbers, unparsed = reader.numbers(row), reader.mapping.records.unparsed
        amounts = self._note(numbers, agent, id, tick) if numbers else {}
        if row.table is not reader.table:
            return
        place = reader.label(row, columns.place)
        if not agent:
            if words := reader.words(row, columns.text):
                yield self._event(tick, 2 * id, NARRATION, words, {}, place=place)
            return
        if matches(row, unparsed):
            yield self._decision(agent, id, tick, "", troubles='["lost"]')
            text = f"The reply of {self._name(agent)} could not be parsed."
            yield self._event(tick, 2 * id, "lost_turn", text, {}, target=agent, place=place)
            return
        action = reader.action(row, agent)
        if numbers and not action.tool:
            return
        kind, target = action.rule.counts_as, reader.name(row, columns.target)
        is_turn = (unparsed or columns.reason) and kind != "death"
        if is_turn:
            yield self._decision(agent, id, tick, reader.words(row, columns.reason) or "")
        self._actions[tick] += 1
        args = action.args
        if not columns.args:
            # What an event will not hold is kept with the action.
            note = None if kind in ("speech", "post") and action.ok else action.text
            details = {"target": target != agent and target, "note": note}
            args = {name: value for name, value in details.items() if value}
        stored = {"tick": tick, "id": id, "day": self._survey.day_of(tick), "place": place}
        stored |= {"agent": agent, "tool": action.tool, "decision": id if is_turn else None}
        stored |= {"category": action.category, "args": canonical(amounts | args)}
        yield "actions", stored | {"ok": action.ok, "result": action.result}
        if kind and action.ok:
            yield from self._effects(action, kind, id, tick, place, target)

    def _note(
        self, numbers: dict[str, float], agent: str | None, id: int, tick: int
    ) -> dict[str, float]:
        """Adds a record's numbers to its step's, and returns those that are summed."""
        amounts = {}
        for name, number in numbers.items():
            rule, value = self._reader.measured[name], whole_if_possible(number)
            if rule.agent and agent not in self._seats:
                continue
            state = self._state[tick, agent if agent in self._seats and not rule.world else ""]
            if rule.sum:
                amounts[name] = value
                state[name] = (id, state.get(name, (0, 0))[1] + value)
            else:
                state[name] = max(state.get(name, (id, value)), (id, value))
            self.measured.add(name)
        return amounts

    def _effects(
        self,
        action: LoggedAction,
        kind: str,
        id: int,
        tick: int,
        place: str | None,
        target: str | None,
    ) -> Iterator[StoredRow]:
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
            text = f"{self._name(action.agent)}: {action.tool}{f' ({target})' if target else ''}"
            data = _details(kind, action, target)
            text += f': "{data["words"]}"' if "words" in data else ""
            yield self._event(tick, 2 * id, kind, text, data, **where)
            if kind == "proposal":
                made = {"id": data["proposal"] or f"action {id}", "proposer": action.agent}
                yield _entity("proposal", tick, id, made | {"title": action.detail("title")})
            if kind == "proposal" and self._reader.mapping.proposer_votes:
                own_vote = data | {"choice": "yes", "implicit": True}
                yield self._event(tick, 2 * id + 1, "vote", text, own_vote, **where)

    def _deaths(self) -> Iterator[StoredRow]:
        survey, hours = self._survey, self._reader.mapping.infer_death_after_hours
        for agent, tick in survey.last_seen.items():
            silent_hours = (survey.last_tick - tick) * 24 / survey.ticks_per_day
            if hours and silent_hours >= hours and agent not in self.deaths:
                self.deaths[agent] = tick
                self.inferred.append(agent)
        inferred = set(self.inferred)
        for agent, tick in self.deaths.items():
            id, guessed, name = next(self._spare_ids), agent in inferred, self._name(agent)
            text = f"{name} fell silent; death is inferred." if guessed else f"{name} died."
            data = {"cause": "inferred" if guessed else "logged", "inferred": guessed}
            yield self._event(tick, id, "death", text, data, target=agent, importance=10)
            yield self._agent(agent, tick, id, False)

    def _states(self) -> Iterator[StoredRow]:
        for (tick, agent), state in sorted(self._state.items()):
            data = {name: value for name, (_, value) in sorted(state.items())}
            text = ", ".join(f"{name.replace('_', ' ')} {value:g}" for name, value in data.items())
            text = f"{self._name(agent) if agent else 'The world'}: {text}."
            known = {"actor": agent or None, "importance": 1 if agent else 2}
            yield self._event(tick, next(self._spare_ids), STATE, text, data, **known)

    def _ticks(self) -> Iterator[StoredRow]:
        died, alive = Counter(self.deaths.values()), len(self._seats)
        for tick in range(self._survey.last_tick + 1):
            alive -= died[tick]
            row = {"tick": tick, "day": self._survey.day_of(tick), "actions": self._actions[tick]}
            yield "ticks", row | {"alive": alive if self._tells_death else None}

    def _name(self, agent: str) -> str:
        return self._survey.names.get(agent, agent)

    def _model_of(self, agent: str) -> str:
        return self._model or self._survey.models.get(agent, "unknown")

    def _agent(self, agent: str, tick: int, seq: int, alive: bool | None) -> StoredRow:
        known = {"id": agent, "name": self._name(agent), "seat": self._seats[agent], "alive": alive}
        return _entity("agent", tick, seq, known | {"role": "", "place": None})

    def _decision(
        self, agent: str, id: int, tick: int, reason: str, troubles: str | None = None
    ) -> StoredRow:
        row = {"tick": tick, "id": id, "agent": agent, "model": self._model_of(agent)}
        row |= {"purpose": "turn", "step": 0, "reason": reason, "troubles": troubles}
        return "decisions", row | {"news_from": 0, "news_to": 0}

    def _event(
        self, tick: int, id: int, kind: str, text: str, data: dict[str, Any], **known: Any
    ) -> StoredRow:
        row = {"tick": tick, "id": id, "day": self._survey.day_of(tick), "kind": kind, "text": text}
        rest = {"importance": 6 if kind in CRIMES else 3, "seen_by": "[]", "data": canonical(data)}
        return "events", dict.fromkeys(("actor", "target", "place", "action")) | row | rest | known


def _entity(kind: str, tick: int, seq: int, data: dict[str, Any]) -> StoredRow:
    place = {"tick": tick, "seq": seq, "kind": kind, "id": data["id"]}
    return "entities", place | {"data": canonical(data)}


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
