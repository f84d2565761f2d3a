"""Names, numbers, booleans and dates as people write them."""

import math
import re
import unicodedata
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import lru_cache

from longtown.files.terminal import printable

_BLANKS = frozenset({"", "na", "n/a", "#n/a", "nan", "null", "none", "nil", "-", "–", "—", "\\n"})
_BOOLEANS = {
    **dict.fromkeys(("1", "1.0", "1,0", "true", "t", "yes", "y", "wahr", "vrai"), True),
    **dict.fromkeys(("0", "0.0", "0,0", "false", "f", "no", "n", "falsch", "faux"), False),
}
_NUMBERS = {
    mark: re.compile(
        rf"[+-]?(?=[.,]?\d)([1-9]\d{{0,2}}([{other}]\d{{3}})+|\d*)([{mark}]\d*)?([eE][+-]?\d+)?"
    )
    for mark, other in (".,", ",.")
}
_COUNT = re.compile(r"(\d{9,19}|\d{5})([.,]\d+)?")
_DATE_IN_FIGURES = re.compile(r"(?<![\d/.:-])(\d\d?)([/.-])(\d\d?)\2(\d{4}|\d\d)(?!\d)")
DAY_FIRST, MONTH_FIRST, YEAR_FIRST = "day/month/year", "month/day/year", "year/month/day"
DATE_ORDERS = {DAY_FIRST: "%d %m %y", MONTH_FIRST: "%m %d %y", YEAR_FIRST: "%y %m %d"}
_ZONE_HOURS = {"EST": -5, "EDT": -4, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7}
_ZONE_HOURS |= {"CET": 1, "CEST": 2, "JST": 9, "UTC": 0, "GMT": 0, "Z": 0}


@lru_cache(maxsize=4096)
def field_name(heading: str) -> str:
    """'Tool Name', 'tool-name' and 'toolName' are all 'tool_name'."""
    text = unicodedata.normalize("NFKC", heading).replace("\ufeff", "").replace("\u200b", "")
    text = re.sub(r"(?<=[a-z])(?=[A-Z][a-z])|(?<=[a-z])(?=ID\b)", "_", text.strip())
    return re.sub(r"[\s_-]+", "_", text).casefold()


def label_key(label: str) -> str:
    """Equal for labels that differ only in letter case, accent encoding or a final full stop."""
    return unicodedata.normalize("NFKC", label).casefold().strip().removesuffix(".")


def clean_label(text: str) -> str:
    """A name from a file, without colour codes or controls, and with its accents composed."""
    return unicodedata.normalize("NFC", printable(text)).strip()


def is_blank(value: object) -> bool:
    """Whether a cell holds nothing, or one of the usual words for nothing."""
    return value is None or (isinstance(value, str) and value.strip().casefold() in _BLANKS)


def parse_boolean(text: str) -> bool:
    try:
        return _BOOLEANS[re.sub(r"(?<=[.,]0)0+$", "", label_key(text))]
    except KeyError:
        raise ValueError("write 1 or 0, true or false, yes or no") from None


def number_readings(text: str) -> dict[str, float]:
    """The value under each decimal mark that the spelling allows: 1,234 has two."""
    bare = unicodedata.normalize("NFKC", text) if re.search("[０-９]", text) else text
    bare = re.sub(r"[$€£¥%'’]|(?<=\d)\s(?=\d{3})", "", bare).strip().replace("−", "-")
    bare = re.sub(r"^\((.*)\)$", r"-\1", bare)
    values = {
        mark: float(bare.replace(".,".replace(mark, ""), "").replace(",", "."))
        for mark, spelling in _NUMBERS.items()
        if spelling.fullmatch(bare)
    }
    scale = 100 if "%" in text else 1
    return {mark: value / scale for mark, value in values.items() if math.isfinite(value)}


def moment_readings(text: str) -> dict[str, datetime]:
    """The moment, in UTC, under each order of day, month and year that the spelling allows."""
    if not (date := _DATE_IN_FIGURES.search(text[:80])):
        moment = _moment(text)
        return dict.fromkeys(DATE_ORDERS, moment) if moment else {}
    readings = {}
    for order, figures in DATE_ORDERS.items():
        if (order == MONTH_FIRST and date[2] == "." and int(date[3]) <= 12) or (
            order == YEAR_FIRST and (len(date[1]), len(date[4])) != (2, 2)
        ):
            continue
        with suppress(ValueError):
            pattern = figures.replace("y", "Y") if len(date[4]) == 4 else figures
            day = datetime.strptime(f"{date[1]} {date[3]} {date[4]}", pattern)
            if moment := _moment(text.replace(date[0], f"{day:%Y-%m-%d}")):
                readings[order] = moment
    return readings


def _moment(text: str) -> datetime | None:
    """UTC is assumed where the text names no zone."""
    try:
        moment = (
            _from_count(text.replace(",", ".")) if _COUNT.fullmatch(text) else _from_words(text)
        )
        return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    except (ValueError, OverflowError):
        return None


def _from_count(text: str) -> datetime:
    """Spreadsheet days, or seconds (or their thousandths, and so on) since 1970."""
    count = float(text)
    if count < 100_000:
        return datetime(1899, 12, 30) + timedelta(seconds=round(count * 86_400))
    if re.fullmatch(r"20\d{12}", text):
        return datetime.strptime(text, "%Y%m%d%H%M%S")
    while count > 1e11:
        count /= 1000
    return datetime(1970, 1, 1) + timedelta(seconds=count)


class UnknownZone(LookupError):
    """Such as CST, which is the name of three."""


def _zone_offset(name: str | None, offset: int | None) -> int | None:
    if offset is None and name and name not in _ZONE_HOURS:
        raise UnknownZone(f"write the time zone {name} as an offset, such as +02:00")
    return _ZONE_HOURS[name] * 3600 if offset is None and name else offset


def _from_words(text: str) -> datetime:
    with suppress(ValueError):
        return datetime.fromisoformat(text)
    from dateutil.parser import parse

    # It would fill in a missing year, and read "GMT+2" with the opposite, POSIX sign.
    if len(text) > 80 or not re.search(r"\d{4}|\d+[/.-]\w+[/.-]\d+", text):
        raise ValueError(text)
    text = re.sub(r"\b(?:GMT|UTC)(?=[+-]\d)", "", text)
    return parse(text, default=datetime(2000, 1, 1), tzinfos=_zone_offset)
