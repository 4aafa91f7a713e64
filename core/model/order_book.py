"""Routings and order books, from the tables that hold them."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cache

import numpy as np

from floorsweep.core.arrays import Floats, Ints
from floorsweep.core.errors import InputError, shown
from floorsweep.core.model.distributions import constant
from floorsweep.core.model.plant import Option, Product, Station
from floorsweep.core.tables.columns import Column
from floorsweep.core.tables.files import Files
from floorsweep.core.tables.names import folded, name_reader
from floorsweep.core.tables.order_times import read_order_times
from floorsweep.core.tables.table import Source, Table

LARGEST_QUANTITY = 10_000_000
MOST_SCALED = 10_000_000  # orders


def read_routings(files: Files, source: Source, stations: Mapping[str, Station]) -> dict[str, Product]:
    read_station = name_reader("station", stations)
    columns = [
        Column("product", "names", "required"),
        Column("station", "names", "required", known=read_station),
        Column("time", "times", "required", adds_up=True),
        Column("share", "numbers"),
        Column("step", "numbers"),
    ]
    table = Table(files, source, columns)
    spelling: dict[str, str] = {}
    products = table.each("product", lambda text: spelling.setdefault(folded(text), str(text)))
    places = table.each("station", read_station)
    times: Sequence[float | None] = table.times("time", None)
    shares = table.each("share", lambda text: table.number(text.rstrip(" %") if "%" in text else text), None)
    numbers = _step_numbers(table, products)

    @cache
    def option(station: str, time: float | None) -> Option:
        return Option.model_construct(station=station, time=None if time is None else constant(time))

    routes: dict[str, dict[float, dict[str, Option]]] = {}
    mix: dict[str, float] = {}
    for row, (product, station, time, share) in enumerate(zip(products, places, times, shares, strict=True)):
        if time is None and stations[station].time is None:
            raise table.error(row, "time", f"the cell is empty. Fill it in, or give station '{station}' a `time`.")
        if share is not None and (share < 0 or mix.setdefault(product, share) != share):
            raise table.error(row, "share", f"{share:g} is impossible. Give {shown(product)} one share, of 0 or more.")
        step = routes.setdefault(product, {}).setdefault(numbers[row], {})
        if station in step:
            problem = (
                f"step {numbers[row]:g} of {shown(product)} has '{station}' twice, and rows with one step number are "
                "alternatives. Give each operation a number of its own, or remove one row."
            )
            raise table.error(row, "step", problem)
        step[station] = option(station, time)
    return {name: _product(steps, mix.get(name)) for name, steps in routes.items()}


def _step_numbers(table: Table, products: list[str]) -> Sequence[float]:
    if "step" not in table.columns:
        return range(len(products))
    numbers = table.each("step", table.number)
    spellings: dict[tuple[str, float], str] = {}
    for row, text in enumerate(table.columns["step"]):
        if numbers[row].is_integer():
            continue
        first = spellings.setdefault((products[row], numbers[row]), text)
        if first != text:
            raise table.error(row, "step", f"{first} and {text} are the same number. Count steps as 10, 20, 30.")
    return numbers


def _product(steps: dict[float, dict[str, Option]], share: float | None) -> Product:
    route = [list(steps[number].values()) for number in sorted(steps)]
    return Product.model_construct(route=route, share=share, parts={})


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
    read_product = name_reader("product", products)
    columns = [
        Column("order", "names", "required", ("order id", "order no", "order number")),
        Column("arrival", "times", "usual", ("arrival date", "arrival time")),
        Column("product", "names", "required" if len(products) > 1 else "optional", known=read_product),
        Column("quantity", "numbers", synonyms=("qty",), adds_up=True),
        Column("due", "times", synonyms=("due date", "due time")),
        Column("priority", "numbers"),
    ]
    table = Table(files, source, columns)
    names = _line_names(table.each("order", str))
    times = read_order_times(table, start)
    return OrderBook(
        names,
        table.each("product", read_product) if "product" in table.columns else products * len(names),
        np.array(times.arrivals, float),
        np.array(times.dues, float),
        np.array(table.each("quantity", table.whole(1, LARGEST_QUANTITY), ... if "quantity" in table.columns else 1)),
        np.array(table.each("priority", table.whole(-1_000_000, 1_000_000), 0)),
        times.start,
    )


def _line_names(orders: list[str]) -> list[str]:
    """An order's first line keeps its name, and the others are NAME/2, NAME/3 and so on."""
    taken = set(orders)
    if len(taken) == len(orders):
        return orders
    lines = Counter[str]()
    names = []
    for order in orders:
        lines[order] += 1
        name = order
        if lines[order] > 1:
            name = f"{order}/{lines[order]}"
            while name in taken:
                name += "+"
            taken.add(name)
        names.append(name)
    return names
