"""Which stored votes a proposal's tally counts."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from longtown.store.database import Database
from longtown.store.reads import Row, read_rows
from longtown.store.runs import StoredRun

VOTE, REVISION = "vote", "proposal_revised"


class Strike(NamedTuple):
    """A vote that stopped counting."""

    tick: int
    why: str  # "revised" or "voter gone".
    event: Row  # The revision, or the voter's death or departure.


def proposal_versions(db: Database, run: StoredRun, **equal: Any) -> dict[str, list[Row]]:
    """By id: each proposal as it stood after each `tick` that changed it."""
    versions = defaultdict(list)
    ticks = (0, run.tick)
    for row in read_rows(db, run, "entities", ticks=ticks, kind="proposal", **equal):
        if row["data"] is not None:
            versions[row["id"]].append(row["data"] | {"tick": row["tick"]})
    return dict(versions)


def departures(db: Database, run: StoredRun) -> list[Row]:
    """The events by which agents left the electorate."""
    events = read_rows(db, run, "events", ticks=(0, run.tick), kind=("death", "shock"))
    return [e for e in events if e["kind"] == "death" or e["data"].get("shock") == "departure"]


def strikes(
    versions: Sequence[Row], events: Sequence[Row], gone: Sequence[Row]
) -> dict[int, Strike]:
    """By the id of the vote, given one proposal's versions and events, and `departures`.

    No row records a strike. Where a stored tally is short of the votes that stand, the missing
    ones are those of the voters who left first.
    """
    struck: dict[int, Strike] = {}
    standing: list[Row] = []
    for event in events:
        if event["kind"] == REVISION:
            struck |= {vote["id"]: Strike(event["tick"], "revised", event) for vote in standing}
            standing = []
        elif event["kind"] == VOTE:
            standing.append(event)
    votes = [event for event in events if event["kind"] == VOTE]
    for version in versions:
        tick = version["tick"]
        for choice in {"yes", "no"} & version.keys():
            counted = [
                vote
                for vote in votes
                if vote["tick"] <= tick
                and vote["data"]["choice"] == choice
                and not (vote["id"] in struck and struck[vote["id"]].tick <= tick)
            ]
            if (excess := len(counted) - version[choice]) > 0:
                struck |= dict(list(_first_to_leave(counted, gone, tick))[:excess])
    return struck


def _first_to_leave(
    votes: Sequence[Row], gone: Sequence[Row], tick: int
) -> Iterator[tuple[int, Strike]]:
    left = list(votes)
    for event in gone:
        for vote in [v for v in left if v["actor"] == event["target"] and v["id"] < event["id"]]:
            left.remove(vote)
            yield vote["id"], Strike(tick, "voter gone", event)


def events_of_kind(db: Database, run: StoredRun, kind: str | None) -> Iterator[Row]:
    """For an exported table, in which a vote says whether it was struck."""
    events = read_rows(db, run, "events", kind=kind)
    return _with_strikes(db, run, events) if kind == VOTE else events


def _with_strikes(db: Database, run: StoredRun, votes: Iterable[Row]) -> Iterator[Row]:
    """All of a run's votes, each with `struck` in its data: why it does not count, or None."""
    votes = list(votes)
    events = defaultdict(list)
    revisions = read_rows(db, run, "events", kind=REVISION)
    for event in sorted([*votes, *revisions], key=lambda each: each["id"]):
        events[event["data"].get("proposal")].append(event)
    gone, struck = departures(db, run), dict[int, Strike]()
    for id, versions in proposal_versions(db, run).items():
        struck |= strikes(versions, events[id], gone)
    for vote in votes:
        strike = struck.get(vote["id"])
        yield vote | {"data": vote["data"] | {"struck": strike and strike.why}}
