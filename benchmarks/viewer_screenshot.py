"""Make the README's picture: python -m benchmarks.viewer_screenshot [docs/images/town.png]

It shows the most talkative moment of the recorded, model-played town.
"""

import io
import shutil
import sys
import tempfile
from pathlib import Path

from PIL import Image
from playwright.sync_api import sync_playwright

import longtown
from examples.played.unpack import unpack


def main() -> None:
    target = Path(sys.argv[1] if sys.argv[1:] else "docs/images/town.png")
    with tempfile.TemporaryDirectory() as folder:
        db = str(Path(folder, "town.db"))
        run = unpack(db)
        tick = run.table("events").filter(kind="speech")["tick"].mode().sort()[0]
        with longtown.viewer.serve(db=db, port=0) as viewer, sync_playwright() as playwright:
            browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
            page = browser.new_page(
                viewport={"width": 1520, "height": 900},
                device_scale_factor=1.5,
                reduced_motion="reduce",
            )
            page.goto(f"{viewer.url}#/town?run={run.name}&tick={tick}")
            page.wait_for_selector(".person .figure")
            page.wait_for_load_state("networkidle")
            shot = Image.open(io.BytesIO(page.screenshot())).convert("RGB")
    target.parent.mkdir(parents=True, exist_ok=True)
    # A palette keeps the file small enough for a repository.
    shot.quantize(256, Image.Quantize.MAXCOVERAGE, kmeans=3).save(target, optimize=True)
    print(f"{target}: {target.stat().st_size // 1000} KB")


if __name__ == "__main__":
    main()
