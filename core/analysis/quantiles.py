"""The 95th percentile of the orders of many replications together, from the few order statistics that each keeps."""

import math

import numpy as np

from floorsweep.core.arrays import Floats
from floorsweep.core.compiler.jit import compiled, entry, load
from floorsweep.core.kernel.tallies import KNOTS, knot_rank

LEVEL = 0.95


@compiled
def _within(time: float, knots: Floats, orders: float) -> float:
    """How many of a replication's orders took at most `time`. Between knots, the share above falls exponentially."""
    if orders == 0 or time < knots[0]:
        return 0.0
    knot = len(KNOTS) - 1
    if time >= knots[knot]:
        return orders
    while knots[knot] > time:
        knot -= 1
    above = orders + 1 - knot_rank(knot, orders)
    next_above = orders + 1 - knot_rank(knot + 1, orders)
    way = (time - knots[knot]) / (knots[knot + 1] - knots[knot])
    return min(math.floor(orders + 1 + 1e-9 - above * (next_above / above) ** way), orders - next_above)


@compiled
def _quantile(share: float, knots: Floats, orders: Floats) -> float:
    low = -1.0
    high = 0.0
    wanted = 0.0
    for row in range(len(orders)):
        wanted += orders[row]
        high = max(high, knots[row, len(KNOTS) - 1])
    wanted = max(min(share, 1.0) * wanted - 1e-9, 0.5)
    for _ in range(44):
        middle = (low + high) / 2
        count = 0.0
        for row in range(len(orders)):
            count += _within(middle, knots[row], orders[row])
        if count >= wanted:
            high = middle
        else:
            low = middle
    for row in range(len(orders)):  # an order's own time, exactly, where the search closed in on one
        for knot in range(len(KNOTS)):
            if low < knots[row, knot] < high:
                high = knots[row, knot]
    return high


@compiled
def _pool(knots: Floats, orders: Floats, values: Floats) -> None:
    """Woodruff's method: the error of the share of orders within the quantile, times the quantile's slope."""
    count = len(orders)
    total = 0.0
    within = 0.0
    squares = 0.0
    quantile = _quantile(LEVEL, knots, orders)
    for row in range(count):
        values[row] = _within(quantile, knots[row], orders[row])
        total += orders[row]
        within += values[row]
    for row in range(count):
        values[row] = (within / total * orders[row] - values[row]) * count / total
        squares += values[row] ** 2
    reach = 2 * math.sqrt(squares / (count * (count - 1)))
    slope = 0.0
    if reach > 0:
        top = min(LEVEL + reach, 1.0)
        slope = (_quantile(top, knots, orders) - _quantile(LEVEL - reach, knots, orders)) / (top - LEVEL + reach)
    for row in range(count):
        values[row] = quantile + slope * values[row]


@entry
def _pool_all(knots: Floats, orders: Floats, values: Floats) -> None:
    for design in range(len(orders)):
        _pool(knots[design], orders[design], values[design])


def pooled_quantiles(knots: Floats, orders: Floats) -> Floats:
    """By design and replication: values whose mean over a design's replications is its pooled quantile."""
    load(_pool_all, "float64[:, :, ::1], float64[:, ::1], float64[:, ::1]")
    values = np.empty(orders.shape)
    _pool_all(np.ascontiguousarray(knots), orders.copy(), values)
    return values
