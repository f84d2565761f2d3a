"""Make the README's picture: python benchmarks/viewer_screenshot.py [docs/images/town.png]

It runs a scripted town with a fire planted in it, and shows the evening at which that burns.
"""

import io
import shutil
import sys
import tempfile
from pathlib import Path

from PIL import Image
from playwright.sync_api import sync_playwright

import longtown

TICK = 6 * 48 + 23
CALLS = [
    {"tool": "load_skill", "args": {"skill": "crime"}},
    {"tool": "go_to", "args": {"place": "warehouse"}},
    {"tool": "arson"},
]


def main() -> None:
    target = Path(sys.argv[1] if sys.argv[1:] else "docs/images/town.png")
    # An agent's turn may come at any of these ticks.
    fire = [
        {"kind": "decision", "tick": tick, "agents": ["Dov"], "calls": CALLS}
        for tick in range(TICK - 5, TICK)
    ]
    with tempfile.TemporaryDirectory() as folder:
        db = Path(folder) / "town.db"
        longtown.run(name="harbour", db=db, agents=20, days=12, shocks=fire)
        with longtown.view(db=db, port=0) as viewer, sync_playwright() as playwright:
            browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
            size = {"width": 1520, "height": 900}
            page = browser.new_page(viewport=size, reduced_motion="reduce", color_scheme="light")
            page.goto(f"{viewer.url}#/town?run=harbour&tick={TICK}")
            page.wait_for_selector(".person .figure")
            page.wait_for_selector("#timebar .marks a")
            shot = Image.open(io.BytesIO(page.screenshot())).convert("RGB")
    target.parent.mkdir(parents=True, exist_ok=True)
    # A palette keeps the file small enough for a repository.
    shot.quantize(256, Image.Quantize.MAXCOVERAGE, kmeans=3).save(target, optimize=True)
    print(f"{target}: {target.stat().st_size // 1000} KB")


if __name__ == "__main__":
    main()
