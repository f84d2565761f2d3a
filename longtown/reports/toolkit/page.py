"""A report: its blocks in order, written as one page with its figures and tables."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import jinja2

from longtown.reports.toolkit.figures import Chart, Figure, sheets_of
from longtown.reports.toolkit.folder import PAGE, cannot_write, written_before
from longtown.reports.toolkit.tables import Rows as Rows
from longtown.reports.toolkit.tables import Table
from longtown.reports.toolkit.text import Inline, is_safe_link, printable, slug, titled
from longtown.version import __version__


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
    """Every string given to a report is shown as text, never read as markup.

    `title_of` gives the words in which it writes a measure's name.
    """

    def __init__(
        self, title: str, subtitle: str = "", title_of: Callable[[str], str] = titled
    ) -> None:
        self.title_of = title_of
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

    def table(
        self,
        name: str,
        rows: Rows,
        caption: str = "",
        *,
        folded: bool = False,
        measures: Iterable[str] = (),
    ) -> None:
        """Rows keyed by column heading, also saved as tables/NAME.csv. Without rows, nothing.

        Columns that are `measures` keep their names in the file, and have titles on the page.
        """
        if rows:
            titles = {measure: self.title_of(measure) for measure in measures}
            self._blocks.append(Table(self._unique("table", name), rows, caption, folded, titles))

    def figure(self, name: str, chart: Chart, caption: str = "") -> None:
        """Also saved as figures/NAME.svg and NAME.pdf. What overflows a page goes on in NAME-2."""
        sheets = sheets_of(chart)
        for number, sheet in enumerate(sheets, 1):
            part = f" Part {number} of {len(sheets)}." if len(sheets) > 1 else ""
            self._blocks.append(Figure(self._unique("figure", name), sheet, caption + part))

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
                (folder / "tables" / f"{block.name}.csv").write_bytes(block.as_csv())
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
