"""The row of results that a replication leaves: the makespan, each gauge's integral, then each group's tallies.

The three functions that find a cell are also called from Python, so that the row's order is written only here.
"""

from floorsweep.core.compiler.jit import compiled, inlined
from floorsweep.core.compiler.primitives import restart
from floorsweep.core.kernel.codes import NEVER, Tally, Total
from floorsweep.core.kernel.state import Floor, Output
from floorsweep.core.kernel.tallies import BINS, KNOTS, knot_rank, tally_order

MAKESPAN_CELL = 0
_GROUP_CELLS = Tally.KNOTS + len(KNOTS)


@inlined
def gauge_cell(gauge: int) -> int:
    return MAKESPAN_CELL + 1 + gauge


@inlined
def tally_cell(gauges: int, group: int, tally: int) -> int:
    """In a plant with so many `gauges`."""
    return gauge_cell(gauges) + group * _GROUP_CELLS + tally


@inlined
def row_width(gauges: int, groups: int) -> int:
    return tally_cell(gauges, groups, 0)


@inlined
def _output(floor: Floor, cell: int) -> Output:
    return floor.results[floor.row * row_width(len(floor.gauges), len(floor.groups)) + cell]


@inlined
def _add(floor: Floor, gauge: int, amount: float) -> None:
    _output(floor, gauge_cell(gauge)).value += amount


@inlined
def _put(floor: Floor, group: int, tally: int, value: float) -> None:
    _output(floor, tally_cell(len(floor.gauges), group, tally)).value = value


@compiled
def read_gauges(floor: Floor, sign: float) -> None:
    """Add every gauge's integral to the results: negative as the window opens, positive as it closes."""
    for index in range(len(floor.gauges)):
        gauge = floor.gauges[index]
        _add(floor, index, sign * (gauge.area + float(gauge.level) * floor.now))
    _add(floor, Total.GROWTH.value, sign * floor.gauges[Total.OPEN.value].level)
    # The time in a state is counted on leaving it, so the present states are not in the gauges yet.
    for index in range(len(floor.machines)):
        machine = floor.machines[index]
        _add(floor, machine.gauges + machine.state, sign * (floor.now - machine.since))
    for index in range(len(floor.workers)):
        worker = floor.workers[index]
        _add(floor, floor.crews[worker.crew].gauges + worker.state, sign * (floor.now - worker.since))


@compiled
def _write_knots(floor: Floor, index: int) -> None:
    group = floor.groups[index]
    knot = 0
    below = 0
    for place in range(group.lowest_bin, group.highest_bin + 1):
        cell = floor.bins[index * BINS + place]
        while knot < len(KNOTS) and knot_rank(knot, group.orders) <= below + cell.count:
            within = (knot_rank(knot, group.orders) - below - 1) / max(cell.count - 1, 1)
            _put(floor, index, Tally.KNOTS.value + knot, cell.low + within * (cell.high - cell.low))
            knot += 1
        below += cell.count


@compiled
def _clear_group(floor: Floor, index: int) -> None:
    """There are too many bins to clear them all, so only those in use are."""
    group = floor.groups[index]
    for place in range(group.lowest_bin, group.highest_bin + 1):
        cell = floor.bins[index * BINS + place]
        cell.count = 0
        cell.high = 0
    restart(group)


@compiled
def clear_results(floor: Floor) -> None:
    for index in range(len(floor.groups)):
        _clear_group(floor, index)
    for cell in range(row_width(len(floor.gauges), len(floor.groups))):
        _output(floor, cell).value = 0


@compiled
def _write_group(floor: Floor, index: int) -> None:
    group = floor.groups[index]
    _put(floor, index, Tally.PARTS.value, group.parts)
    _put(floor, index, Tally.ORDERS.value, group.orders)
    _put(floor, index, Tally.DELIVERY.value, group.delivery)
    _put(floor, index, Tally.FLOW.value, group.flow)
    _put(floor, index, Tally.TARDINESS.value, group.tardiness)
    _put(floor, index, Tally.ON_TIME.value, group.on_time)
    _put(floor, index, Tally.UNFINISHED.value, group.unfinished)
    _put(floor, index, Tally.LEAST_SLACK.value, group.least_slack)
    _write_knots(floor, index)


@compiled
def write_results(floor: Floor) -> None:
    """Finish the row. The gauges were read as the window closed."""
    for index in range(floor.used_orders):
        order = floor.orders[index]
        if order.left > 0 and order.counted and order.arrival != NEVER:
            tally_order(floor, order, False)
    _output(floor, MAKESPAN_CELL).value = floor.makespan if floor.owed == 0 else floor.now
    for index in range(len(floor.groups)):
        _write_group(floor, index)
