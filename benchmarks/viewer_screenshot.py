"""Make the README's picture: python benchmarks/viewer_screenshot.py [docs/images/town.png]

It runs a town of scripted agents, and shows its most talkative moment just after a fire was lit.
"""

import io
import shutil
import sys
import tempfile
from collections import Counter
from pathlib import Path

from PIL import Image
from playwright.sync_api import sync_playwright

import longtown
from longtown.store.database import Database
from longtown.store.reads import read_rows
from longtown.store.runs import get_run

RUN = "harbour"
FIRE_TICKS = 6


def liveliest_tick(path: Path) -> int:
    with Database(path) as db:
        events = list(read_rows(db, get_run(db, RUN), "events", kind=["speech", "arson"]))
    burning = {e["tick"] + n for e in events if e["kind"] == "arson" for n in range(FIRE_TICKS)}
    talk = Counter(tick for tick, _ in {(event["tick"], event["place"]) for event in events})
    return int(max(sorted(talk), key=lambda tick: (tick in burning, talk[tick])))


def main() -> None:
    target = Path(sys.argv[1] if sys.argv[1:] else "docs/images/town.png")
    with tempfile.TemporaryDirectory() as folder:
        db = Path(folder) / "town.db"
        longtown.run(name=RUN, db=db, agents=20, days=12)
        with longtown.view(db=db, port=0) as viewer, sync_playwright() as playwright:
            browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
            page = browser.new_page(
                viewport={"width": 1520, "height": 900},
                device_scale_factor=1.5,
                reduced_motion="reduce",
            )
            page.goto(f"{viewer.url}#/town?run={RUN}&tick={liveliest_tick(db)}")
            page.wait_for_selector(".person .figure")
            page.wait_for_selector("#timebar .marks a")
            shot = Image.open(io.BytesIO(page.screenshot())).convert("RGB")
    target.parent.mkdir(parents=True, exist_ok=True)
    # A palette keeps the file small enough for a repository.
    shot.quantize(256, Image.Quantize.MAXCOVERAGE, kmeans=3).save(target, optimize=True)
    print(f"{target}: {target.stat().st_size // 1000} KB")


if __name__ == "__main__":
    main()
