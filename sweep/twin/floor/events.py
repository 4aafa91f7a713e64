"""The lines of an event log, read and checked."""

import hashlib
import json
import math
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from floorsweep.core.errors import InputError, shown, unknown
from floorsweep.core.model.factory import Factory
from floorsweep.core.tables.names import name_reader
from floorsweep.core.times import LONGEST

KINDS = ("arrive", "finish", "scrap", "repair", "move", "start", "fail")  # the order for events of one time
LARGEST_QUANTITY = 100_000
_NEEDED_FIELDS = {
    "arrive": ("time", "order"),
    "finish": ("time", "order", "station"),
    "scrap": ("time", "order"),
    "repair": ("time", "station"),
    "move": ("time", "position"),
    "start": ("time", "order", "station"),
    "fail": ("time", "station"),
}
_MINUTE = timedelta(minutes=1)

Fields = dict[str, Any]  # of one line, as JSON gives them


class FloorEvent(NamedTuple):
    """One line of a log. Events sort by these fields, and are saved as lists of them, so their order must stay."""

    time: float  # minutes on the study's clock
    rank: int  # in KINDS
    key: int  # the same for a duplicate
    order: str = ""
    product: str = ""
    station: str = ""
    machine: str = ""
    who: str = ""  # the worker or the vehicle
    position: str = ""
    mode: str = ""
    quantity: int = 1
    priority: int = 0
    due: float | None = None

    @property
    def kind(self) -> str:
        return KINDS[self.rank]


class LogClock:
    """Turns a log's dates into minutes on the study's clock, and back."""

    def __init__(self, origin: datetime | None, utc_offset: float | None = None, has_dates: bool = False) -> None:
        self.origin = origin  # without one, the Monday of the first date seen
        self.utc_offset = utc_offset  # in minutes: that of the first date that had one
        self.has_dates = has_dates

    def minutes(self, value: object) -> float:
        """Read a number of minutes, or a date."""
        if isinstance(value, str) and not value.strip().replace(".", "", 1).isdecimal():
            value = self._minutes_to(_read_date(value))
        if isinstance(value, bool) or not isinstance(value, int | float | str) or not abs(float(value)) <= LONGEST:
            raise InputError(f"{shown(value)} is not a time. Give minutes (within 100 years), or an ISO 8601 date.")
        return float(value)

    def _minutes_to(self, date: datetime) -> float:
        own_offset = date.utcoffset()
        if own_offset is not None:
            if self.utc_offset is None:
                self.utc_offset = own_offset / _MINUTE
            date = date.replace(tzinfo=None) - own_offset + timedelta(minutes=self.utc_offset)
        if self.origin is None:
            monday = date.date() - timedelta(days=date.weekday())
            self.origin = datetime.combine(monday, datetime.min.time())
        self.has_dates = True
        return (date - self.origin) / _MINUTE

    def date(self, time: float) -> str | None:
        """In ISO 8601; None if the log has shown no dates."""
        if self.origin is None or not self.has_dates or not math.isfinite(time):
            return None
        return (self.origin + timedelta(minutes=time)).isoformat(timespec="seconds")


class EventReader:
    """Reads the lines of one plant's log."""

    def __init__(self, factory: Factory, clock: LogClock) -> None:
        self.clock = clock
        self._station_named = name_reader("station", factory.plant.stations)
        self._product_named = name_reader("product", factory.products)
        self._has_products = bool(factory.plant.products) or list(factory.products) != ["part"]

    def read(self, line: bytes) -> FloorEvent:
        """Raises an `InputError` that says what is wrong with a malformed line."""
        fields = _read_fields(line)
        kind = _read_kind(fields)
        station = _text(fields, "station")
        if station:
            station = self._station_named(station)
        product = _text(fields, "product") if self._has_products else ""
        if product:
            product = self._product_named(product)
        quantity = _whole_number(fields, "quantity", default=1, lowest=1)
        priority = _whole_number(fields, "priority", default=0, lowest=-LARGEST_QUANTITY)
        time = self.clock.minutes(fields["time"])
        due = self.clock.minutes(fields["due"]) if "due" in fields else None

        facts = {
            "order": _text(fields, "order"),
            "product": product,
            "station": station,
            "machine": _text(fields, "machine"),
            "who": str(fields.get("worker", fields.get("vehicle", ""))),
            "position": _text(fields, "position"),
            "mode": _text(fields, "mode"),
        }
        # Keys are saved with a twin's state, so what goes into them must stay as it is.
        identity: list[object]
        if "id" in fields:
            identity = [kind, str(fields["id"])]
        else:
            identity = [kind, time, list(facts.values()), {"quantity": quantity, "priority": priority}]
        return FloorEvent(
            time=time,
            rank=KINDS.index(kind),
            key=_digest(identity),
            **facts,
            quantity=int(quantity),
            priority=int(priority),
            due=due,
        )


def _read_date(text: str) -> datetime:
    try:
        return datetime.fromisoformat(text.strip())
    except ValueError:
        raise InputError(f"{shown(text)} is not a time. Give minutes, or a date like 2027-01-04T06:00:00.") from None


def _read_fields(line: bytes) -> Fields:
    """Those that have a value, under their names in lower case."""
    try:
        fields = json.loads(line)
    except (ValueError, RecursionError):
        fields = None
    if not isinstance(fields, dict):
        text = line.decode(errors="replace").strip()
        raise InputError(f"{shown(text)} is not a JSON object. Write one event per line.")
    return {name.casefold(): value for name, value in fields.items() if value not in (None, "")}


def _read_kind(fields: Fields) -> str:
    kind = _text(fields, "event").casefold()
    if kind not in KINDS:
        raise InputError(unknown("event", fields.get("event"), KINDS))
    for name in _NEEDED_FIELDS[kind]:
        if name not in fields:
            raise InputError(f"this `{kind}` has no '{name}'. Add it.")
    return kind


def _text(fields: Fields, name: str) -> str:
    return str(fields.get(name, "")).strip()


def _whole_number(fields: Fields, name: str, default: int, lowest: int) -> str:
    """Checked, and still as it is written."""
    digits = str(fields.get(name, default)).removesuffix(".0")
    if not digits.removeprefix("-").isdecimal() or not lowest <= int(digits[:12]) <= LARGEST_QUANTITY:
        raise InputError(
            f"the {name} {shown(fields[name])} is impossible. Give a whole number up to {LARGEST_QUANTITY:,}."
        )
    return digits


def _digest(identity: object) -> int:
    return int.from_bytes(hashlib.blake2b(json.dumps(identity).encode(), digest_size=8).digest())
