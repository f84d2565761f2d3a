import importlib.util
import shlex
import sys
import tomllib
from importlib import metadata
from pathlib import Path

import pytest
from hatchling.builders.wheel import WheelBuilder

from longtown.errors import BadInput, require_extra

ROOT = Path(__file__).parents[1]
PIP = [sys.executable, "-m", "pip", "install"]
UV = ["uv", "pip", "install", "--python", sys.executable]


def install_command(monkeypatch, extra, *, has_pip=True):
    monkeypatch.setattr(importlib.util, "find_spec", {"pip": has_pip or None}.get)
    with pytest.raises(BadInput, match=f"'{extra}' extra") as refusal:
        require_extra(extra, "absent")
    return shlex.split(str(refusal.value).splitlines()[-1])


@pytest.mark.parametrize(("has_pip", "installer"), [(True, PIP), (False, UV)])
def test_a_missing_extra_is_added_to_this_python_by_its_own_packages(
    monkeypatch, tmp_path, has_pip, installer
):
    builder = WheelBuilder(str(ROOT))
    (tmp_path / "METADATA").write_text(builder.config.core_metadata_constructor(builder.metadata))
    monkeypatch.setattr(metadata, "distribution", lambda _: metadata.Distribution.at(tmp_path))
    extras = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"][
        "optional-dependencies"
    ]
    assert install_command(monkeypatch, "lab", has_pip=has_pip) == installer + extras["lab"]
    cluster = install_command(monkeypatch, "cluster", has_pip=has_pip)[len(installer) :]
    assert [name.partition("[")[0] for name in cluster] == ["dask", "psycopg"]


def test_a_clone_that_is_not_installed_gets_an_extra_by_its_path(monkeypatch):
    def not_installed(name):
        raise metadata.PackageNotFoundError(name)

    monkeypatch.setattr(metadata, "distribution", not_installed)
    assert install_command(monkeypatch, "viewer") == [*PIP, ".[viewer]"]
