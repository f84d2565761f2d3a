"""What the page is told about a run. The server and a static copy share these."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import cycle
from typing import Any

import orjson

from longtown.experiments.runs.handle import handle_of
from longtown.experiments.runs.transcript import unit_of
from longtown.reports.toolkit.theme import PALETTE
from longtown.store.database import Database
from longtown.store.reads import Row, models_at, read_rows
from longtown.store.runs import StoredRun, parent_of
from longtown.store.states import read_state
from longtown.store.studies import studies_of
from longtown.store.viewer_reads import count_events, parting_tick
from longtown.telemetry.participation import cautions_for_run
from longtown.world.clock import DAY

# What the time bar marks.
MARKED = (
    *("death", "theft", "assault", "arson", "intimidation"),
    *("law_passed", "law_undone", "shock"),
)
MAX_TOOLS = 1000
# A page may be published, and these can name private hosts and folders or hold credentials.
_PRIVATE_SETTING = re.compile(
    r"(.+\.)?(api_base|api_key_env|headers|plugins|folder|file|urls?|allow_private|params\..+)"
)
# A server of one's own may name a model by its file, as in openai//models/small.gguf.
_LIKE_A_PATH = re.compile(r"(^|/)[/~.]|:/|\\")


def summary_of(db: Database, run: StoredRun) -> Row:
    """Its `models` are the cast's, and then those that a shock brings in."""
    shocks = map(_given_in, run.config.get("shocks", ()))
    later = [shock["model"] for shock in shocks if str(shock.get("kind")).casefold() == "model"]
    models = dict.fromkeys([*(run.config.get("models") or ()), *later])
    return handle_of(db, run).summary() | {"models": list(models)}


def description_of(db: Database, run: StoredRun) -> Row:
    parent = parent_of(db, run)
    places = read_rows(db, run, "entities", ticks=(0, 0), kind="place", columns=["data"])
    wards = {place["data"].get("ward", 1) for place in places if "x" in (place["data"] or ())}
    return summary_of(db, run) | {
        "uid": run.uid,
        "has_map": bool(wards),
        "wards": max(wards, default=1),
        # The parameters with which Compare opens.
        "compare": {"a": parent.name, "b": run.name} if parent else {"a": run.name},
        "parent_uid": run.parent_uid,
        "ticks_per_day": run.ticks_per_day,
        "unit": unit_of(run),
        "tick_minutes": DAY / run.ticks_per_day,
        "start_hour": run.config.get("start_hour", 0),
        "colours": colours_of(db, run),
        "caution": " ".join(cautions_for_run(db, run)),
        "studies": studies_of(db, run),
        "settings": {name: _shown(name, value) for name, value in _flattened(run.config)},
    }


def parting_of(db: Database, a: StoredRun, b: StoredRun) -> Row:
    """The first `tick` after which two runs differ, and the names of the `settings` that do.

    They are compared here, since the page gets neither a hidden value nor a hash of one.
    """
    one, other = dict(_flattened(a.config)), dict(_flattened(b.config))
    differing = [name for name in one | other if one.get(name) != other.get(name)]
    return {"tick": parting_tick(db, a, b), "settings": differing}


def colours_of(db: Database, run: StoredRun) -> dict[str, str]:
    """By model. One that a shock brings in comes last, so that the others keep their colours."""
    seats = sorted((seat["tick"], seat["model"]) for seat in read_rows(db, run, "seats"))
    return dict(zip(dict.fromkeys(model for _, model in seats), cycle(PALETTE)))


def _flattened(table: dict[str, Any], path: str = "") -> Iterator[tuple[str, object]]:
    for key, value in table.items():
        if path + key == "shocks":
            yield from ((f"shock {n}", _shock_in_words(each)) for n, each in enumerate(value, 1))
        elif path + key == "models":
            yield key, ", ".join(f"{model} × {share}" for model, share in value.items())
        elif isinstance(value, dict) and key != "headers":  # Even their names are private.
            yield from _flattened(value, f"{path}{key}.")
        else:
            yield path + key, value


def _shown(name: str, value: object) -> str:
    is_path = name.endswith("model") and _LIKE_A_PATH.search(str(value))
    is_private = is_path or _PRIVATE_SETTING.fullmatch(name)
    is_harmless = not value or isinstance(value, int | float)
    return "(hidden)" if is_private and not is_harmless else _in_words(value)


def _given_in(shock: dict[str, Any]) -> dict[str, Any]:
    """A shock is stored as it was written, in any case."""
    return {key.casefold(): value for key, value in shock.items() if value not in (None, [])}


def _shock_in_words(shock: dict[str, Any]) -> str:
    """Such as "Seed shock at tick 11: seed 7"."""
    given = _given_in(shock)
    kind = str(given.pop("kind", "")).capitalize()
    when = {key: given.pop(key) for key in ("day", "hour", "tick") if key in given}
    return f"{kind} shock at {_in_words(when)}" + f": {_in_words(given)}" * bool(given)


def _in_words(value: object) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{key} {_in_words(each)}" for key, each in value.items())
    if isinstance(value, list):
        return f"({', '.join(map(_in_words, value))})" if value else "none"
    return value if isinstance(value, str) else orjson.dumps(value).decode()


def alive_by_tick(db: Database, run: StoredRun, ticks: tuple[int, int]) -> dict[int, int | None]:
    """In all wards together. A log may not say."""
    return {row["tick"]: row["alive"] for row in read_rows(db, run, "ticks", ticks=ticks)}


def marks_of(db: Database, run: StoredRun, after: int = 0, limit: int = 2**62) -> Row:
    """Deaths, crimes, laws and shocks, counted by tick, after one tick and `through` another."""
    found = count_events(db, run, MARKED, (after + 1, run.tick), limit)
    # A full page may have been cut within its last tick.
    through = found[-1]["tick"] - 1 if len(found) == limit else run.tick
    # A banishment is stored as a death with that cause.
    deaths = read_rows(db, run, "events", ticks=(after + 1, through), kind="death")
    banished = Counter(event["tick"] for event in deaths if _fate_in(event) == "banished")
    rows = [
        row | {"banished": banished[row["tick"]] if row["kind"] == "death" else 0}
        for row in found
        if row["tick"] <= through
    ]
    return {"rows": rows, "through": through}


def exits_of(db: Database, run: StoredRun, first_tick: int = 0) -> Row:
    """The events by which agents went, `through` a tick. A state says only that one is gone."""
    events = read_rows(db, run, "events", ticks=(first_tick, run.tick), kind=("death", "shock"))
    rows = [
        {key: event[key] for key in ("tick", "id", "target", "text")} | {"fate": fate}
        for event in events
        if (fate := _fate_in(event))
    ]
    return {"rows": rows, "through": run.tick}


def _fate_in(event: Row) -> str | None:
    if event["kind"] == "death":
        return "banished" if event["data"].get("cause") == "banishment" else "dead"
    return "left town" if event["data"].get("shock") == "departure" else None


def state_of(
    db: Database,
    run: StoredRun,
    tick: int,
    kinds: Sequence[str],
    ward: int | None = None,
    agent: str | None = None,
) -> Row:
    """The agents, their `seat`s and the entities of some kinds; one ward's, or one agent's."""
    state = read_state(db, run, tick, {"agent", *kinds})
    state["seat"] = {id: {"id": id, "model": m} for id, m in models_at(db, run, tick).items()}
    wards = {id: each.get("ward", 1) for id, each in state["agent"].items()}

    def is_wanted(entity: Row) -> bool:
        holder = entity.get("agent") or entity.get("owner") or entity["id"]
        if agent is not None:
            return bool(holder == agent)
        return ward is None or entity.get("ward", wards.get(holder, ward)) == ward

    return {
        "tick": tick,
        "alive": alive_by_tick(db, run, (tick, tick)).get(tick),
        "wards": max(wards.values(), default=1),
        "entities": {kind: list(filter(is_wanted, rows.values())) for kind, rows in state.items()},
    }
