"""Make the README's picture: python -m benchmarks.viewer_screenshot [docs/images/town.png]

It runs a town of scripted agents, and shows its most talkative moment with a fire and a clear sky.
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
        run = get_run(db, RUN)
        events = list(read_rows(db, run, "events", kind=["speech", "arson"]))
        skies = [
            (e["tick"], e["data"]["sky"]) for e in read_rows(db, run, "entities", kind="weather")
        ]
    burning = {e["tick"] + n for e in events if e["kind"] == "arson" for n in range(FIRE_TICKS)}
    talk = Counter(tick for tick, _ in {(event["tick"], event["place"]) for event in events})

    def worth(tick: int) -> tuple[bool, bool, int]:
        sky = max((each for each in skies if each[0] <= tick), default=(0, "clear"))[1]
        return tick in burning, sky == "clear", talk[tick]

    return int(max(sorted(talk), key=worth))


def main() -> None:
    target = Path(sys.argv[1] if sys.argv[1:] else "docs/images/town.png")
    with tempfile.TemporaryDirectory() as folder:
        db = Path(folder) / "town.db"
        longtown.run(name=RUN, db=db, agents=20, days=12)
        with longtown.viewer.serve(db=db, port=0) as viewer, sync_playwright() as playwright:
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
