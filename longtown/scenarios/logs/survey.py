"""The first pass over a log: who is in it, and when. Records need not be in order."""

import hashlib
import math
from array import array
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from longtown.errors import BadInput
from longtown.files.spellings import field_name
from longtown.scenarios.logs.reader import LogReader

MAX_DAYS = 3_650
MAX_AGENTS = 100_000
MAX_AGENT_DAYS = 5_000_000
_TICKS_PER_DAY = 48
_MAX_TOOLS_NOTED = 10_000


@dataclass
class Survey:
    """`ticks` and `ids` have an entry for each record, in the file's order. Ids follow time."""

    ticks: NDArray[np.int32]
    ids: NDArray[np.int32]
    ticks_per_day: int
    last_tick: int
    last_seen: dict[str, int]
    has_latecomers: bool
    models: dict[str, str]
    names: dict[str, str]
    tools: set[str]
    digest: str  # Equal for logs that differ only in the run's id.

    def day_of(self, tick: int) -> int:
        return max(tick - 1, 0) // self.ticks_per_day + 1


def survey(reader: LogReader, days: float | None) -> Survey:
    """`days` is how long the world ran, where that is longer than its log."""
    path, columns = reader.table.path, reader.mapping.columns
    times = array("d")
    earliest: dict[str, tuple[float, int]] = {}
    latest: dict[str, tuple[float, int]] = {}
    models: dict[str, str] = {}
    names: dict[str, str] = {}
    tools: set[str] = set()
    first = last = (math.nan, 0)
    digest, run_id = hashlib.sha256(ascii(reader.settings).encode()), field_name(columns.run or "")
    for index, (row, agent) in enumerate(reader.rows()):
        times.append(time := reader.time(row))
        if row.table is not reader.table:
            continue  # A state file sets neither the cast nor the start.
        digest.update(ascii([v for k, v in row.cells.items() if k != run_id]).encode())
        first, last = min((time, row.line), first), max((time, row.line), last)
        if not agent:
            continue
        now = (time, index)
        earliest[agent] = min(earliest.get(agent, now), now)
        latest[agent] = max(latest.get(agent, now), now)
        for known, column in ((models, columns.model), (names, columns.name)):
            if column and agent not in known and (label := reader.label(row, column)):
                known[agent] = label
        if len(tools) < _MAX_TOOLS_NOTED:
            tools.add(reader.tool(row)[0])
        if len(latest) > MAX_AGENTS:
            raise BadInput(f"{row.where}: over {MAX_AGENTS:,} agents. Is the agent column right?")
    if not latest:
        raise BadInput(f"{path} has no record with both an agent and a time.")
    elapsed, length = _elapsed_days(np.frombuffer(times), first[0], reader)
    unit = reader.mapping.time.unit
    if length > MAX_DAYS or length * len(latest) > MAX_AGENT_DAYS:
        counted_in, units = reader.table.source.counted_in, f"{unit or 'day'}s"
        raise BadInput(
            f"{path} spans {length:,.0f} {units}, from {counted_in} {first[1]} to {counted_in} "
            f"{last[1]}, with {len(latest):,} agents. The limits are {MAX_DAYS:,} {units} and "
            f"{MAX_AGENT_DAYS:,} agent-{units}. Check the times there"
            f"{', or group steps with steps_per_day under [time]' if unit else ''}."
        )
    per_day = 1 if unit else _TICKS_PER_DAY
    ticks = (elapsed.clip(0) * per_day + 1e-8).astype(np.int32) + 1
    last_tick = max(int(ticks.max()), math.ceil(length * per_day - 1e-8))
    if days is not None:
        if not (last_tick - 1) / per_day <= days <= MAX_DAYS:
            raise BadInput(f"--days must be from {length:.2f}, the log's span, to {MAX_DAYS:,}.")
        last_tick = max(last_tick, math.ceil(days * per_day))
    ids = np.empty(len(times), dtype=np.int32)
    ids[np.argsort(elapsed, kind="stable")] = np.arange(1, len(times) + 1, dtype=np.int32)
    last_seen = {agent: int(ticks[index]) for agent, (_, index) in sorted(latest.items())}
    is_late = any(ticks[index] > per_day for _, index in earliest.values())
    found = (models, names, tools, digest.hexdigest()[:32])
    return Survey(ticks, ids, per_day, last_tick, last_seen, is_late, *found)


def _elapsed_days(
    times: NDArray[np.float64], start: float, reader: LogReader
) -> tuple[NDArray[np.float64], float]:
    """Each record's time since the start, and the log's length."""
    settings = reader.mapping.time
    if settings.steps_per_day:
        # Steps may count from 0 or from 1, and the last one takes time too.
        elapsed = (times - min(start, 1.0)) / settings.steps_per_day
        is_whole = bool((times == times.round()).all())
        return elapsed, float(elapsed.max()) + is_whole / settings.steps_per_day
    elapsed = times - (math.floor(start) if settings.day_starts == "midnight" else start)
    return elapsed, float(elapsed.max())
