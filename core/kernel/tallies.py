"""Measuring as the plant runs: gauges over time, and figures per order."""

import math

import numpy as np

from floorsweep.core.compiler.jit import inlined
from floorsweep.core.kernel.codes import NEVER, NONE
from floorsweep.core.kernel.reals import FRACTION_BITS, bits_of
from floorsweep.core.kernel.state import Floor, Order

# Delivery times go into 64 bins per doubling, from a millisecond up. Each bin keeps its extremes.
_BIN_BITS = 6
_LOWEST_POWER = 10
BINS = (63 - _LOWEST_POWER) << _BIN_BITS
# A replication keeps its delivery times at these fractions of their order, which is enough to pool quantiles.
KNOTS = np.array([0.0, 0.2, 0.4, 0.55, 0.7, 0.8, 0.86, 0.9, 0.93, 0.95, 0.965, 0.98, 0.99, 0.996, 1.0])


@inlined
def shift(floor: Floor, index: int, change: int) -> None:
    gauge = floor.gauges[index]
    gauge.level += change
    gauge.area -= float(change) * floor.now


@inlined
def count(floor: Floor, index: int, amount: int) -> None:
    floor.gauges[index].area += amount


@inlined
def knot_rank(knot: int, orders: float) -> float:
    return max(1.0, math.ceil(KNOTS[knot] * orders - 1e-9))


@inlined
def due_date(floor: Floor, order: Order) -> int:
    """An order that endless supply only offers would arrive now."""
    return NEVER if order.allowance == NEVER else min(order.arrival, floor.now) + order.allowance


@inlined
def _bin_of(time: int) -> int:
    """The leading bits of a float grow with its logarithm."""
    exponent_and_mantissa = bits_of(float(time)) >> (FRACTION_BITS - _BIN_BITS)
    return max(exponent_and_mantissa - ((1023 + _LOWEST_POWER) << _BIN_BITS), 0)


@inlined
def _tally(floor: Floor, index: int, order: Order, finished: bool) -> None:
    group = floor.groups[index]
    age = floor.now - order.arrival
    group.orders += 1
    group.delivery += age
    group.flow += floor.now - min(order.entered, floor.now)
    group.tardiness += max(age - order.allowance, 0)
    if not finished:
        group.unfinished += 1
    elif age <= order.allowance:
        group.on_time += 1
    group.least_slack = min(group.least_slack, order.allowance - age)
    place = _bin_of(age)
    group.lowest_bin = min(group.lowest_bin, place)
    group.highest_bin = max(group.highest_bin, place)
    cell = floor.bins[index * BINS + place]
    cell.low = min(cell.low, age) if cell.count else age
    cell.high = max(cell.high, age)
    cell.count += 1


@inlined
def tally_order(floor: Floor, order: Order, finished: bool) -> None:
    _tally(floor, 0, order, finished)
    group = floor.products[order.product].group
    if group != NONE:
        _tally(floor, group, order, finished)


@inlined
def tally_part(floor: Floor, product: int) -> None:
    if floor.now <= floor.closes and (floor.now > floor.opens or floor.opens == 0):
        floor.groups[0].parts += 1
        if floor.products[product].group != NONE:
            floor.groups[floor.products[product].group].parts += 1
