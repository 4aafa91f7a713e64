"""An order book, from a table with a row for each order."""

from collections import Counter
from dataclasses import dataclass
from datetime import datetime

import numpy as np

from floorsweep.core.arrays import Floats, Ints
from floorsweep.core.errors import InputError
from floorsweep.core.tables.columns import Column
from floorsweep.core.tables.files import Files
from floorsweep.core.tables.names import name_reader
from floorsweep.core.tables.order_times import read_order_times
from floorsweep.core.tables.table import Source, Table

LARGEST_QUANTITY = 10_000_000
MOST_SCALED = 10_000_000  # orders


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
        by_product = np.lexsort((self.arrivals, np.array(self.products)))
        running_total = np.rint(scale * np.arange(len(copies) + 1))
        copies[by_product] = np.diff(running_total)
        if not 0 < copies.sum() <= MOST_SCALED:
            raise InputError(
                f"a scale of {scale:g} gives {copies.sum():,} orders. Keep that from 1 to {MOST_SCALED:,}."
            )
        rounds = [np.flatnonzero(copies > copy) for copy in range(copies.max())]
        names = [self.names[row] for row in rounds[0]]
        for copy in range(1, len(rounds)):
            names += [f"{self.names[row]} (repeat {copy})" for row in rounds[copy]]
        rows = np.concatenate(rounds)
        return OrderBook(
            names=names,
            products=[self.products[row] for row in rows],
            arrivals=self.arrivals[rows],
            dues=self.dues[rows],
            quantities=self.quantities[rows],
            priorities=self.priorities[rows],
            start=self.start,
        )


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
    ordered = products * len(names)  # only a plant with one product can do without the column
    if "product" in table.columns:
        ordered = table.each("product", read_product)
    quantities = [1] * len(names)
    if "quantity" in table.columns:
        quantities = table.each("quantity", table.whole(1, LARGEST_QUANTITY))
    return OrderBook(
        names=names,
        products=ordered,
        arrivals=np.array(times.arrivals, float),
        dues=np.array(times.dues, float),
        quantities=np.array(quantities),
        priorities=np.array(table.each("priority", table.whole(-1_000_000, 1_000_000), blank=0)),
        start=times.start,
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
