"""Names, numbers, booleans and dates as people write them. Ambiguous ones raise ValueError."""

import math
import re
import unicodedata
from datetime import UTC, datetime, timedelta
from functools import lru_cache

from dateutil import parser as date_parser

from longtown.files.terminal import printable

_BLANKS = frozenset({"", "na", "n/a", "#n/a", "nan", "null", "none", "nil", "-", "–", "—", "\\n"})
_BOOLEANS = {
    **dict.fromkeys(("1", "1.0", "1,0", "true", "t", "yes", "y", "wahr", "vrai"), True),
    **dict.fromkeys(("0", "0.0", "0,0", "false", "f", "no", "n", "falsch", "faux"), False),
}
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}([.,])\d{3}(?:\1\d{3})*")
_PLAIN = re.compile(r"-?[0-9]{1,30}(\.[0-9]+)?")
_NUMERIC = re.compile(r"[+-]?[\d.,]*\d[.,]?(?:[eE][+-]?\d+)?")
_COUNT = re.compile(r"(\d{9,19}|\d{5})([.,]\d+)?")
_DATE_IN_FIGURES = re.compile(r"(\d{1,2})([/.-])(\d{1,2})\2(\d{4}|\d{2})(?!\d)")
_ZONE_HOURS = {"EST": -5, "EDT": -4, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7}
_ZONE_HOURS |= {"CET": 1, "CEST": 2, "JST": 9, "UTC": 0, "GMT": 0, "Z": 0}
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


class Ambiguous(ValueError):
    """The text has two readings, and the caller must say which convention holds."""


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


def _bare_number(text: str) -> str:
    text = unicodedata.normalize("NFKC", text) if re.search("[０-９]", text) else text
    text = re.sub(r"[$€£¥%'’]|(?<=\d)\s(?=\d{3})", "", text).strip().replace("−", "-")
    return f"-{text[1:-1]}" if text.startswith("(") and text.endswith(")") else text


def decimal_mark_shown(text: str) -> str | None:
    """The decimal mark that a number's spelling proves, if it proves one."""
    if _PLAIN.fullmatch(text):
        return "." if "." in text and not _GROUPED.fullmatch(text) else None
    text = _bare_number(text)
    marks = re.findall("[.,]", text)
    if not marks or not _NUMERIC.fullmatch(text):
        return None
    if _GROUPED.fullmatch(text):
        return None if len(marks) == 1 else ".,".replace(marks[0], "")
    return str(marks[-1]) if marks.count(marks[-1]) == 1 else None


def parse_number(text: str, decimal_mark: str | None = None) -> float:
    """A finite number. `decimal_mark` decides only cases such as 1,234 and 1.234."""
    if _PLAIN.fullmatch(text) and (decimal_mark == "." or not _GROUPED.fullmatch(text)):
        return float(text)
    bare = _bare_number(text)
    if not _NUMERIC.fullmatch(bare):
        raise ValueError("write a number, such as 12 or 0.5")
    mark = decimal_mark_shown(bare) or decimal_mark
    if mark is None and _GROUPED.fullmatch(bare):
        raise Ambiguous("its mark could be a decimal or a thousands one; write 1234 or 1.2340")
    whole, _, fraction = bare.partition(mark or ".")
    if re.search("[.,]", fraction) or (re.search("[.,]", whole) and not _GROUPED.fullmatch(whole)):
        raise ValueError("write a number, such as 12 or 0.5")
    number = float(re.sub("[.,]", "", whole) + (f".{fraction}" if fraction else ""))
    if not math.isfinite(number):
        raise ValueError("the number is too large")
    return number / 100 if "%" in text else number


def day_first_shown(text: str) -> bool | None:
    """Whether a date in figures has its day first; None if its figures do not settle it."""
    date = _DATE_IN_FIGURES.match(text.strip())
    if not date:
        return None
    if int(date[3]) > 12:
        return False
    return True if int(date[1]) > 12 or date[2] == "." else None


def parse_moment(text: str, day_first: bool | None = None) -> datetime:
    """A date and time in UTC, which is also assumed where the text names no zone."""
    text = text.strip()
    try:
        if _COUNT.fullmatch(text):
            return _from_count(text.replace(",", "."))
        try:
            moment = datetime.fromisoformat(text)
        except ValueError:
            moment = _from_words(text, day_first)
        return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    except Ambiguous:
        raise
    except (ValueError, OverflowError):
        raise ValueError("write a date and time, such as 2026-03-31 14:05") from None


def _from_count(text: str) -> datetime:
    """Spreadsheet days, or seconds (or their thousandths, and so on) since 1970."""
    count = float(text)
    if count < 100_000:
        return datetime(1899, 12, 30, tzinfo=UTC) + timedelta(seconds=round(count * 86_400))
    if re.fullmatch(r"20\d{12}", text):
        return datetime.strptime(text, "%Y%m%d%H%M%S").replace(tzinfo=UTC)
    while count > 1e11:
        count /= 1000
    return _EPOCH + timedelta(seconds=count)


def _zone_offset(name: str | None, offset: int | None) -> int | None:
    if offset is None and name and name not in _ZONE_HOURS:
        raise Ambiguous(f"write the time zone {name} as an offset, such as +02:00")
    return _ZONE_HOURS[name] * 3600 if offset is None and name else offset


def _from_words(text: str, day_first: bool | None) -> datetime:
    if len(text) > 80 or not re.search(r"\d{4}|\d+[/.-]\w+[/.-]\d+", text):
        raise ValueError(text)
    date = _DATE_IN_FIGURES.match(text)
    shown = day_first_shown(text)
    first = day_first if shown is None else shown
    if date and first is None and int(date[1]) != int(date[3]):
        raise Ambiguous("the day and the month could be either way round; write 2026-03-31")
    # dateutil reads "GMT+2" with the POSIX sign, which is the opposite of what people mean.
    text = re.sub(r"\b(?:GMT|UTC)(?=[+-]\d)", "", text)
    moment: datetime = date_parser.parse(
        text, default=datetime(2000, 1, 1), dayfirst=bool(date and first), tzinfos=_zone_offset
    )
    return moment
