"""Proposals and the constitution over a whole run. The page picks each part by its tick."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import groupby
from typing import Any

import orjson

from longtown.store import viewer_reads
from longtown.store.database import Database
from longtown.store.reads import Row, read_rows
from longtown.store.runs import StoredRun
from longtown.store.tallies import VOTE, departures, proposal_versions, strikes
from longtown.viewer.causes import ENACTMENTS, effects_in, proposal_behind
from longtown.viewer.lines import Wording
from longtown.world.clock import DAY

_LISTED = ("tick", "title", "status", "yes", "no")
_DEBATE = ("proposal", "comment", "proposal_revised")
_SUBJECTS = {"article": "Article {}", "rule": "The rule {}", "ban": "The ban on {}"}
_EFFECTS = {"change_rule": "rule", "ban_tool": "ban"}


def proposals_of(db: Database, run: StoredRun) -> list[Row]:
    """Newest first, each with the `versions` of its line in a list."""
    return [
        {"id": id, "versions": [{key: each.get(key) for key in _LISTED} for each in versions]}
        for id, versions in reversed(proposal_versions(db, run).items())
    ]


def proposal_of(db: Database, run: StoredRun, id: str) -> Row:
    return proposals_in_full(db, run, proposal_versions(db, run, id=id)).get(id, {"versions": []})


def proposals_in_full(
    db: Database, run: StoredRun, proposals: dict[str, list[Row]]
) -> dict[str, Row]:
    """Each one's `versions`, `votes`, `debate` and `results`, and the `effects` of those."""
    gone, wording = departures(db, run), Wording(db, run)
    return {id: _in_full(db, run, versions, gone, wording) for id, versions in proposals.items()}


def _in_full(
    db: Database, run: StoredRun, versions: list[Row], gone: list[Row], wording: Wording
) -> Row:
    last = versions[-1]
    id, cited = last["id"], filter(None, (last["id"], last.get("appeal_of")))
    # A stored tally changes with every vote, and a result with the proposal. A log's need not.
    ticks = (versions[0]["tick"], last["tick"] if "status" in last else run.tick)
    if last.get("status") == "open":
        ticks = (ticks[0], run.tick)
    found = [row for each in cited for row in _events_citing(db, run, each, ticks)]
    own = [e for e in found if id in (e["data"].get("proposal"), proposal_behind(e))]
    events = wording.events(sorted(own, key=lambda event: event["id"]))
    struck = {
        vote: {"tick": each.tick, "why": each.why, "event": wording.event(each.event)}
        for vote, each in strikes(versions, events, gone).items()
    }
    results = [event for event in events if event["kind"] not in (VOTE, *_DEBATE)]
    effects = [
        wording.event(effect)
        for result in results
        if result["kind"] in ENACTMENTS
        for effect, cause in effects_in(run, _during(db, run, result["tick"]))
        if cause["id"] == result["id"]
    ]
    return {
        "versions": [each | _ticks_of(run, each, versions[0]["tick"]) for each in versions],
        "votes": [
            {key: e[key] for key in ("tick", "id", "actor")}
            | {"choice": e["data"].get("choice"), "struck": struck.get(e["id"])}
            for e in events
            if e["kind"] == VOTE
        ],
        "debate": [event for event in events if event["kind"] in _DEBATE],
        "results": sorted([*results, *effects], key=lambda event: event["id"]),
    }


def _events_citing(db: Database, run: StoredRun, id: str, ticks: tuple[int, int]) -> list[Row]:
    selection = viewer_reads.Selection(ticks, proposal=id)
    return viewer_reads.read_page(db, run, "events", selection, limit=2**31)[0]


def _during(db: Database, run: StoredRun, tick: int) -> list[Row]:
    return list(read_rows(db, run, "events", ticks=(tick, tick)))


def _ticks_of(run: StoredRun, proposal: Row, opened: int) -> Row:
    closed = proposal.get("closed_at")
    minute = proposal.get("closes_at") if closed is None else closed
    closes = None if minute is None else -(-minute * run.ticks_per_day // DAY) + 1
    return {"opened_tick": opened, "closing_tick": closes}


def constitution_of(db: Database, run: StoredRun) -> Row:
    """Each wording of an article from its `tick` and `until` another, and every change of law."""
    where: Row = {"ticks": (0, run.tick), "kind": tuple(_SUBJECTS)}
    # Only an entity's last row in a tick counts: a rule that changes is first removed.
    net = {
        (r["tick"], r["kind"], r["id"]): r["data"] for r in read_rows(db, run, "entities", **where)
    }
    causes = _causes_of_changes(db, run)
    in_force: dict[tuple[str, str], str | None] = {}
    articles: dict[str, list[Row]] = defaultdict(list)
    changes = []
    for (tick, kind, id), data in net.items():
        before = in_force.get((kind, id), _configured(run, id) if kind == "rule" else None)
        after = in_force[kind, id] = data and _wording(kind, data)
        why = causes.get((tick, kind, id), [])
        if before == after and not any(each["kind"] in ENACTMENTS for each in why):
            continue
        if kind == "article":
            for earlier in articles[id]:
                earlier["until"] = earlier["until"] or tick
            articles[id] += [{"id": id, "text": after, "tick": tick, "until": None}] * bool(after)
        verb = (
            "changed" if kind == "rule" or (before and after) else "added" if after else "repealed"
        )
        change = {"tick": tick, "kind": kind, "id": id, "before": before, "after": after}
        if tick:
            changes.append(
                change | {"title": f"{_SUBJECTS[kind].format(id)} {verb}", "causes": why}
            )
    in_order = sorted(articles, key=lambda id: (len(id), id))
    return {"articles": [each for id in in_order for each in articles[id]], "changes": changes}


def _wording(kind: str, data: Row) -> str:
    """A rule's value reads as it does in the law that set it."""
    if kind == "rule":
        return str(orjson.loads(data["value_json"]))
    return str(data["text"]) if kind == "article" else f"Nobody may use {data['id']}."


def _configured(run: StoredRun, path: str) -> str | None:
    value: Any = run.config.get("rules")
    for key in path.split("."):
        value = (value or {}).get(key)
    return None if value is None else str(value)


def _causes_of_changes(db: Database, run: StoredRun) -> dict[tuple[int, str, str], list[Row]]:
    """The laws and shocks that touched an article, a rule or a ban, by tick, kind and id."""
    kinds, proposals = (*ENACTMENTS, "article", "shock"), proposal_versions(db, run)
    events = Wording(db, run).events(read_rows(db, run, "events", ticks=(0, run.tick), kind=kinds))
    causes = defaultdict(list)
    for tick, during in groupby(events, lambda event: event["tick"]):
        articles: Sequence[str] = []
        for event in during:
            data = event["data"]
            if event["kind"] == "article":
                articles = [*articles, data.get("article")]
            elif event["kind"] == "shock":
                causes[tick, "rule", data.get("rule")].append(event)
            else:
                touched, articles = [("article", id) for id in articles], []
                if kind := _EFFECTS.get(data.get("effect")):
                    touched.append((kind, proposals[data["proposal"]][-1]["target"]))
                for kind, id in touched:
                    causes[tick, kind, id].append(event)
    return dict(causes)
