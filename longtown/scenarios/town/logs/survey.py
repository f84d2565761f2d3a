"""The first pass over a log: who is in it, and when. Records need not be in order."""

import math
from array import array
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from longtown.errors import BadInput
from longtown.scenarios.town.logs.reader import LogReader

TICKS_PER_DAY = 48
MAX_DAYS = 3_650
MAX_AGENTS = 100_000
MAX_AGENT_DAYS = 5_000_000
_MAX_TOOLS_NOTED = 10_000


@dataclass
class Survey:
    """`ticks` and `ids` have an entry for each record, in the file's order. Ids follow time."""

    ticks: NDArray[np.int32]
    ids: NDArray[np.int32]
    last_tick: int
    last_seen: dict[str, int]
    models: dict[str, str]
    tools: set[str]


def survey(reader: LogReader, days: float | None) -> Survey:
    """`days` is how long the world ran, where that is longer than its log."""
    path = reader.table.path
    times = array("d")
    latest: dict[str, tuple[float, int]] = {}
    models: dict[str, str] = {}
    tools: set[str] = set()
    first = last = (math.nan, 0)
    for index, (row, agent) in enumerate(reader.rows()):
        time = reader.time(row)
        times.append(time)
        latest[agent] = max(latest.get(agent, (time, index)), (time, index))
        first, last = min((time, row.line), first), max((time, row.line), last)
        if model := reader.label(row, reader.mapping.columns.model):
            models.setdefault(agent, model)
        if len(tools) < _MAX_TOOLS_NOTED:
            tools.add(reader.tool(row)[0])
        if len(latest) > MAX_AGENTS:
            raise BadInput(f"{row.where}: over {MAX_AGENTS:,} agents. Is the agent column right?")
    if not times:
        raise BadInput(f"{path} has no record with both an agent and a time.")
    elapsed, length = _elapsed_days(np.frombuffer(times), reader)
    if length > MAX_DAYS or length * len(latest) > MAX_AGENT_DAYS:
        unit = reader.table.source.counted_in
        raise BadInput(
            f"{path} spans {length:,.0f} days, from {unit} {first[1]} to {unit} {last[1]}, with "
            f"{len(latest):,} agents. The limits are {MAX_DAYS:,} days and {MAX_AGENT_DAYS:,} "
            "agent-days. Check the times there."
        )
    ticks = (elapsed * TICKS_PER_DAY + 1e-8).astype(np.int32) + 1
    last_tick = max(int(ticks.max()), math.ceil(length * TICKS_PER_DAY - 1e-8))
    if days is not None:
        if not (last_tick - 1) / TICKS_PER_DAY <= days <= MAX_DAYS:
            raise BadInput(f"--days must be from {length:.2f}, the log's span, to {MAX_DAYS:,}.")
        last_tick = max(last_tick, math.ceil(days * TICKS_PER_DAY))
    ids = np.empty(len(times), dtype=np.int32)
    ids[np.argsort(elapsed, kind="stable")] = np.arange(1, len(times) + 1, dtype=np.int32)
    last_seen = {agent: int(ticks[index]) for agent, (_, index) in sorted(latest.items())}
    return Survey(ticks, ids, last_tick, last_seen, models, tools)


def _elapsed_days(
    times: NDArray[np.float64], reader: LogReader
) -> tuple[NDArray[np.float64], float]:
    """Each record's time since the start, and the log's length."""
    settings, start = reader.mapping.time, float(times.min())
    if settings.steps_per_day:
        # Steps may count from 0 or from 1, and the last one takes time too.
        elapsed = (times - min(start, 1.0)) / settings.steps_per_day
        is_whole = bool((times == times.round()).all())
        return elapsed, float(elapsed.max()) + is_whole / settings.steps_per_day
    elapsed = times - (math.floor(start) if settings.day_starts == "midnight" else start)
    return elapsed, float(elapsed.max())
