"""The manual's `sh` blocks run, in order, in an empty folder, its other commands parse, and its
links lead somewhere.
"""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import longtown
from docs import reference
from tests.support.surface import commands

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").glob("*.md"))]


def commands_of(page):
    return "\n".join(re.findall(r"^```sh\n(.*?)^```", page.read_text(), re.S | re.M))


def headings_of(page):
    titles = re.findall(r"^#+ (.*)", page.read_text(), re.M)
    return {re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-") for title in titles}


@pytest.mark.slow
@pytest.mark.parametrize("page", [p for p in PAGES if commands_of(p)], ids=lambda page: page.name)
def test_a_pages_commands_run(page, tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        ["bash", "-euo", "pipefail", "-c", commands_of(page)],
        cwd=tmp_path,
        env=os.environ | {"PATH": path},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr[-2000:]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_pages_links_lead_somewhere(page):
    for target in re.findall(r"\]\((?!https?:)([^)\s]+)\)", page.read_text()):
        file, _, heading = target.partition("#")
        linked = page.parent / file if file else page
        assert linked.exists(), target
        assert not heading or heading in headings_of(linked), target


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_commands_that_a_page_shows_parse(page):
    known = dict(commands())
    blocks = re.findall(r"^```(?:sh|console|bash)\n(.*?)^```", page.read_text(), re.S | re.M)
    for line in re.findall(r"^ *(longtown .*)", "".join(blocks), re.M):
        words = shlex.split(line, comments=True)
        length = 3 if " ".join(words[:3]) in known else 2
        known[" ".join(words[:length])].make_context(line, words[length:])


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_files_and_benchmarks_that_a_page_names_exist(page):
    text = page.read_text()
    paths = re.findall(r"(?<=[` ])(?:longtown|examples|tests|benchmarks)/[\w/.-]*\w", text)
    paths += [f"benchmarks/{name}.py" for name in re.findall(r"-m benchmarks\.(\w+)", text)]
    assert [path for path in paths if not (ROOT / path).exists()] == []


def test_the_reference_pages_are_current():
    stale = [page.name for page, text in reference.pages() if page.read_text("utf-8") != text]
    assert not stale, f"Refresh {', '.join(stale)} with: python -m docs.reference"


def test_every_public_name_has_a_docstring():
    assert [name for name in longtown.__all__ if not getattr(longtown, name).__doc__] == []
