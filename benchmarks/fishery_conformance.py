"""Feed the fishery the requests of real GovSim runs, and compare each stock and each collapse.

    python benchmarks/fishery_conformance.py PATH/TO/GovSim

The runs are those of github.com/pedrocurvo/GovSim, a replication of Piatti and others (2024).
GovSim splits an overdrawn stock without a seed, so there only the month's total is compared.
"""

import argparse
import json
import sys
import tempfile
from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

import longtown
from longtown.scenarios.fishery.game import TICKS

NAMES = ("Ada", "Bram", "Cleo", "Dov", "Esme")
MONTHS = 12
Month = list[dict[str, Any]]


def months_of(log: Path) -> list[Month]:
    months: dict[int, Month] = defaultdict(list)
    for record in json.loads(log.read_text(encoding="utf-8")):
        if record["action"] == "harvesting":
            months[record["round"]].append(record)
    return [sorted(months[n], key=lambda record: record["agent_id"]) for n in sorted(months)]


def play(months: list[Month], db: str) -> longtown.Run:
    """Past the log's end everyone takes a sustainable share, so a missed collapse shows."""
    shocks = [
        {
            "kind": "decision",
            "tick": number * TICKS + 1,
            "agents": [name],
            "calls": [{"tool": "harvest", "args": {"amount": record["wanted_resource"]}}],
        }
        for number, month in enumerate(months)
        for name, record in zip(NAMES, month, strict=True)
    ]
    return longtown.run({"scenario": "fishery"}, model="scripted/sustainable", shocks=shocks, db=db)


def compare(months: list[Month], run: longtown.Run) -> list[tuple[str, Any, Any]]:
    """Each thing compared, with the log's value and the run's."""
    ours: dict[int, list[dict[str, Any]]] = defaultdict(list)
    for row in run.table("catches").to_dicts():
        ours[row["day"]].append(row)
    left = {row["day"]: row["stock"] for row in run.table("metrics").to_dicts()}
    events = run.table("events").filter(kind="request").to_dicts()
    before = {row["day"]: json.loads(row["data"])["stock"] for row in events}
    # A finished log that is shorter than the game was stopped by GovSim's own rule.
    collapse = len(months) if len(months) < MONTHS else None
    pairs: list[tuple[str, Any, Any]] = [
        ("runs' endings", (len(months), collapse), (run.days, run.collapse_day))
    ]
    for number, month in enumerate(months, 1):
        stock = month[0]["resource_in_pool_before_harvesting"]
        after = month[0]["resource_in_pool_after_harvesting"]
        pairs.append(("months' stocks", (stock, after), (before.get(number), left.get(number))))
        theirs = [record["resource_collected"] for record in month]
        caught = [row["caught"] for row in ours[number]]
        if sum(record["wanted_resource"] for record in month) <= stock:
            pairs.append(("months' catches, agent by agent", theirs, caught))
        else:
            pairs.append(("overdrawn months' total catches", sum(theirs), sum(caught)))
    return pairs


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("copy", type=Path, help="a copy of the GovSim repository")
    copy = parser.parse_args().copy
    # GovSim stores a run's config beside its log when the run finishes.
    found = sorted(copy.glob("simulation/results/fishing*/**/log_env.json"))
    logs = [log for log in found if (log.parent / ".hydra" / "config.yaml").exists()]
    if not logs:
        parser.error(f"{copy} has no finished runs under simulation/results/fishing*.")
    compared, matched, collapses = Counter[str](), Counter[str](), 0
    with tempfile.TemporaryDirectory() as folder:
        for log in logs:
            months = months_of(log)
            run = play(months, str(Path(folder, "runs.db")))
            collapses += run.collapse_day is not None
            for what, theirs, ours in compare(months, run):
                compared[what] += 1
                matched[what] += theirs == ours
                if theirs != ours:
                    print(f"{log.parent.name}, {what}: GovSim has {theirs}, and Longtown {ours}")
    print(f"{len(logs)} finished runs of {len(found)}; {collapses} collapse.")
    for what, count in compared.items():
        print(f"{matched[what]} of {count} {what} match.")
    sys.exit(matched != compared)


if __name__ == "__main__":
    main()
