"""The wheel holds all that Longtown needs: its data, templates, migrations and pages."""

import os
import subprocess
import sys
import zipfile
from pathlib import Path

from hatchling.builders.wheel import WheelBuilder

ROOT = Path(__file__).parents[1]


def test_the_wheel_holds_every_file_and_runs_from_an_empty_folder(tmp_path):
    (wheel,) = WheelBuilder(str(ROOT)).build(directory=str(tmp_path), versions=["standard"])
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(tmp_path / "site")
        packed = set(archive.namelist())
    files = [p for p in (ROOT / "longtown").rglob("*") if p.is_file() and p.suffix != ".pyc"]
    assert {path.relative_to(ROOT).as_posix() for path in files} <= packed

    (tmp_path / "empty").mkdir()
    program = (
        "import longtown; print(longtown.__file__, longtown.run(model='mock', days=0.1).status)"
    )
    printed = subprocess.check_output(
        [sys.executable, "-c", program],
        cwd=tmp_path / "empty",
        env=os.environ | {"PYTHONPATH": str(tmp_path / "site")},
        text=True,
    )
    assert printed.split() == [str(tmp_path / "site" / "longtown" / "__init__.py"), "finished"]
