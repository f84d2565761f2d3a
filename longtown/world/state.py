"""The world's entities, with change tracking, undo and an incremental hash."""

from bisect import bisect_left, insort
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from operator import attrgetter
from typing import Any, ClassVar, NamedTuple, TypeVar, cast

import orjson
from pydantic import TypeAdapter

from longtown.world.text import fingerprint


@dataclass(eq=False)
class Entity:
    """One thing in the world. Subclass it as a `@dataclass(eq=False)` and name its `table`.

    Assigning to a field is what marks it as changed, so fields hold only values that are never
    changed in place: int, str, bool, None, tuples, frozen dataclasses, and dicts that are replaced
    whole. No floats: their sums differ between Python versions.
    """

    table: ClassVar[str]
    id: str

    def __setattr__(self, name: str, value: Any) -> None:
        fields = self.__dict__
        state = fields.get("_state")
        if state is not None:
            old = fields[name]
            if state._undo is not None:
                state._undo.append((self, name, old))
            index = state._indexes[self.table].get(name)
            if index is not None:
                _unindex(index, old, self.id)
                insort(index.setdefault(value, []), self, key=_ID)
            state._dirty[self] = None
        fields[name] = value


E = TypeVar("E", bound=Entity)


class Change(NamedTuple):
    """An entity as stored JSON; `data` is None once it has been removed."""

    table: str
    id: str
    data: str | None


# The entities that have each value of a field, in order of id.
_Index = dict[Any, list[Any]]
_ID = attrgetter("id")
_adapter: Callable[[Any], TypeAdapter[Any]] = cache(TypeAdapter)


class State:
    """All entities, by table. Tables keep creation order, also after a reload."""

    def __init__(self, stored: Iterable[Change] = ()) -> None:
        self.hash_sum = 0
        self._saved: dict[str, dict[str, tuple[str, int]]] = {}
        self._tables: dict[str, dict[str, Any]] = {}
        self._by_type: dict[type[Entity], dict[str, Any]] = {}  # The same tables, found faster.
        self._indexes: dict[str, dict[str, _Index]] = {}
        self._dirty: dict[Entity, None] = {}
        self._removed: list[Entity] = []
        self._undo: list[Any] | None = None
        self._serial = 0
        for change in stored:
            self._save(*change)

    def all(self, entity_type: type[E]) -> dict[str, E]:
        """A table by id, to read only. Stored rows are decoded by the first type that asks."""
        try:
            return self._by_type[entity_type]
        except KeyError:
            pass
        name = entity_type.table
        if name not in self._tables:
            self._tables[name], self._indexes[name] = {}, {}
            for data, _ in self._saved.get(name, {}).values():
                self._attach(_adapter(entity_type).validate_json(data))
        return self._by_type.setdefault(entity_type, self._tables[name])

    def get(self, entity_type: type[E], id: str) -> E | None:
        try:
            return self._by_type[entity_type].get(id)
        except KeyError:
            return self.all(entity_type).get(id)

    def where(self, entity_type: type[E], field: str, value: object) -> list[E]:
        """The entities whose field has this value, by id, from an index built on first use."""
        try:
            found = self._indexes[entity_type.table][field].get(value)
        except KeyError:
            found = self._index(entity_type, field).get(value)
        return found.copy() if found else []

    def add(self, entity: E) -> E:
        if entity.id in self.all(type(entity)):
            raise ValueError(f"there is already a {entity.table} '{entity.id}'")
        self._attach(entity)
        self._dirty[entity] = None
        self.on_undo(lambda: self._detach(entity))
        return entity

    def remove(self, entity: Entity) -> None:
        self._detach(entity)
        self._removed.append(entity)
        self.on_undo(lambda: self._put_back(entity))

    def begin(self) -> int:
        """Start noting changes. Returns a mark for `undo`; marks nest."""
        if self._undo is None:
            self._undo = []
        return len(self._undo)

    def on_undo(self, step: Callable[[], object]) -> None:
        """Have `undo` also take back something that is kept outside the entities."""
        if self._undo is not None:
            self._undo.append(step)

    def undo(self, mark: int) -> None:
        steps, self._undo = cast(list[Any], self._undo), None
        while len(steps) > mark:
            step = steps.pop()
            if callable(step):
                step()
            else:
                setattr(*step)
        self._undo = steps

    def keep(self) -> None:
        """Make all noted changes final."""
        self._undo = None

    def flush(self) -> list[Change]:
        """What changed since the last flush, in an order that reloads to the same state."""
        changes = [
            Change(entity.table, entity.id, None)
            for entity in self._removed
            if self._save(entity.table, entity.id, None)
        ]
        for entity in self._dirty:
            if entity.__dict__["_state"] is self:
                data = orjson.dumps(entity).decode()
                if self._save(entity.table, entity.id, data):
                    changes.append(Change(entity.table, entity.id, data))
        self._removed.clear()
        self._dirty.clear()
        return changes

    def snapshot(self) -> Iterator[Change]:
        """Every entity as of the last flush."""
        for table in sorted(self._saved):
            for id, (data, _) in self._saved[table].items():
                yield Change(table, id, data)

    def changed_in_place(self) -> list[Entity]:
        """Just after a flush: those that differ from what was saved, with no field assigned."""
        return [
            entity
            for table, entities in self._tables.items()
            for id, entity in entities.items()
            if orjson.dumps(entity).decode() != self._saved[table][id][0]
        ]

    def _index(self, entity_type: type[Entity], field: str) -> _Index:
        index: _Index = {}
        for entity in sorted(self.all(entity_type).values(), key=_ID):
            index.setdefault(getattr(entity, field), []).append(entity)
        self._indexes[entity_type.table][field] = index
        return index

    def _save(self, table: str, id: str, data: str | None) -> bool:
        saved = self._saved.setdefault(table, {})
        old, old_term = saved.get(id, (None, 0))
        if data == old:
            return False
        self.hash_sum -= old_term
        if data is None:
            del saved[id]
        else:
            term = fingerprint(f"{table}:{data}".encode())
            saved[id] = (data, term)
            self.hash_sum += term
        return True

    def _attach(self, entity: Entity) -> None:
        self._serial += 1
        entity.__dict__.setdefault("_serial", self._serial)
        entity.__dict__["_state"] = self
        self._tables[entity.table][entity.id] = entity
        for field, index in self._indexes[entity.table].items():
            insort(index.setdefault(getattr(entity, field), []), entity, key=_ID)

    def _detach(self, entity: Entity) -> None:
        del self._tables[entity.table][entity.id]
        for field, index in self._indexes[entity.table].items():
            _unindex(index, getattr(entity, field), entity.id)
        entity.__dict__["_state"] = None

    def _put_back(self, entity: Entity) -> None:
        self._removed.remove(entity)
        self._attach(entity)
        table = self._tables[entity.table]
        in_order = sorted(table.items(), key=lambda item: item[1].__dict__["_serial"])
        table.clear()
        table.update(in_order)


def _unindex(index: _Index, value: object, id: str) -> None:
    del index[value][bisect_left(index[value], id, key=_ID)]
    if not index[value]:
        del index[value]
