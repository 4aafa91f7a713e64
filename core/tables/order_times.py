"""When the orders of a book arrive and are due, from columns of times or of dates."""

import math
import re
from datetime import datetime, time, timedelta, tzinfo
from itertools import islice
from typing import NamedTuple

from floorsweep.core.errors import InputError, shown
from floorsweep.core.tables import cells
from floorsweep.core.tables.columns import doubtful_column
from floorsweep.core.tables.headers import unit_named, words
from floorsweep.core.tables.table import Table
from floorsweep.core.times import DAY, LONGEST, minutes

_MINUTE = timedelta(minutes=1)
_SERIAL_DATES = range(40_179, 54_789)  # the years 2010 to 2049, as Excel counts days
_DATE_DIGITS = re.compile(  # 270104, 040127 or 04012027
    r"[2-4]\d(0[1-9]|1[0-2])[0-3]\d|[0-3]\d[0-3]\d[2-4]\d|[0-3]?\d[0-3]\d20[2-4]\d"
)
_ABOUT_ARRIVAL = re.compile(
    r"arriv|releas|start|receiv|receipt|created|entered|placed|ordered|ready|avail|^(date|time|t|when)$"
    r"|eingang|ankunft|freigabe|datum|llegada|fecha|到达|下单|投产|日期|时间"
)


class OrderTimes(NamedTuple):
    """Minutes from `start`, by row. A missing due date is NaN."""

    arrivals: list[float]
    dues: list[float]
    start: datetime | None


def read_order_times(table: Table, start: datetime | None) -> OrderTimes:
    """`start` is the date at time 0, if the study gives one."""
    if "arrival" not in table.columns and "arrival" not in table.source.columns:
        _refuse_unnamed_arrivals(table)
    if _holds_dates(table, "arrival"):
        dates = _dates(table, "arrival")
        calendar = _Calendar(table, dates, start)
        return OrderTimes(calendar.minutes("arrival", dates), _due_dates(table, calendar), calendar.origin)
    arrivals = [0.0] * len(table.rows)
    if "arrival" in table.columns:
        arrivals = _plain_times(table, "arrival")
    if not _holds_dates(table, "due"):
        return OrderTimes(arrivals, _plain_times(table, "due"), start)
    if start is None:
        raise InputError(
            f"{table.source.file} has due dates but no arrival dates, so nothing says on which day the work begins. "
            "Give that day, as in `run: {start: 2027-01-04 06:00}`."
        )
    calendar = _Calendar(table, [start], start)
    return OrderTimes(arrivals, _due_dates(table, calendar), calendar.origin)


def _refuse_unnamed_arrivals(table: Table) -> None:
    """Orders without arrivals are all there at the start. That must not befall a book whose column has another name."""
    for place, title in table.header.unused.items():
        first = next(filter(None, table.texts_at(place)), "")
        may_be_a_time = any(map(_is_about_time, words(title))) and _is_time(first)
        if may_be_a_time or cells.is_date(first):
            raise doubtful_column(table.source.file, title, "arrival")


def _is_about_time(word: str) -> bool:
    if _ABOUT_ARRIVAL.search(word):
        return True
    return len(word) > 1 and unit_named(word) is not None


def _is_time(text: str) -> bool:
    try:
        minutes(text.replace(",", "."))
    except InputError:
        return cells.is_number(text)
    return True


def _holds_dates(table: Table, column: str) -> bool:
    """By its first cells, of which one may be at fault. Only a unit can make 20270104 a time."""
    texts = list(islice(filter(None, table.columns.get(column, ())), 5))
    if texts and not cells.is_number(texts[0]) and cells.is_date(texts[0]):
        return True
    if any(map(cells.is_compact_date, texts)):
        length = table.unit(column).length
        return length is None or length > 1
    return not any(map(_is_time, texts)) and any(map(cells.is_date, texts))


def _plain_times(table: Table, column: str) -> list[float]:
    times = table.times(column) if column == "arrival" else table.times(column, blank=math.nan)
    is_first_timed_column = column == "arrival" or "arrival" not in table.columns
    if column in table.columns and is_first_timed_column and table.unit(column).length is None:
        _refuse_dates_in_digits(table, column)
    return times


def _refuse_dates_in_digits(table: Table, column: str) -> None:
    texts = table.columns[column]
    if any(texts) and all(_may_be_a_date(text) for text in texts if text):
        problem = (
            "this may be a date that Excel shows as a number, or one without its dashes. Write dates like 2027-01-04 "
            "or, if it is minutes, say so with {file: ..., unit: min}."
        )
        raise table.error(next(row for row, text in enumerate(texts) if text), column, problem)


def _may_be_a_date(text: str) -> bool:
    whole = re.sub(r"[.,]\d*$", "", text)
    if not whole.isdecimal():
        return False
    return int(whole[:20]) in _SERIAL_DATES or bool(_DATE_DIGITS.fullmatch(whole))


def _dates(table: Table, column: str) -> list[datetime | None]:
    def read(text: str) -> datetime | None:
        return cells.moment(text, table.date_order)

    if column == "arrival":
        return table.each(column, read)
    return table.each(column, read, blank=None)


class _Calendar:
    """Dates as minutes from the run's start, on the clock of the first date that names its time zone."""

    def __init__(self, table: Table, arrivals: list[datetime | None], start: datetime | None) -> None:
        self._table = table
        self._zone: tzinfo | None = next((date.tzinfo for date in arrivals if date and date.tzinfo), None)
        if start is None:
            start = min(self._local(date) for date in arrivals if date)
        self.origin = self._local(start)

    def _local(self, date: datetime) -> datetime:
        if date.tzinfo is None:
            return date
        if self._zone:
            date = date.astimezone(self._zone)
        return date.replace(tzinfo=None)

    def _elapsed(self, date: datetime | None) -> float:
        if date is None:
            return math.nan
        return (self._local(date) - self.origin) / _MINUTE

    def minutes(self, column: str, dates: list[datetime | None]) -> list[float]:
        times = [self._elapsed(date) for date in dates]
        for row, elapsed in enumerate(times):
            if abs(elapsed) > LONGEST:
                raise self._error(row, column, f"is over 100 years from {self.origin:%Y-%m-%d}")
            if elapsed < 0 and column == "arrival":
                raise self._error(row, column, "is before `run.start`")
        return times

    def _error(self, row: int, column: str, problem: str) -> InputError:
        date = shown(self._table.columns[column][row])
        return self._table.error(row, column, f"{date} {problem}. Correct one of the two.")


def _due_dates(table: Table, calendar: _Calendar) -> list[float]:
    """A date without a time is its day's end. So is 00:00 in every row, which is how databases write plain dates."""
    dates = _dates(table, "due")
    times = calendar.minutes("due", dates)
    texts = table.columns.get("due", [""] * len(dates))
    at_midnight = [row for row, date in enumerate(dates) if date and date.time() == time.min]
    whole_days = [row for row in at_midnight if not cells.has_time_of_day(texts[row])]
    filled = len(texts) - texts.count("")
    if not whole_days and len(at_midnight) == filled:
        whole_days = at_midnight
    for row in whole_days:
        times[row] += DAY
    return times
