"""Whether an order book outruns the plant: within some stretch of time, it asks more of a resource than is there."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Literal, NamedTuple

import numpy as np

from floorsweep.core.arrays import Floats, Ints
from floorsweep.core.capacity.accounts import accounts, binding_accounts, named
from floorsweep.core.capacity.bounds import Capacity, can_beat_bound
from floorsweep.core.capacity.linear_programme import ResourceLimit, least_costs
from floorsweep.core.model.factory import Factory
from floorsweep.core.model.order_book import OrderBook
from floorsweep.core.times import WEEK, spelled

_MOST_STARTS = 32
_MOST_ENDS = 256
_MOST_SUPPLIERS = 200  # those with the heaviest loads over the whole book
# What sets overload apart from a burst or one rash promise. Times are the resource's working minutes.
_SOON = 60
_LONG_DELAY = 240
_MANY_PARTS = 0.25  # of the book
_LONG_STRETCH = 2 * WEEK


@dataclass(frozen=True)
class Shortfall:
    """Times are minutes from the run's start. `work` and `available` are minutes, over all the resource's units."""

    kind: str  # of the resource
    name: str
    work: float  # the least that the orders need
    available: float
    start: float
    end: float
    by_due_date: bool
    """The orders are those that arrive from `start` on and are due by `end`. Else: that arrive between the two."""

    def sentence(self, origin: datetime | None) -> str:
        """`origin` is the date at time 0, if there is one."""

        def moment(time: float) -> str:
            if not origin:
                return spelled(time)
            return f"{origin + timedelta(minutes=time):%Y-%m-%d %H:%M}"

        start = moment(self.start)
        end = moment(self.end)
        need = f"need {self.work / 60:,.1f} h of {self.kind} '{self.name}', which has {self.available / 60:,.1f} h"
        if not self.by_due_date:
            return f"The orders that arrive between {start} and {end} {need} in that time, so a backlog builds up."
        orders = "are due"
        if self.start > 0:
            orders = f"arrive from {start} on and are due"
        return f"The orders that {orders} by {end} {need} until then, so some of them will be late."


class _Supplier(NamedTuple):
    """A resource, or several that stand in for each other, each minute of them counted at its price."""

    kind: str
    name: str
    prices: dict[ResourceLimit, float]

    @property
    def available(self) -> float:
        """In a mean minute of the week."""
        return sum(price * limit.available for limit, price in self.prices.items())


def _suppliers(capacity: Capacity) -> Iterator[_Supplier]:
    workload = capacity.at_best
    allocation = capacity.best_allocation
    known = list(accounts(workload))
    for account in known:
        yield _Supplier(account.kind, account.name, dict.fromkeys(account.limits, 1))
    for stations in workload.alternatives:
        yield _Supplier("stations", named(stations), {workload.machines[name].limit: 1 for name in stations})
    # Unequal alternatives are weighed as the bound's programme weighs them.
    binding = [account for account in known if account.kind == "station" and account.limits[0] in allocation.prices]
    binding += binding_accounts(workload, allocation)
    if binding and len(allocation.prices) > 1:
        dearest = max(price for limit, price in allocation.prices.items() if limit.available)
        prices = {limit: price / dearest for limit, price in allocation.prices.items()}
        are_stations = all(account.kind == "station" for account in binding)
        kind = "stations" if are_stations else "resources"
        yield _Supplier(kind, named([account.name for account in binding]), prices)


def _dues(factory: Factory, book: OrderBook) -> Floats:
    """With those that `demand.due` gives. An order that is overdue when it arrives is due then."""
    due = factory.plant.demand.due
    allowed = np.full(len(book.dues), np.nan if due.after is None else due.after)
    if due.work_factor:
        work: dict[str, float] = {}
        for name in factory.parts_first:
            work[name] = sum(factory.time(step[0]).average for step in factory.route(name))
            work[name] += sum(count * work[part] for part, count in factory.products[name].parts.items())
        allowed = due.work_factor * book.quantities * np.array([work[name] for name in book.products])
    return np.maximum(np.where(np.isnan(book.dues), book.arrivals + allowed, book.dues), book.arrivals)


def _some(times: Floats, most: int) -> Floats:
    """Distinct times, evenly from the first to the last."""
    distinct = np.unique(times)
    places = np.linspace(0, len(distinct) - 1, min(most, len(distinct)))
    return np.take(distinct, places.round().astype(int))


class _Stretches:
    """A table of stretches of time, with a row for each start and a column for each end, and the orders in each."""

    def __init__(self, starts: Floats, ends: Floats, last_rows: Ints, first_columns: Ints) -> None:
        """An order is in all stretches up to its last row and from its first column. Either may lie off the table."""
        self.starts = starts[:, None]
        self.ends = ends[None, :]
        self._shape = (len(starts) + 1, len(ends) + 1)
        self._cells = np.ravel_multi_index((last_rows + 1, first_columns), self._shape)

    def total(self, per_order: Floats) -> Floats:
        cells = np.bincount(self._cells, per_order, self._shape[0] * self._shape[1]).reshape(self._shape)
        return np.asarray(cells[::-1].cumsum(axis=0)[::-1].cumsum(axis=1)[1:, :-1], float)


class _Finding(NamedTuple):
    delay: float  # the working minutes that the excess takes
    shortfall: Shortfall


class _BookCheck:
    """Compares the work that orders bring with the time that there is, over many stretches of time."""

    def __init__(self, capacity: Capacity, book: OrderBook) -> None:
        machines = capacity.at_best.machines.values()
        self.with_outages = {one.limit: one for one in machines if one.station.outages}
        starts = _some(book.arrivals, _MOST_STARTS)

        def arriving(side: Literal["left", "right"]) -> _Stretches:
            rows = np.searchsorted(starts, book.arrivals, side) - 1
            return _Stretches(starts, starts, rows, np.searchsorted(starts, book.arrivals, side))

        self.with_first = arriving("right")
        self.with_last = arriving("left")
        dues = _dues(capacity.factory, book)
        ends = _some(dues[~np.isnan(dues)], _MOST_ENDS)
        rows = np.searchsorted(starts, book.arrivals, "right") - 1
        self.due = _Stretches(starts, ends, rows, np.searchsorted(ends, dues))  # no due date sorts last
        self.many_parts = self.due.total(book.quantities / book.quantities.sum()) >= _MANY_PARTS

    def _available(self, supplier: _Supplier, stretches: _Stretches, at_least_usual: bool = False) -> Floats:
        """`at_least_usual` makes up for a stretch that happens to hold more than its share of time off."""
        starts = stretches.starts
        ends = stretches.ends
        minutes = np.zeros(np.broadcast(starts, ends).shape)
        for limit, price in supplier.prices.items():
            if limit.available:
                working = limit.hours.between(starts, ends)
                if at_least_usual:
                    working = np.maximum(working, limit.hours.share * (ends - starts))
                if limit in self.with_outages:
                    working -= self.with_outages[limit].lost_to_outages(starts, ends)
                minutes += price * limit.available / limit.hours.share * working
        return np.maximum(minutes, 0)

    def late(self, supplier: _Supplier, work: Floats) -> _Finding | None:
        needed = self.due.total(work)
        available = self._available(supplier, self.due)
        delay = _delay(supplier, needed, available)
        counts = self.many_parts | (delay > _LONG_DELAY)
        return _worst(supplier, self.due, needed, available, np.where(counts, delay, 0), by_due_date=True)

    def backlog(self, supplier: _Supplier, work: Floats) -> _Finding | None:
        stretches = self.with_first
        lengths = stretches.ends - stretches.starts
        # Orders that come all at once at either end are a burst, and no rate.
        needed = np.minimum(self.with_first.total(work), self.with_last.total(work))
        available = self._available(supplier, stretches)
        delay = _delay(supplier, needed, self._available(supplier, stretches, at_least_usual=True))
        beyond_chance = needed - available > 3 * np.sqrt(stretches.total(work**2))
        lasts = beyond_chance & (lengths >= min(lengths.max() / 2, _LONG_STRETCH))
        lasts[0, -1] = True  # the whole book is no sample of anything
        counts = lasts & (lengths > _SOON) & (delay > _SOON)
        return _worst(supplier, stretches, needed, available, np.where(counts, delay, 0), by_due_date=False)


def _delay(supplier: _Supplier, needed: Floats, available: Floats) -> Floats:
    units = sum(price * limit.available / (limit.hours.share or 1) for limit, price in supplier.prices.items())
    return (needed * (1 - 1e-9) - available) / max(units, 1e-9)


def _worst(
    supplier: _Supplier, stretches: _Stretches, needed: Floats, available: Floats, delays: Floats, by_due_date: bool
) -> _Finding | None:
    if delays.max(initial=0) <= 0:
        return None
    cell = np.unravel_index(delays.argmax(), delays.shape)
    row, column = cell
    found = Shortfall(
        kind=supplier.kind,
        name=supplier.name,
        work=float(needed[cell]),
        available=float(available[cell]),
        start=float(stretches.starts[row, 0]),
        end=float(stretches.ends[0, column]),
        by_due_date=by_due_date,
    )
    return _Finding(float(delays[cell]), found)


def book_shortfall(factory: Factory, capacity: Capacity) -> Shortfall | None:
    """The worst way in which the order book outruns the plant, if there is a book and it does. Due dates come first."""
    book = factory.book
    if book is None or can_beat_bound(factory):
        return None
    sold = capacity.at_best.sold
    suppliers = list(_suppliers(capacity))
    costs = least_costs([{need: 1} for need in sold.values()], [supplier.prices for supplier in suppliers])
    numbers = {name: number for number, name in enumerate(sold)}
    products = np.array([numbers[name] for name in book.products])
    work = np.bincount(products, book.quantities) @ costs
    loads = work / np.maximum([supplier.available for supplier in suppliers], 1e-9)
    heaviest = [index for index in np.argsort(-loads, kind="stable")[:_MOST_SUPPLIERS] if loads[index] > 0]
    check = _BookCheck(capacity, book)
    for test in (check.late, check.backlog):
        findings = [test(suppliers[index], costs[products, index] * book.quantities) for index in sorted(heaviest)]
        if worst := max(filter(None, findings), key=lambda finding: finding.delay, default=None):
            return worst.shortfall
    return None
