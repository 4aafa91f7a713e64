"""Times as people write them. Descriptions hold minutes; the kernel's clock counts microseconds."""

import re
from collections.abc import Iterable
from datetime import datetime

from floorsweep.core.errors import InputError, shown, unknown
from floorsweep.core.kernel.codes import TICKS_PER_MINUTE

DAY = 24 * 60  # minutes, as are all times here
WEEK = 7 * DAY
LONGEST = 100 * 365 * DAY
WEEKDAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
UNITS = {
    name: minutes
    for names, minutes in {
        "ms": 1 / 60_000,
        "s sec secs second seconds 秒": 1 / 60,
        "m min mins minute minutes 分 分钟": 1.0,
        "h hr hrs hour hours 小时": 60.0,
        "d day days 天": DAY,
        "w wk week weeks 周": WEEK,
    }.items()
    for name in names.split()
}

_AMOUNT = r"\s*([-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?)\s*"
_PIECE = re.compile(_AMOUNT + r"([^\W\d]+)\s*")


def minutes(value: object) -> float:
    """Read `9`, `90 s`, `1 h 30 min` or `1:30:00`."""
    if isinstance(value, bool) or not isinstance(value, int | float | str):
        raise InputError(f"{shown(value)} is not a time. Write minutes, or add a unit, as in '90 s' or '8 h'.")
    total = _minutes_in(value) if isinstance(value, str) else value
    if not 0 <= total <= LONGEST:
        raise InputError(f"the time {shown(value)} is impossible. Give one from 0 to 100 years.")
    return float(total)


def _minutes_in(written: str) -> float:
    text = written.casefold()[:100]
    if re.fullmatch(_AMOUNT, text):
        return float(text)
    if clock := re.fullmatch(r"\s*(\d+):([0-5]\d):([0-5]\d(?:\.\d*)?)\s*", text):
        return 60 * int(clock[1]) + int(clock[2]) + float(clock[3]) / 60
    if text.strip() and not _PIECE.sub("", text):
        return sum(float(amount) * unit_length(unit) for amount, unit in _PIECE.findall(text))
    raise InputError(f"{shown(written)} is not a time. Write minutes, as in 1.5, or add a unit: '90 s', '8 h'.")


def unit_length(unit: str) -> float:
    """In minutes."""
    if unit.casefold() not in UNITS:
        raise InputError(unknown("unit of time", unit, ["s", "min", "h", "d", "w"]))
    return UNITS[unit.casefold()]


def ticks(time: float) -> int:
    """Minutes on the kernel's clock."""
    return round(time * TICKS_PER_MINUTE)


def spelled(time: float) -> str:
    """A number of minutes in the unit that reads best."""
    if time >= 3 * DAY:
        unit = "d"
    elif time >= 600:
        unit = "h"
    else:
        unit = "min"
    amount = time / UNITS[unit]
    if amount.is_integer():
        return f"{amount:,.6g} {unit}"
    return f"{amount:,.1f} {unit}"


def time_of_day(value: object) -> float:
    """Read `06:00`, as minutes from midnight."""
    clock = re.fullmatch(r"(\d{1,2}):([0-5]\d)(?::00)?", str(value).strip())
    if not clock or 60 * int(clock[1]) + int(clock[2]) > DAY:
        raise InputError(f"{shown(value)} is not a time of day. Write it like 06:00 or 22:30.")
    return 60.0 * int(clock[1]) + int(clock[2])


def weekdays(value: object) -> tuple[int, ...]:
    """Read `mon-fri`, `mon, wed` or a list of such; Monday is 0."""

    def number(name: str) -> int:
        if name.strip().casefold()[:3] not in WEEKDAYS:
            raise InputError(unknown("day", name.strip(), WEEKDAYS))
        return WEEKDAYS.index(name.strip().casefold()[:3])

    items = value if isinstance(value, list) else [value]
    days: set[int] = set()
    for span in ",".join(map(str, items)).split(","):
        ends = span.split("-")
        first = number(ends[0])
        last = number(ends[-1])
        count = (last - first) % 7 + 1
        days.update((first + offset) % 7 for offset in range(count))
    return tuple(sorted(days))


def into_week(date: datetime) -> float:
    """The minutes since Monday at 00:00."""
    return date.weekday() * DAY + date.hour * 60 + date.minute + date.second / 60


def merged(spans: Iterable[tuple[int, int]]) -> list[int]:
    """The starts and ends, in turn, of the union of some spans."""
    edges: list[int] = []
    for start, end in sorted(span for span in spans if span[0] < span[1]):
        if edges and start <= edges[-1]:
            edges[-1] = max(edges[-1], end)
        else:
            edges += [start, end]
    return edges
