"""Numbers and dates as spreadsheets write them. Where a spelling has two meanings, nothing is guessed."""

import re
import unicodedata
from collections.abc import Iterable
from datetime import date, datetime
from typing import Literal

from dateutil import parser

from floorsweep.core.errors import InputError, shown

DecimalMark = Literal["point", "comma"]
DateOrder = Literal["day_first", "month_first"]

_GROUPING = re.compile(r"(?<=\d)[ '’](?=\d{3})")
_NUMBER = {
    "point": re.compile(r"[-+]?(?=\.?\d)(?:\d*|[1-9]\d{0,2}(?:,\d{3})+)(?:\.\d*)?(?:[eE][-+]?\d+)?"),
    "comma": re.compile(r"[-+]?(?=,?\d)(?:\d*|[1-9]\d{0,2}(?:\.\d{3})+)(?:,\d*)?(?:[eE][-+]?\d+)?"),
}
_YEAR_FIRST = re.compile(r"(\d{4})\s*[-/.年]\s*(\d{1,2})\s*[-/.月]\s*(\d{1,2})[日.]?(?!\d)(.*)")
_YEAR_LAST = re.compile(r"(\d{1,2})([-/.]) ?(\d{1,2})\2 ?(\d{4}|\d{2})(?!\d)(.*)")
_CLOCK = re.compile(r"[\sT,]*(?:(\d{1,2}):(\d\d)(?::(\d\d))?)?")


def _readings(text: str) -> dict[str, float]:
    text = _GROUPING.sub("", unicodedata.normalize("NFKC", text))
    plain = {"point": text.replace(",", ""), "comma": text.replace(".", "").replace(",", ".")}
    return {mark: float(plain[mark]) for mark, form in _NUMBER.items() if form.fullmatch(text)}


def is_number(text: str) -> bool:
    return text.isdecimal() or bool(_readings(text))


def decimal_mark(texts: Iterable[str]) -> DecimalMark | None:
    """The mark that some of these numbers prove, unless others prove the opposite."""
    proven = {next(iter(ways)) for text in texts if not text.isdecimal() and len(ways := _readings(text)) == 1}
    return "point" if proven == {"point"} else "comma" if proven == {"comma"} else None


def number(text: str, mark: DecimalMark | None, separator: str, whole: bool = False) -> float:
    if text.isdecimal():
        return float(text)
    ways = _readings(text)
    if not ways:
        raise InputError(f"{shown(text)} is not a number. Write one, such as 3 or 1.5.")
    if whole and not mark:
        ways = {way: value for way, value in ways.items() if value.is_integer()} or ways
    if len(set(ways.values())) == 1:
        return next(iter(ways.values()))
    if mark or (separator, "," in text) in {(",", False), (";", True)}:
        return ways[mark or ("comma" if "," in text else "point")]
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


def _year_first(text: str, order: DateOrder | None) -> tuple[date, str] | None:
    if found := _YEAR_FIRST.fullmatch(text):
        return date(int(found[1]), int(found[2]), int(found[3])), found[4]
    if not (found := _YEAR_LAST.fullmatch(text)):
        return None
    first, second, year = int(found[1]), int(found[3]), int(found[4])
    if order is None and first != second:
        raise InputError(
            f"in {shown(text)} the day or the month can be first. Say which: "
            "give the table as {file: ..., dates: day_first} or {file: ..., dates: month_first}."
        )
    day, month = (second, first) if order == "month_first" else (first, second)
    return date(year + 2000 if year < 100 else year, month, day), found[5]


def moment(text: str, order: DateOrder | None = None) -> datetime:
    """A date, with or without a time of day."""
    try:
        if split := _year_first(text, order):
            day, rest = split
            if clock := _CLOCK.fullmatch(rest):
                return datetime(day.year, day.month, day.day, *(int(part or 0) for part in clock.groups()))  # type: ignore[arg-type]
            return parser.parse(f"{day} {rest.lstrip('T, ')}")
        one, other = (parser.parse(text, default=datetime(year, year % 12, year % 28)) for year in (2005, 2006))
        if one == other:  # the text gave the year, the month and the day
            return one
    except InputError:
        raise
    except (ValueError, OverflowError):
        pass
    raise InputError(f"{shown(text)} is not a date. Write one like 2027-01-04 06:00.")
