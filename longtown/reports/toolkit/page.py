"""A table as the page shows it and as a CSV file, which keeps every digit."""

import csv
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import jinja2

from longtown.files.numbers import UNKNOWN, number
from longtown.files.spreadsheet import spreadsheet_cell
from longtown.reports.toolkit.figures import Chart, Figure
from longtown.reports.toolkit.folder import PAGE, cannot_write, written_before
from longtown.reports.toolkit.text import (
    Cell,
    Code,
    Inline,
    Link,
    Range,
    Strong,
    is_safe_link,
    printable,
    slug,
)
from longtown.version import __version__

Rows = Sequence[Mapping[str, Cell]]
ROWS_ON_PAGE = 300


@dataclass(frozen=True)
class Table:
    name: str
    rows: Rows
    caption: str
    folded: bool

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys(column for row in self.rows for column in row))

    @property
    def numeric_columns(self) -> set[str]:
        words = self._columns_with(str, Link, Strong, Code, bool)
        return (set(self.columns) - words) | self._columns_with(Range)

    @property
    def shown_rows(self) -> list[dict[str, Inline | Range]]:
        columns = self.columns
        return [{c: _shown(row.get(c)) for c in columns} for row in self.rows[:ROWS_ON_PAGE]]

    def write_csv(self, path: Path) -> None:
        columns, ranged = self.columns, self._columns_with(Range)
        header = [
            name + end
            for name in columns
            for end in (("", " low", " high") if name in ranged else ("",))
        ]
        with path.open("w", newline="", encoding="utf-8") as file:
            writer = csv.writer(file)
            writer.writerow(map(_stored, header))
            for row in self.rows:
                writer.writerow(
                    _stored(part) for c in columns for part in _parts(row.get(c), c in ranged)
                )

    def _columns_with(self, *kinds: type) -> set[str]:
        return {c for row in self.rows for c, cell in row.items() if isinstance(cell, kinds)}


def _shown(cell: Cell) -> Inline | Range:
    if isinstance(cell, str | Link | Strong | Code | Range):
        return cell
    if isinstance(cell, bool):
        return "yes" if cell else "no"
    return UNKNOWN if cell is None else number(cell)


def _parts(cell: Cell, ranged: bool) -> tuple[Cell, ...]:
    if isinstance(cell, Range):
        return cell.value, cell.low, cell.high
    return (cell, None, None) if ranged else (cell,)


def _stored(cell: Cell) -> object:
    if isinstance(cell, Link | Strong | Code):
        cell = cell.text
    if isinstance(cell, float) and math.isnan(cell):
        return None
    return spreadsheet_cell(printable(cell) if isinstance(cell, str) else cell)


@dataclass(frozen=True)
class Heading:
    text: str
    anchor: str
    level: int
    badge: str | None


@dataclass(frozen=True)
class Prose:
    parts: Sequence[Inline]
    style: Literal["plain", "note", "caution"]


@dataclass(frozen=True)
class Bullets:
    entries: Sequence[Sequence[Inline]]


@dataclass(frozen=True)
class Facts:
    pairs: Mapping[str, str]


@dataclass(frozen=True)
class Quote:
    text: str
    source: Inline


class Report:
    """Every string given to a report is shown as text, never read as markup."""

    def __init__(self, title: str, subtitle: str = "") -> None:
        self.title = title
        self.subtitle = subtitle
        self._blocks: list[Heading | Prose | Bullets | Facts | Quote | Table | Figure] = []
        self._names: set[tuple[str, str]] = set()

    def section(self, title: str, *, badge: str | None = None) -> None:
        self._blocks.append(Heading(title, self._unique("anchor", title), 2, badge))

    def subsection(self, title: str, *, badge: str | None = None) -> None:
        self._blocks.append(Heading(title, self._unique("anchor", title), 3, badge))

    def text(self, *parts: Inline) -> None:
        self._blocks.append(Prose(parts, "plain"))

    def note(self, *parts: Inline) -> None:
        self._blocks.append(Prose(parts, "note"))

    def caution(self, *parts: Inline) -> None:
        self._blocks.append(Prose(parts, "caution"))

    def bullets(self, entries: Iterable[Inline | Sequence[Inline]]) -> None:
        self._blocks.append(Bullets([e if isinstance(e, list | tuple) else [e] for e in entries]))

    def facts(self, pairs: Mapping[str, str]) -> None:
        """A row of headline figures, by label."""
        self._blocks.append(Facts(pairs))

    def quote(self, text: str, source: Inline = "") -> None:
        """Someone's exact words, with their line breaks."""
        self._blocks.append(Quote(text, source))

    def table(self, name: str, rows: Rows, caption: str = "", *, folded: bool = False) -> None:
        """Rows keyed by column heading, also saved as tables/NAME.csv. Without rows, nothing."""
        if rows:
            self._blocks.append(Table(self._unique("table", name), rows, caption, folded))

    def figure(self, name: str, chart: Chart, caption: str = "") -> None:
        """An Altair chart, also saved as figures/NAME.svg and figures/NAME.pdf."""
        self._blocks.append(Figure(self._unique("figure", name), chart, caption))

    def write(self, folder: Path) -> Path:
        """Write index.html, figures/ and tables/ into the folder, and return the page's path.

        What an earlier report wrote there is replaced or removed, and nothing else is touched.
        """
        try:
            stale = written_before(folder) - set(self._files())
            html = self._render(folder)
            for name in stale:
                (folder / name).unlink(missing_ok=True)
            (folder / PAGE).write_text(html, encoding="utf-8")
        except OSError as error:
            raise cannot_write(folder, error.strerror) from error
        return folder / PAGE

    def _files(self) -> list[str]:
        forms = {"figure": ("figures/{}.svg", "figures/{}.pdf"), "table": ("tables/{}.csv",)}
        return sorted(
            form.format(name) for kind, name in self._names for form in forms.get(kind, ())
        )

    def _render(self, folder: Path) -> str:
        for part in ("figures", "tables"):
            (folder / part).mkdir(parents=True, exist_ok=True)
        drawings = {}
        for block in self._blocks:
            if isinstance(block, Figure):
                drawings[block.name] = block.render(folder / "figures")
            elif isinstance(block, Table):
                block.write_csv(folder / "tables" / f"{block.name}.csv")
        templates = jinja2.Environment(
            loader=jinja2.FileSystemLoader(Path(__file__).parent),
            autoescape=True,
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        templates.filters["kind"] = lambda value: type(value).__name__
        templates.tests["safe_link"] = is_safe_link
        html = templates.get_template("page.html").render(
            report=self,
            blocks=self._blocks,
            contents=[b for b in self._blocks if isinstance(b, Heading) and b.level == 2],
            drawings=drawings,
            files=self._files(),
            version=__version__,
        )
        return printable(html)

    def _unique(self, kind: str, wanted: str) -> str:
        name, copies = slug(wanted), 1
        while (kind, name) in self._names:
            copies += 1
            name = f"{slug(wanted)}-{copies}"
        self._names.add((kind, name))
        return name
