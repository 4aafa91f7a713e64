"""Text, numbers and dates as spreadsheets write them. Where a spelling has two meanings, nothing is guessed."""

import re
import unicodedata
from collections.abc import Iterable
from datetime import date, datetime, time, timedelta
from typing import Literal

from dateutil import parser

from floorsweep.core.errors import InputError, shown

DecimalMark = Literal["point", "comma"]
DateOrder = Literal["day_first", "month_first"]

_GROUPING = re.compile(r"(?<=\d)[ '’](?=\d{3})")
_PLAIN = re.compile(r"\d+\.(?:\d{1,2}|\d{4,})")
_NUMBER: dict[DecimalMark, re.Pattern[str]] = {
    "point": re.compile(r"[-+]?(?=\.?\d)(?:\d*|[1-9]\d{0,2}(?:,\d{3})+)(?:\.\d*)?(?:[eE][-+]?\d+)?"),
    "comma": re.compile(r"[-+]?(?=,?\d)(?:\d*|[1-9]\d{0,2}(?:\.\d{3})+)(?:,\d*)?(?:[eE][-+]?\d+)?"),
}
_YEAR_FIRST = re.compile(r"(\d{4})\s*[-/.年]\s*(\d{1,2})\s*[-/.月]\s*(\d{1,2})[日.]?(?!\d)(.*)")
_YEAR_LAST = re.compile(r"(\d{1,2})([-/.]) ?(\d{1,2})\2 ?(\d{4}|\d{2})(?!\d)(.*)")
_CLOCK = re.compile(r"[\sT,]*(?:(\d{1,2}):(\d\d)(?::(\d\d))?)?")
_ISO = re.compile(r"\d{4}-\d\d-\d\d(?:[ T]\d\d:\d\d(?::\d\d)?)?", re.ASCII)
_COMPACT = re.compile(
    r"((?:19|20)\d\d)(\d\d)(\d\d)(?:[ T_-]?(\d\d)(\d\d)(\d\d)?)?(?:\.0+)?((?:[ T,]|Z|[-+]\d\d:?\d\d$).*)?"
)
_TIME_OF_DAY = re.compile(r"\d:\d\d|\d ?[ap]\.?m|\dT\d|^\d{8}[ _-]?\d{4}", re.IGNORECASE)
_FAILED = re.compile(r"#(?:N/[ADB]|NV|GETTING_DATA|[¡¿]?[^\W\d_]{3}[\w/]*[!?]|#+)|Err:\d{3}")

UNCALCULATED = "#UNCALCULATED!"  # stands for a formula whose result the workbook does not hold


class Stored(str):
    """A fraction that a workbook holds as a number, so that its point is the decimal mark in any language."""


def text_of(cell: object) -> str:
    """Any cell as tidy text. A date at midnight loses its time, since a workbook holds a plain date that way."""
    if isinstance(cell, str):
        if not cell.isascii():
            cell = unicodedata.normalize("NFC", cell)
        return " ".join(cell.split())
    if isinstance(cell, float):
        if cell.is_integer():
            return str(int(cell))
        return Stored(cell)
    if isinstance(cell, datetime) and cell.time() == time.min:
        return str(cell.date())
    if isinstance(cell, timedelta):
        return f"{cell.total_seconds():.6f} s"
    return str(cell)


def failure_in(text: str) -> str | None:
    """What is wrong with a cell that holds a spreadsheet's error in place of a value."""
    if text == UNCALCULATED:
        return "its formula has never been calculated. Open the workbook in a spreadsheet program, and save it."
    if _FAILED.fullmatch(text):
        return f"the cell holds the error {text}. Correct its formula, or type the value."
    return None


def _readings(text: str) -> dict[DecimalMark, float]:
    """The number that the text is under each decimal mark that fits it."""
    text = _GROUPING.sub("", unicodedata.normalize("NFKC", text))
    plain = {"point": text.replace(",", ""), "comma": text.replace(".", "").replace(",", ".")}
    return {mark: float(plain[mark]) for mark, form in _NUMBER.items() if form.fullmatch(text)}


def is_plain(text: str) -> bool:
    """Whether it is a number that means the same under either decimal mark. Most are, and this test is quick."""
    return text.isdecimal() or isinstance(text, Stored) or bool(_PLAIN.fullmatch(text))


def is_number(text: str) -> bool:
    return is_plain(text) or bool(_readings(text))


def decimal_mark(texts: Iterable[str]) -> DecimalMark | None:
    """The mark that some of these numbers prove, unless others prove the opposite."""
    typed = (text for text in texts if not isinstance(text, Stored))
    with_marks = (text for text in typed if "." in text or "," in text)
    proven = {next(iter(ways)) for ways in map(_readings, with_marks) if len(ways) == 1}
    return proven.pop() if len(proven) == 1 else None


def number(text: str, mark: DecimalMark | None, separator: str, whole: bool = False) -> float:
    """Where the text has two readings, the table's `mark` decides, or else the `separator` between its cells."""
    ways = _readings(text)
    if not ways:
        raise InputError(f"{shown(text)} is not a number. Write one, such as 3 or 1.5.")
    if whole and not mark:
        ways = {way: value for way, value in ways.items() if value.is_integer()} or ways
    if len(set(ways.values())) == 1:
        return next(iter(ways.values()))
    if mark:
        return ways[mark]
    if separator == "," and "," not in text:
        return ways["point"]
    if separator == ";" and "," in text:
        return ways["comma"]
    raise InputError(
        f"{shown(text)} can mean {ways['point']:g} or {ways['comma']:g}. Say which mark is the decimal one: "
        "give the table as {file: ..., decimal: point} or {file: ..., decimal: comma}."
    )


def date_order(texts: Iterable[str]) -> DateOrder | None:
    """The order that these dates prove. Dates with points, as in 04.01.2027, have the day first."""
    for found in filter(None, map(_YEAR_LAST.fullmatch, texts)):
        if int(found[1]) > 12 or found[2] == ".":
            return "day_first"
        if int(found[3]) > 12:
            return "month_first"
    return None


def _split_date(text: str, order: DateOrder | None) -> tuple[date, str] | None:
    """The date in digits with which the text begins, and the rest of the text."""
    if found := _YEAR_FIRST.fullmatch(text):
        return date(int(found[1]), int(found[2]), int(found[3])), found[4]
    found = _YEAR_LAST.fullmatch(text)
    if found is None:
        return None
    first = int(found[1])
    second = int(found[3])
    year = int(found[4])
    if order is None and first != second:
        raise InputError(
            f"in {shown(text)} the day or the month can be first. Say which: "
            "give the table as {file: ..., dates: day_first} or {file: ..., dates: month_first}."
        )
    if year < 100:
        year += 2000
    if order == "month_first":
        return date(year, month=first, day=second), found[5]
    return date(year, month=second, day=first), found[5]


def is_compact_date(text: str) -> bool:
    """Whether it has the form of 20270104, with or without a time."""
    return bool(_COMPACT.fullmatch(text))


def is_date(text: str) -> bool:
    """In any order of day and month."""
    if _YEAR_LAST.fullmatch(text):
        return True
    try:
        moment(text)
    except InputError:
        return False
    return is_compact_date(text) or not is_number(text)


def has_time_of_day(text: str) -> bool:
    return bool(_TIME_OF_DAY.search(text))


def _with_dashes(text: str) -> str:
    found = _COMPACT.fullmatch(text)
    if found is None:
        return text
    year, month, day, hour, minute, second, rest = found.groups("")
    if not hour:
        return f"{year}-{month}-{day}{rest}"
    return f"{year}-{month}-{day} {hour}:{minute}:{second or '00'}{rest}"


def moment(text: str, order: DateOrder | None = None) -> datetime:
    """A date, with or without a time of day."""
    try:
        found = _parsed_moment(text, order)
    except InputError:
        raise
    except (ValueError, OverflowError):
        found = None
    if found is None:
        raise InputError(f"{shown(text)} is not a date. Write one like 2027-01-04 06:00.")
    return found


def _parsed_moment(text: str, order: DateOrder | None) -> datetime | None:
    if _ISO.fullmatch(text):
        return datetime.fromisoformat(text)
    if split := _split_date(_with_dashes(text), order):
        day, rest = split
        if clock := _CLOCK.fullmatch(rest):
            hour, minute, second = map(int, clock.groups("0"))
            return datetime.combine(day, time(hour, minute, second))
        return parser.parse(f"{day} {rest.lstrip('T, ')}")
    # The two agree only if the text gives the year, the month and the day.
    one = parser.parse(text, default=datetime(2005, 1, 17))
    other = parser.parse(text, default=datetime(2006, 2, 18))
    return one if one == other else None
