"""Rows hold agents' ids. What users take out of a run holds their names."""

from collections import Counter
from collections.abc import Iterable, Iterator

from longtown.errors import BadInput, did_you_mean
from longtown.store.database import Database
from longtown.store.reads import Row, models_at, read_rows
from longtown.store.runs import StoredRun

_OF_AGENTS = ("agent", "actor", "target", "other", "about", "seen_by")


def names_at_birth(db: Database, run: StoredRun) -> dict[str, str]:
    """By id, where the two differ. A name that several agents share is followed by the id."""
    names: dict[str, str] = {}
    seated = {row["tick"] for row in read_rows(db, run, "seats", columns=["tick"])}
    for tick in sorted(seated):
        for row in read_rows(db, run, "entities", ticks=(tick, tick), kind="agent"):
            names.setdefault(row["id"], (row["data"] or {}).get("name") or row["id"])
    holders = Counter(names.values())
    return {
        id: name if holders[name] == 1 else f"{name} ({id})"
        for id, name in names.items()
        if name != id
    }


def agent_called(db: Database, run: StoredRun, name: str) -> str:
    """The id of the agent with this name or id, in any letter case."""
    names = names_at_birth(db, run)
    known = {names.get(id, id): id for id in models_at(db, run, run.tick)}
    spellings = {id: id for id in known.values()} | known
    spellings = {each.casefold(): id for each, id in spellings.items()} | spellings
    if found := spellings.get(name) or spellings.get(str(name).strip().casefold()):
        return found
    hint = did_you_mean(str(name), known) or f" Its agents include {', '.join([*known][:12])}."
    raise BadInput(f"There is no agent '{name}' in '{run.name}'.{hint}")


def with_names(db: Database, run: StoredRun, rows: Iterable[Row]) -> Iterable[Row]:
    names = names_at_birth(db, run)

    def named(value: object) -> object:
        if isinstance(value, list):
            return [named(each) for each in value]
        return names.get(value, value) if isinstance(value, str) else value

    def renamed() -> Iterator[Row]:
        for row in rows:
            yield row | {column: named(row[column]) for column in _OF_AGENTS if column in row}

    return renamed() if names else rows
