"""A report's folder: which it is, and which of its files are ours to replace."""

import os
import re
from pathlib import Path

from longtown.errors import BadInput, require_address_space, require_extra
from longtown.files import StrPath
from longtown.reports.toolkit.text import slug

ReportChoice = bool | StrPath
PAGE = "index.html"

_LISTING = re.compile(r'<meta name="longtown-files" content="([^"]*)">')
_OURS = re.compile(r"figures/[\w-]+\.(svg|pdf)|tables/[\w-]+\.csv")


def report_folder(choice: ReportChoice, name: str) -> Path | None:
    """None for False, reports/NAME for True, else the folder given.

    Call it before the work, so that no long job ends at a folder that cannot take its report.
    """
    return None if choice is False else writable_folder(None if choice is True else choice, name)


def writable_folder(to: StrPath | None, name: str) -> Path:
    """The folder given, or else reports/NAME. It is checked, but not yet made."""
    require_extra("lab", "altair", "jinja2", "scipy", "vl_convert")
    require_address_space()
    folder = Path(to).expanduser() if to else Path("reports", slug(name))
    try:
        nearest = next(each for each in (folder, *folder.parents) if each.exists())
        if not nearest.is_dir():
            raise cannot_write(folder, f"{nearest} is a file")
        if not os.access(nearest, os.W_OK):
            raise cannot_write(folder, "permission denied")
        written_before(folder)
    except OSError as error:
        raise cannot_write(folder, error.strerror) from None
    return folder


def written_before(folder: Path) -> set[str]:
    """The files that an earlier report's page lists as its own. Refuses anyone else's page."""
    if not (folder / PAGE).exists():
        return set()
    page = (folder / PAGE).read_text(encoding="utf-8", errors="replace")
    listing = _LISTING.search(page)
    if page and not listing:
        raise cannot_write(folder, f"its {PAGE} is not a Longtown report")
    return set(filter(_OURS.fullmatch, listing[1].split() if listing else ()))


def cannot_write(folder: Path, why: str | None) -> BadInput:
    return BadInput(f"Cannot write the report to {folder}: {why}. Choose another folder with -o.")
