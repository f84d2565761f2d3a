import csv
import re
from html.parser import HTMLParser

import pytest

from longtown.errors import BadInput
from longtown.reports.toolkit import charts
from longtown.reports.toolkit.page import Report
from longtown.reports.toolkit.text import Link, OutOf, Range, Shown

MARKUP = "</svg></script><script>alert(1)</script><img src=x>\x00"


def elements_of(page):
    found = []
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, attributes: found.append((tag, dict(attributes)))
    parser.feed(page.read_text())
    return found


def test_text_stays_text_and_only_web_addresses_become_links(tmp_path):
    report = Report(MARKUP, MARKUP)
    report.section(MARKUP, badge=MARKUP)
    report.text(MARKUP, Link(MARKUP, "javascript:alert(1)"))
    report.bullets([MARKUP, [MARKUP, MARKUP]])
    report.facts({MARKUP: MARKUP})
    report.quote(MARKUP, MARKUP)
    report.table(MARKUP, [{MARKUP: MARKUP}], MARKUP)
    points = [
        {"day": 1, "a.b": 2, "who": MARKUP, "url": "http://127.0.0.1:8000/#run=a"},
        {"day": 2, "a.b": 3, "who": MARKUP, "url": " JavaScript:alert(1)"},
    ]
    report.figure("dots", charts.scatter(points, "day", "a.b", color="who", link="url"), MARKUP)

    elements = elements_of(report.write(tmp_path))

    assert not {"script", "img", "link"} & {tag for tag, _ in elements}
    links = [a["href"] for tag, a in elements if tag == "a"]
    assert [h for h in links if not (tmp_path / h).exists()] == ["http://127.0.0.1:8000/#run=a"]
    assert (tmp_path / "figures/dots.pdf").read_bytes().startswith(b"%PDF")


def test_no_label_can_make_a_link(tmp_path):
    words, own = "a ⇢ https://example.com/", "http://127.0.0.1:8000/#run=a"
    report = Report("Labels")
    points = [{"who": words, "x": 1, "y": 2, "url": own}]
    report.figure("bars", charts.bars(points, "who", "x", link="url"))
    report.figure("dots", charts.scatter(points, "x", "y", hover="who"))

    page = report.write(tmp_path)

    links = [a["href"] for tag, a in elements_of(page) if tag == "a"]
    assert [h for h in links if not (tmp_path / h).exists()] == [own]
    assert f"<title>{words}</title>" in page.read_text()


def test_a_csv_file_keeps_every_digit_splits_intervals_and_holds_no_formula(tmp_path):
    report = Report("Shares")
    report.table("shares", [{"who": "=1+1", "share": Range(1 / 3, -0.5, 0.75, percent=True)}])

    assert "33% <small>(−50% to 75%)" in report.write(tmp_path).read_text()
    assert list(csv.reader((tmp_path / "tables/shares.csv").read_text().splitlines())) == [
        ["who", "share", "share low", "share high"],
        ["'=1+1", str(1 / 3), "-0.5", "0.75"],
    ]


def test_an_id_is_written_as_a_command_takes_it_and_a_csv_cell_holds_one_number(tmp_path):
    report = Report("Cells")
    row = {"Event": 1577, "mean_trust": 1577, "forks": OutOf(3, 8), "more": Shown(">9", None)}
    report.table("cells", [row], measures=["mean_trust"])

    page = report.write(tmp_path).read_text()

    cells = re.findall(r"<t[hd](?: [^>]*)?>(.*?)</t", page)
    assert cells == ["Event", "Mean trust", "forks", "more", "1577", "1,577", "3 of 8", "&gt;9"]
    assert (tmp_path / "tables/cells.csv").read_text().splitlines() == [
        "Event,mean_trust,forks,forks out of,more",
        "1577,1577,3,8,",
    ]


def test_a_folder_that_cannot_be_made_is_bad_input(tmp_path):
    (tmp_path / "taken").write_text("a file")
    with pytest.raises(BadInput, match="Choose another folder"):
        Report("Any").write(tmp_path / "taken")


def test_a_rewritten_report_removes_its_own_stale_files_and_no_others(tmp_path):
    first, second = Report("First"), Report("Second")
    first.figure("gone", charts.scatter([{"x": 1, "y": 2}], "x", "y"))
    first.table("gone", [{"a": 1}])
    second.table("new", [{"a": 1}])
    first.write(tmp_path)
    (tmp_path / "figures/mine.svg").write_text("drawn for the paper")

    second.write(tmp_path)

    left = {path.relative_to(tmp_path).as_posix() for path in tmp_path.rglob("*.*")}
    assert left == {"index.html", "figures/mine.svg", "tables/new.csv"}


def test_a_page_that_is_no_report_is_never_overwritten(tmp_path):
    (tmp_path / "index.html").write_text("<h1>My site</h1>")
    with pytest.raises(BadInput, match="not a Longtown report"):
        Report("Any").write(tmp_path)
    assert (tmp_path / "index.html").read_text() == "<h1>My site</h1>"
