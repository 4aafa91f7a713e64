"""Routings and order books, from the tables that hold them."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cache

import numpy as np

from floorsweep.core import cells
from floorsweep.core.arrays import Floats, Ints
from floorsweep.core.distributions import constant
from floorsweep.core.errors import InputError, shown
from floorsweep.core.plant import Option, Product, Station
from floorsweep.core.tables import Files, Source, Table, folded, name_reader
from floorsweep.core.times import DAY, LONGEST

LARGEST_QUANTITY = 10_000_000
MOST_SCALED = 10_000_000  # orders
_SERIAL_DATES = range(40_179, 54_789)  # the years 2010 to 2049


def read_routings(files: Files, source: Source, stations: Mapping[str, Station]) -> dict[str, Product]:
    table = Table(files, source, ["product", "station", "time"], ["share", "step"], stations)
    spelling: dict[str, str] = {}
    products = table.each("product", lambda text: spelling.setdefault(folded(text), text))
    places = table.each("station", name_reader("station", stations))
    times = table.each("time", table.time("time"), None)
    shares = table.each("share", lambda text: table.number(text.rstrip(" %")), None)
    numbers = table.each("step", table.number) if "step" in table.columns else range(len(times))

    @cache
    def option(station: str, time: float | None) -> Option:
        return Option.model_construct(station=station, time=None if time is None else constant(time))

    routes: dict[str, dict[float, list[Option]]] = {}
    mix: dict[str, float] = {}
    for row, (product, station, time, share) in enumerate(zip(products, places, times, shares, strict=True)):
        if time is None and stations[station].time is None:
            raise table.error(row, "time", f"the cell is empty. Fill it in, or give station '{station}' a `time`.")
        if share is not None and (share < 0 or mix.setdefault(product, share) != share):
            raise table.error(row, "share", f"{share:g} is impossible. Give {shown(product)} one share, of 0 or more.")
        routes.setdefault(product, {}).setdefault(numbers[row], []).append(option(station, time))
    return {
        name: Product.model_construct(route=[steps[number] for number in sorted(steps)], share=mix.get(name), parts={})
        for name, steps in routes.items()
    }


@dataclass(frozen=True)
class OrderBook:
    """Orders in the table's row order. Times are minutes from `start`; a missing due date is NaN."""

    names: list[str]
    products: list[str]
    arrivals: Floats
    dues: Floats
    quantities: Ints
    priorities: Ints
    start: datetime | None

    def scaled(self, scale: float) -> "OrderBook":
        """With `scale` times the orders: evenly through each product's, some are repeated or left out."""
        if scale == 1:
            return self
        copies = np.empty(len(self.names), np.int64)
        copies[np.lexsort((self.arrivals, np.array(self.products)))] = np.diff(
            np.rint(scale * np.arange(len(copies) + 1))
        )
        if not 0 < copies.sum() <= MOST_SCALED:
            raise InputError(
                f"a scale of {scale:g} gives {copies.sum():,} orders. Keep that from 1 to {MOST_SCALED:,}."
            )
        rounds = [np.flatnonzero(copies > copy) for copy in range(copies.max())]
        names = [self.names[row] + f" (repeat {copy})" * bool(copy) for copy, rows in enumerate(rounds) for row in rows]
        rows = np.concatenate(rounds)
        columns = self.arrivals[rows], self.dues[rows], self.quantities[rows], self.priorities[rows]
        return OrderBook(names, [self.products[row] for row in rows], *columns, self.start)


def read_orders(files: Files, source: Source, products: list[str], start: datetime | None) -> OrderBook:
    needed = ["order", "arrival", "product"]
    optional = ["quantity", "due", "priority", *([needed.pop()] if len(products) == 1 else [])]
    table = Table(files, source, needed, optional, products)
    names = table.each("order", str)
    rows: dict[str, int] = {}
    for row, name in enumerate(names):
        if rows.setdefault(name, row) != row:
            first = table.rows[rows[name]]
            raise table.error(row, "order", f"{shown(name)} is in row {first} too. Give each row its own order name.")
    arrivals, dues, start = _times(table, start)
    read_product = name_reader("product", products)
    return OrderBook(
        names,
        table.each("product", read_product) if "product" in table.columns else products * len(names),
        np.array(arrivals, float),
        np.array(dues, float),
        np.array(table.each("quantity", table.whole(1, LARGEST_QUANTITY), ... if "quantity" in table.columns else 1)),
        np.array(table.each("priority", table.whole(-1_000_000, 1_000_000), 0)),
        start,
    )


def _is_time(table: Table, text: str) -> bool:
    try:
        return cells.is_number(text) or table.time("arrival")(text) >= 0
    except InputError:
        return False


def _times(table: Table, start: datetime | None) -> tuple[list[float], list[float], datetime | None]:
    if _is_time(table, table.columns["arrival"][0] or "0"):
        times = table.each("arrival", table.time("arrival"))
        if not table.unit("arrival") and all(time in _SERIAL_DATES for time in map(int, times)):
            problem = (
                "this may be a date that Excel shows as a number. Format the column as dates or, "
                "if it is minutes, say so"
            )
            raise table.error(0, "arrival", f"{problem} with {{file: ..., unit: min}}.")
        return times, table.each("due", table.time("due"), np.nan), start

    def read(text: str) -> datetime:
        return cells.moment(text, table.date_order)

    arrivals, dues = table.each("arrival", read), table.each("due", read, None)
    zone = arrivals[0].tzinfo

    def local(date: datetime) -> datetime:
        return (date.astimezone(zone) if date.tzinfo and zone else date).replace(tzinfo=None)

    origin = local(start) if start else min(map(local, arrivals))
    whole_days = all(due is None or due.time() == datetime.min.time() for due in dues)

    def since_start(row: int, column: str, date: datetime) -> float:
        time = (local(date) - origin) / timedelta(minutes=1)
        if abs(time) > LONGEST or (column == "arrival" and time < 0):
            problem = "is before `run.start`" if time < 0 else f"is over 100 years from {origin:%Y-%m-%d}"
            raise table.error(row, column, f"{date:%Y-%m-%d %H:%M} {problem}. Correct one of the two.")
        return time

    return (
        [since_start(row, "arrival", date) for row, date in enumerate(arrivals)],
        [since_start(row, "due", date) + whole_days * DAY if date else np.nan for row, date in enumerate(dues)],
        origin,
    )
