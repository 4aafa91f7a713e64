"""Measuring: gauges over the window, figures per order, and the row of results that a replication leaves."""

import math

import numpy as np

from floorsweep.core.compiler.jit import compiled, inlined
from floorsweep.core.kernel.codes import NEVER, NONE, Total
from floorsweep.core.kernel.state import Floor, Group, Order

# Delivery times go into 64 bins per doubling, from a millisecond up. Each bin keeps its extremes.
_BIN_BITS, _LOWEST_POWER = 6, 10
BINS = (63 - _LOWEST_POWER) << _BIN_BITS
# A replication keeps its delivery times at these fractions of their order, which is enough to pool quantiles.
KNOTS = np.array([0.0, 0.2, 0.4, 0.55, 0.7, 0.8, 0.86, 0.9, 0.93, 0.95, 0.965, 0.98, 0.99, 0.996, 1.0])
GROUP_SUMS = ("parts", "orders", "delivery", "flow", "tardiness", "on_time", "unfinished", "least_slack")
GROUP_CELLS = len(GROUP_SUMS) + len(KNOTS)


@inlined
def shift(floor: Floor, index: int, change: int) -> None:
    gauge = floor.gauges[index]
    gauge.level += change
    gauge.area -= float(change) * floor.now


@inlined
def count(floor: Floor, index: int, amount: int) -> None:
    floor.gauges[index].area += amount


@inlined
def _row_start(floor: Floor) -> int:
    return floor.row * (1 + len(floor.gauges) + GROUP_CELLS * len(floor.groups))


@compiled
def read_gauges(floor: Floor, sign: float) -> None:
    """Add every gauge's integral to the results: negative as the window opens, positive as it closes."""
    start = _row_start(floor) + 1
    for index in range(len(floor.gauges)):
        gauge = floor.gauges[index]
        floor.results[start + index].value += sign * (gauge.area + float(gauge.level) * floor.now)
    floor.results[start + Total.GROWTH.value].value += sign * floor.gauges[Total.OPEN.value].level
    for index in range(len(floor.machines)):  # the time in a state is counted on leaving it
        machine = floor.machines[index]
        floor.results[start + machine.gauges + machine.state].value += sign * (floor.now - machine.since)
    for index in range(len(floor.workers)):
        worker = floor.workers[index]
        gauges = floor.crews[worker.crew].gauges
        floor.results[start + gauges + worker.state].value += sign * (floor.now - worker.since)


@inlined
def knot_rank(knot: int, orders: float) -> float:
    return max(1.0, math.ceil(KNOTS[knot] * orders - 1e-9))


@inlined
def due_date(floor: Floor, order: Order) -> int:
    """An order that endless supply only offers would arrive now."""
    return NEVER if order.allowance == NEVER else min(order.arrival, floor.now) + order.allowance


@inlined
def _tally(floor: Floor, index: int, order: Order, finished: bool) -> None:
    group = floor.groups[index]
    age = floor.now - order.arrival
    group.orders += 1
    group.delivery += age
    group.flow += floor.now - min(order.entered, floor.now)
    group.tardiness += max(age - order.allowance, 0)
    group.on_time += finished & (age <= order.allowance)
    group.unfinished += not finished
    group.least_slack = min(group.least_slack, order.allowance - age)
    exponent_and_mantissa = np.float64(age).view(np.int64) >> (52 - _BIN_BITS)
    place = max(int(exponent_and_mantissa) - ((1023 + _LOWEST_POWER) << _BIN_BITS), 0)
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


@compiled
def _empty_bins(floor: Floor, index: int, start: int) -> None:
    """Clear a group's bins, leaving the delivery times at the knots in the results."""
    group = floor.groups[index]
    knot = below = 0
    for place in range(group.lowest_bin, group.highest_bin + 1):
        cell = floor.bins[index * BINS + place]
        while knot < len(KNOTS) and knot_rank(knot, group.orders) <= below + cell.count:
            within = (knot_rank(knot, group.orders) - below - 1) / max(cell.count - 1, 1)
            floor.results[start + knot].value = cell.low + within * (cell.high - cell.low)
            knot += 1
        below += cell.count
        cell.count = cell.high = 0


@inlined
def _clear(group: Group) -> None:
    group.parts = group.orders = group.delivery = group.flow = group.tardiness = group.on_time = group.unfinished = 0
    group.least_slack = NEVER
    group.lowest_bin, group.highest_bin = BINS, NONE


@compiled
def clear_tallies(floor: Floor) -> None:
    for index in range(len(floor.gauges)):
        floor.gauges[index].level = 0
        floor.gauges[index].area = 0
    for index in range(len(floor.groups)):
        group = floor.groups[index]
        for place in range(group.lowest_bin, group.highest_bin + 1):
            floor.bins[index * BINS + place].count = floor.bins[index * BINS + place].high = 0
        _clear(group)
    start = _row_start(floor)
    for cell in range(1 + len(floor.gauges) + GROUP_CELLS * len(floor.groups)):
        floor.results[start + cell].value = 0


@compiled
def write_results(floor: Floor) -> None:
    """Finish the row: the makespan, the gauges (already read), then each group's sums and knots."""
    for index in range(floor.used_orders):
        order = floor.orders[index]
        if order.left > 0 and order.counted and order.arrival != NEVER:
            tally_order(floor, order, False)
    start = _row_start(floor)
    floor.results[start].value = floor.makespan if floor.owed == 0 else floor.now
    start += 1 + len(floor.gauges)
    for index in range(len(floor.groups)):
        g = floor.groups[index]
        sums = g.parts, g.orders, g.delivery, g.flow, g.tardiness, g.on_time, g.unfinished, g.least_slack
        for cell, value in enumerate(sums):
            floor.results[start + cell].value = value
        _empty_bins(floor, index, start + len(GROUP_SUMS))
        _clear(g)
        start += GROUP_CELLS
