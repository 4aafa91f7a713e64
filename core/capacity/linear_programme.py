"""The least time in which limited resources can meet a need that may be met in several ways.

Where nothing has a second way, that is a sum. Otherwise it is a linear programme, and only then is SciPy loaded.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import count
from math import inf
from typing import Any, cast

import numpy as np

from floorsweep.core.arrays import Floats
from floorsweep.core.capacity.hours import ALWAYS, Hours

_ROUNDING = 1e-9
_TIME_FIRST = 1e5  # the weight of the time against that of an even spread of the loads
_MANY_WAYS = 2000  # past these, spreading the loads would take seconds, and the simplex method is the slower one
_serials = count()


class Tally:
    """Something that is only added up."""

    __slots__ = ()


class ResourceLimit(Tally):
    """Something of which there is only so much in a mean minute of the week. It is there during its `hours`."""

    __slots__ = ("available", "hours")

    def __init__(self, available: float = 0, hours: Hours = ALWAYS) -> None:
        self.available = available
        self.hours = hours


Uses = dict[Tally, float]


class Need(Tally):
    """Each way says what one unit uses up. A negative amount is a by-product."""

    __slots__ = ("serial", "ways")

    def __init__(self, *ways: Uses) -> None:
        self.ways = ways
        self.serial = next(_serials)  # the needs in its ways are older, so this sorts them


def add(total: Uses, uses: Uses, times: float = 1) -> None:
    """Add so many times `uses` to `total`, in place."""
    for tally, amount in uses.items():
        total[tally] = total.get(tally, 0) + times * amount


@dataclass(frozen=True)
class Allocation:
    """How the work is shared out among the limits, and how long it then takes."""

    minutes: float
    """For one unit."""
    used: Uses
    prices: dict[ResourceLimit, float]
    """The limits that set the time, each with a weight in proportion to what more of it would save."""


def _needs_behind(tallies: Iterable[Tally]) -> list[Need]:
    """Each before those that it uses."""
    found = {tally for tally in tallies if isinstance(tally, Need)}
    waiting = list(found)
    while waiting:
        for way in waiting.pop().ways:
            for tally in way:
                if isinstance(tally, Need) and tally not in found:
                    found.add(tally)
                    waiting.append(tally)
    return sorted(found, key=lambda need: -need.serial)


def _expanded(uses: Uses, evenly: bool = False) -> Uses:
    """With needs replaced by what they use. Those with several ways are left, or else shared `evenly` among them."""
    total = dict(uses)
    for need in _needs_behind(uses):
        can_be_replaced = evenly or len(need.ways) == 1
        if need in total and can_be_replaced:
            amount = total.pop(need)
            for way in need.ways:
                add(total, way, amount / len(need.ways))
    return total


def _summed(unit: Uses, standing: Uses) -> Allocation:
    """Where nothing has a second way, the limit that takes longest sets the time."""
    times: dict[ResourceLimit, float] = {}
    for limit, amount in (dict.fromkeys(standing, 0.0) | unit).items():
        if isinstance(limit, ResourceLimit):
            left = limit.available - standing.get(limit, 0)
            if left > 0:
                times[limit] = amount / left
            elif amount > _ROUNDING or left < 0:
                times[limit] = inf
    minutes = max(times.values(), default=0.0)
    if minutes < inf:
        add(unit, standing, minutes)
    prices: dict[ResourceLimit, float] = {}
    if minutes:
        scarcest = max(times, key=lambda limit: times[limit])
        prices[scarcest] = 1
    return Allocation(minutes, unit, prices)


class _Matrix:
    """A sparse matrix whose rows are named. Column 0 is the time."""

    def __init__(self) -> None:
        self.rows = defaultdict[Any, dict[int, float]](dict)

    def add(self, row: object, column: int, value: float) -> None:
        cells = self.rows[row]
        cells[column] = cells.get(column, 0) + value

    def sparse(self, width: int) -> Any:
        from scipy.sparse import csr_array

        columns = [column for cells in self.rows.values() for column in cells]
        values = [value for cells in self.rows.values() for value in cells.values()]
        starts = np.cumsum([0, *map(len, self.rows.values())])
        return cast(Any, csr_array)((values, columns, starts), shape=(len(self.rows), width))


class _Programme:
    """A column for the time and one for each way; an equation for each need and an inequality for each limit."""

    def __init__(self, unit: Uses, standing: Uses) -> None:
        self.unit = unit
        self.standing = standing
        self.ways = [standing]
        self.needs = _Matrix()
        self.limits = _Matrix()
        for need in _needs_behind([*unit, *standing]):
            for way in need.ways:
                self.needs.add(need, len(self.ways), -1)
                self.ways.append(way)
        for column, way in enumerate(self.ways):
            for tally, amount in way.items():
                if isinstance(tally, Need):
                    self.needs.add(tally, column, amount)
                elif isinstance(tally, ResourceLimit):
                    self.limits.add(tally, column, amount)
        for tally in dict.fromkeys([*self.limits.rows, *unit]):
            if isinstance(tally, ResourceLimit):
                self.limits.add(tally, 0, -tally.available)
        self.is_large = len(self.ways) > _MANY_WAYS
        self.room = [-unit.get(limit, 0) for limit in self.limits.rows]
        self.costs = [_TIME_FIRST] + [0.0] * (len(self.ways) - 1)

    def keep_low(self, group: Sequence[ResourceLimit]) -> None:
        """Of the quickest allocations, prefer one in which the heaviest load of this group is least."""
        column = len(self.costs)
        self.costs.append(1)
        for limit in group:
            if limit in self.limits.rows:
                self.limits.rows[column, limit] = {**self.limits.rows[limit], 0: 0, column: -limit.available}
                self.room.append(-self.unit.get(limit, 0))

    def solve(self) -> Allocation | None:
        from scipy.optimize import linprog

        width = len(self.costs)
        wanted = [-self.unit.get(need, 0) for need in self.needs.rows]
        method = "highs-ipm" if self.is_large else "highs"
        limits = self.limits.sparse(width)
        needs = self.needs.sparse(width)
        found = cast(Any, linprog)(self.costs, A_ub=limits, b_ub=self.room, A_eq=needs, b_eq=wanted, method=method)
        if found.x is None:
            return None
        used = dict(self.unit)
        for way, amount in zip(self.ways, found.x.tolist(), strict=False):
            if amount:
                add(used, way, amount)
        prices = zip(self.limits.rows, (-found.ineqlin.marginals / _TIME_FIRST).tolist(), strict=True)
        binding = {limit: price for limit, price in prices if isinstance(limit, ResourceLimit) and price > _ROUNDING}
        return Allocation(float(found.x[0]), used, binding)


def quickest(unit: Uses, standing: Uses, groups: Iterable[Sequence[ResourceLimit]] = ()) -> Allocation:
    """The allocation that meets `unit` soonest, while each minute also brings the needs in `standing`.

    Time to spare leaves many such allocations. The one returned spreads the load evenly within each of the `groups`.
    """
    unit = _expanded(unit)
    standing = _expanded(standing)
    if not any(isinstance(tally, Need) for tally in (*unit, *standing)):
        return _summed(unit, standing)
    programme = _Programme(unit, standing)
    if not programme.is_large:
        for group in groups:
            programme.keep_low(group)
    if allocation := programme.solve():
        return allocation
    return Allocation(inf, _expanded(unit, evenly=True), {})


def least_costs(units: Sequence[Uses], price_lists: Sequence[dict[ResourceLimit, float]]) -> Floats:
    """What each unit costs at least, by each list of prices, whichever ways are taken."""
    costs = defaultdict[Tally, Floats](lambda: np.zeros(len(price_lists)))
    for column, prices in enumerate(price_lists):
        for limit, price in prices.items():
            costs[limit][column] = price

    def cost(uses: Uses) -> Floats:
        parts = (amount * costs[tally] for tally, amount in uses.items() if tally in costs)
        return sum(parts, np.zeros(len(price_lists)))

    for need in reversed(_needs_behind(tally for unit in units for tally in unit)):
        costs[need] = np.min([cost(way) for way in need.ways], axis=0)
    return np.array([cost(unit) for unit in units])
