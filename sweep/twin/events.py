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
_NEEDS = {"arrive": ["order"], "fail": ["station"], "repair": ["station"], "move": ["position"], "scrap": ["order"]}


class FloorEvent(NamedTuple):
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


class Reader:
    def __init__(self, factory: Factory) -> None:
        self.origin = factory.start  # without one, the Monday of the first date seen
        self.has_dates = False
        self._names = {
            "station": name_reader("station", factory.plant.stations),
            "product": name_reader("product", factory.products),
        }
        self._one_product = not factory.plant.products and list(factory.products) == ["part"]
        self.offset: float | None = None  # from UTC, in minutes: that of the first date that had one

    def _time(self, value: Any) -> float:
        if isinstance(value, str) and not value.strip().replace(".", "", 1).isdecimal():
            try:
                date = datetime.fromisoformat(value.strip())
            except ValueError:
                raise InputError(
                    f"{shown(value)} is not a time. Give minutes, or a date like 2027-01-04T06:00:00."
                ) from None
            if (shift := date.utcoffset()) is not None:
                self.offset = shift / timedelta(minutes=1) if self.offset is None else self.offset
                date = date.replace(tzinfo=None) - shift + timedelta(minutes=self.offset)
            self.has_dates = True
            self.origin = self.origin or datetime.combine(date.date() - timedelta(date.weekday()), datetime.min.time())
            value = (date - self.origin) / timedelta(minutes=1)
        if isinstance(value, bool) or not isinstance(value, int | float | str) or not abs(float(value)) <= LONGEST:
            raise InputError(f"{shown(value)} is not a time. Give minutes (within 100 years), or an ISO 8601 date.")
        return float(value)

    def date(self, time: float) -> str | None:
        known = self.origin and self.has_dates and math.isfinite(time)
        return (self.origin + timedelta(minutes=time)).isoformat(timespec="seconds") if known and self.origin else None

    def read(self, line: bytes) -> FloorEvent:
        try:
            fields = json.loads(line)
        except (ValueError, RecursionError):
            fields = None
        if not isinstance(fields, dict):
            raise InputError(
                f"{shown(line.decode(errors='replace').strip())} is not a JSON object. Write one event per line."
            )
        fields = {name.casefold(): value for name, value in fields.items() if value not in (None, "")}
        kind = str(fields.get("event", "")).strip().casefold()
        if kind not in KINDS:
            raise InputError(unknown("event", fields.get("event"), KINDS))
        for name in ["time", *_NEEDS.get(kind, ["order", "station"])]:
            if name not in fields:
                raise InputError(f"this `{kind}` has no '{name}'. Add it.")
        text = {
            name: str(fields.get(name, "")).strip()
            for name in ("order", "product", "station", "machine", "position", "mode")
        }
        text["product"] = "" if self._one_product else text["product"]
        text |= {name: read(text[name]) for name, read in self._names.items() if text[name]}
        whole = {
            name: str(fields.get(name, default)).removesuffix(".0")
            for name, default in (("quantity", 1), ("priority", 0))
        }
        for name, value in whole.items():
            if (
                not value.removeprefix("-").isdecimal()
                or not (1 if name == "quantity" else -LARGEST_QUANTITY) <= int(value[:12]) <= LARGEST_QUANTITY
            ):
                raise InputError(
                    f"the {name} {shown(fields[name])} is impossible. Give a whole number up to {LARGEST_QUANTITY:,}."
                )
        facts = [
            *list(text.values())[:4],
            str(fields.get("worker", fields.get("vehicle", ""))),
            text["position"],
            text["mode"],
        ]
        time, due = self._time(fields["time"]), self._time(fields["due"]) if "due" in fields else None
        identity = [kind, str(fields["id"])] if "id" in fields else [kind, time, facts, whole]
        key = int.from_bytes(hashlib.blake2b(json.dumps(identity).encode(), digest_size=8).digest())
        return FloorEvent._make(
            [time, KINDS.index(kind), key, *facts, int(whole["quantity"]), int(whole["priority"]), due]
        )
