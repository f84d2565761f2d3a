import gzip
import json
from datetime import UTC, datetime

import pytest

from longtown.errors import BadInput
from longtown.files.tables import read_rows

SAME_TABLE = {
    "clean": "day,price\n1,1.125\n2,1234.5\n",
    "bom-crlf": "\ufeffday,price\r\n1,1.125\r\n2,1234.5",
    "semicolons": "Day;Price\n1;1,125\n2;1.234,5\n",
    "tabs": "DAY\t price \n1\t1.125\n2\t1 234.5\n",
    "title": 'Prices, by day\n\nday,price,,\n1,1.125,,\n,,,\n2,"1,234.50",,\n\n',
    "declared": "sep=|\nday|price\n1|1.125\n2|1234.5\n",
    "index": ",day,price\n0,1.0,1.125\n1,2.0,1.2345e3\n",
    "joined": "day,price\n1,1.125\nday,price\n2,1234.5\n# end\n",
    "fenced": "```csv\nday,price\n1,1.125\n2,１２３４．５\n```",
    "commented": '// export\n```json\n{"day": 1, "price": 1.125}\n{"day": 2, "price": 1234.5}\n```',
    "noted": '// export\n```json\n[{"day": 1, "price": 1.125},\n{"day": 2, "price": 1234.5}]\n```',
    "lines": '{"Day": 1, "price": 1.125}\n\n{"day": "2", "price": 1234.5}\n',
    "array": '[\n {"day": 1,\n "price": 1.125},\n {"day": 2, "price": 1234.5}]',
}


@pytest.fixture
def rows(tmp_path):
    def read(text, expect=(), **options):
        (tmp_path / "t.csv").write_bytes(text.encode() if isinstance(text, str) else text)
        return list(read_rows(tmp_path / "t.csv", expect, **options))

    return read


@pytest.mark.parametrize("variant", SAME_TABLE)
def test_a_table_reads_the_same_however_it_was_saved(rows, variant):
    read = rows(SAME_TABLE[variant], ["day", "price"])
    assert [(row.integer("day"), row.number("price")) for row in read] == [(1, 1.125), (2, 1234.5)]


def test_a_gzipped_file_is_read(rows):
    assert rows(gzip.compress(b"a,b\n1,2\n"))[0].cells == {"a": "1", "b": "2"}


@pytest.mark.parametrize(
    "spelling",
    [
        "2026-03-31T14:05:00Z",
        "2026-03-31 16:05+02:00",
        "31/03/2026 14:05",
        "3/31/26 2:05 PM",
        "31.03.2026 14:05:00",
        "2026/03/31 14:05",
        "Tue, 31 Mar 2026 14:05:00 GMT",
        "31 March 2026 16:05 GMT+2",
        "March 31, 2026 10:05 EDT",
        "1774965900",
        "1774965900000",
        "46112.586806",
    ],
)
def test_a_moment_reads_the_same_however_it_is_spelt(rows, spelling):
    (row,) = rows(f'at,x\n"{spelling}",1\n')
    assert row.moment("at") == datetime(2026, 3, 31, 14, 5, tzinfo=UTC)


def test_an_ambiguous_date_is_settled_by_the_rest_of_the_file_or_refused(rows):
    assert rows("at,x\n01/02/2026,1\n13/02/2026,1\n")[0].moment("at").month == 2
    assert rows("at,x\n01/02/2026,1\n01/13/2026,1\n")[0].moment("at").month == 1
    assert rows("at,x\n01/02/2026,1\n", day_first=True)[0].moment("at").month == 2
    with pytest.raises(BadInput, match=r"line 2: 'at' is '01/02/2026'.*either way round"):
        rows("at,x\n01/02/2026,1\n")[0].moment("at")


@pytest.mark.parametrize(
    ("dates", "order"),
    [
        (["26/03/01", "26/03/02", "26/03/03"], "year/month/day"),
        (["01/03/26", "02/03/26", "13/03/26"], "day/month/year"),
    ],
)
def test_a_year_in_two_figures_is_the_figure_that_changes_least(rows, caplog, dates, order):
    read = rows("at,x\n" + "".join(f"{date} 09:00,1\n" for date in dates))
    assert {(row.moment("at").year, row.moment("at").month) for row in read} == {(2026, 3)}
    assert f"the dates in 'at' have two readings, and were read as {order}" in caplog.text


@pytest.mark.parametrize("text", ["26/03/01", "Mon 01/02/2026", "09:00 01-02-2026"])
def test_a_lone_date_with_two_readings_is_refused(rows, text):
    with pytest.raises(BadInput, match="either way round"):
        rows(f"at,x\n{text},1\n")[0].moment("at")


@pytest.mark.parametrize(
    ("text", "warning"),
    [
        ('a,b\n1,"Hi\n2,five inches is 5"\n', "line 2: a quote makes one row of the 2 lines"),
        ("a,,b\n1,2,3\n", "column 2 has no heading"),
    ],
)
def test_cells_that_may_have_been_lost_are_named(rows, caplog, text, warning):
    rows(text)
    assert warning in caplog.text


@pytest.mark.parametrize("text", ["a;b\n1,234;1\n", "a;b\n1.234;1\n", 'a,b\n"1,234",1\n'])
def test_an_ambiguous_number_is_refused(rows, text):
    with pytest.raises(BadInput, match="decimal or a thousands"):
        rows(text)[0].number("a")


def test_a_number_that_proves_its_own_mark_keeps_it_in_any_file(rows):
    read = rows('a,b\n1.234,"1,5"\n0.5,7\n')
    assert [row.number(column) for row in read for column in "ab"] == [1.234, 1.5, 0.5, 7]


def test_words_for_nothing_are_none_and_booleans_take_many_spellings(rows):
    (row,) = rows("a,b,c,d\nN/A,YES,0.00,12%\n")
    assert (row.number("a"), row.boolean("b"), row.boolean("c")) == (None, True, False)
    assert row.number("d") == 0.12


def test_records_that_straddle_the_read_buffer_are_whole(rows):
    records = [{"n": n, "call": {"Name": "x" * (n * 997 % 5000)}} for n in range(400)]
    read = rows(json.dumps(records, indent=1))
    assert [row.value("call.name") for row in read] == [r["call"]["Name"] for r in records]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no rows"),
        ("dya,b\n1,2\n", "no column 'day'. Did you mean 'dya'"),
        ("day,b\n1,2\n1,2,3\n", "line 3: 3 cells under 2 headings"),
        ('day,b\n1,"2\n3,4\n', "line 2: a quote is never closed"),
        ("day,Day\n1,2\n", "2 columns are called 'day'"),
        ('{"day": 1}\n{"day": }\n', "line 2: this record is not valid JSON"),
        ('[{"day": 1},', "cut off"),
        ('{"day": ' + "[" * 200 + "]" * 200 + "}", "nested"),
        ('{"day": ' + "[" * 100_000, "nested"),
        (b"PK\x03\x04\x14\x00\x9c\xff", "workbook"),
        ('day,b\n1,"Hi\n2,fine\n3,said 5" nails\n4,ok\n', "line 2: a quote is never closed"),
        ('[{"day": 1}, {"day": NaN}]', "record 2: this record is not valid JSON"),
        ('[{"day": 1}, 7]', "record 2: each record must be a JSON object"),
    ],
    ids=range(13),
)
def test_a_broken_table_is_refused_with_its_line(rows, text, message):
    with pytest.raises(BadInput, match=message):
        rows(text, ["day"])
