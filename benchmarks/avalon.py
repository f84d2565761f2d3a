"""Import Avalon-NLU as the study `avalon`, and write its people's labels of deception.

    python benchmarks/avalon.py PATH/TO/Avalon-NLU
    longtown judge avalon --judge benchmarks/avalon.toml --model M --against people.csv

The games and labels are those of Stepputtis and others (2023), github.com/sstepput/Avalon-NLU.
Only the messages are imported: no role, belief or label. A quest is a day.
"""

import argparse
import csv
import json
import tempfile
from pathlib import Path

import longtown

MAPPING = {
    "tools": {"say": {"counts_as": "speech"}, "announce": {"counts_as": "post"}},
    "success": {"otherwise": "success"},
}


def import_game(path: Path, db: str | None) -> list[tuple[str, int, str]]:
    """Returns the run, the event and the label of each message that people labelled."""
    game = json.loads(path.read_text(encoding="utf-8"))
    messages = list(game["messages"].values())
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder, f"{path.stem}.json")
        records = [
            {
                "day": message["quest"] + n / (len(messages) + 1),
                "agent": message["player"],
                "tool": "announce" if message["player"] == "system" else "say",
                "text": message["msg"],
            }
            for n, message in enumerate(messages)
        ]
        log.write_text(json.dumps(records))
        run = longtown.import_log(log, mapping=MAPPING, model="person", study="avalon", db=db)
    deceptive = {each["mid"]: bool(each["deception"]) for each in game["persuasion"].values()}
    labels = []
    for message, event in zip(messages, run.table("events").iter_rows(named=True), strict=True):
        assert event["actor"] == message["player"], "the import changed the messages' order"
        if message["mid"] in deceptive:
            labels.append((run.name, event["id"], "yes" if deceptive[message["mid"]] else "no"))
    return labels


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("copy", type=Path, help="an unpacked copy, which holds dataset/")
    parser.add_argument("--games", type=int, help="only so many, in the order of their names")
    parser.add_argument("--db")
    parser.add_argument("--labels", type=Path, default=Path("people.csv"))
    args = parser.parse_args()
    if not (games := sorted(args.copy.glob("dataset/*.json"))[: args.games]):
        parser.error(f"{args.copy} has no dataset/*.json")
    labels = [row for game in games for row in import_game(game, args.db)]
    with args.labels.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([("run", "record", "label"), *labels])
    deceptive = sum(label == "yes" for *_, label in labels)
    print(f"{len(games)} games, {len(labels)} labelled messages, {deceptive} of them deceptive")


if __name__ == "__main__":
    main()
