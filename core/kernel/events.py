"""What happens next: the pending events, and the stations and crews to look at before the clock moves.

The frequent events, a machine's work ending and the next arrival, each have a leaf in `clocks`. That is a tournament
tree, whose row 1 holds the earliest, and which is brought up to date without a branch to mispredict.

All other events wait in a heap, whose first has one more leaf. Nothing is ever removed from the heap. To cancel an
event there, its owner changes its own `due`; the entry is dropped when it surfaces at another time.
"""

from floorsweep.core.compiler.jit import compiled, inlined
from floorsweep.core.compiler.primitives import pair_below, pick
from floorsweep.core.kernel.codes import NEVER, Event, Status
from floorsweep.core.kernel.state import Entry, Floor

ENTITY_BITS = 32
# The entities of ALARM events.
FOR_NEWS = 0
ASKED_FOR = 1
# The leaves of `clocks`.
_ARRIVAL = 0
_HEAP = 1
_MACHINES = 2


def clock_rows(machines: int) -> int:
    return 2 << (_MACHINES + machines - 1).bit_length()


@inlined
def _before(time: int, code: int, other: Entry) -> bool:
    """By time, then by code."""
    return pair_below(time, code, other.time, other.code)


@inlined
def _write(entry: Entry, time: int, code: int) -> None:
    entry.time = time
    entry.code = code


@inlined
def clear_heap(floor: Floor) -> None:
    floor.heap[0].time = NEVER


@inlined
def _set_leaf(floor: Floor, leaf: int, time: int, code: int) -> None:
    clocks = floor.clocks
    width = len(clocks) >> 1  # of the level. Counting by it lets a fitted kernel unroll the loop
    place = width + leaf
    while width > 1:
        rival = clocks[place ^ 1]
        wins = _before(time, code, rival)
        earlier_time = pick(wins, time, rival.time)
        earlier_code = pick(wins, code, rival.code)
        _write(clocks[place], time, code)
        time = earlier_time
        code = earlier_code
        place >>= 1
        width >>= 1
    _write(clocks[1], time, code)


@inlined
def set_machine_clock(floor: Floor, machine: int, time: int, kind: int) -> None:
    _set_leaf(floor, _MACHINES + machine, time, (kind << ENTITY_BITS) | machine)


@inlined
def clear_machine_clock(floor: Floor, machine: int) -> None:
    _set_leaf(floor, _MACHINES + machine, NEVER, 0)


@inlined
def set_arrival(floor: Floor, time: int) -> None:
    _set_leaf(floor, _ARRIVAL, time, Event.ARRIVAL.value << ENTITY_BITS)


@compiled
def schedule(floor: Floor, time: int, kind: int, entity: int) -> None:
    heap = floor.heap
    place = floor.events
    code = (kind << ENTITY_BITS) | entity
    floor.events += 1
    if floor.events + floor.margin > len(heap):
        floor.status = Status.GROW.value
    while place > 0 and _before(time, code, heap[(place - 1) >> 1]):
        parent = (place - 1) >> 1
        _write(heap[place], heap[parent].time, heap[parent].code)
        place = parent
    _write(heap[place], time, code)
    if place == 0:
        _set_leaf(floor, _HEAP, time, code)


@inlined
def pop(floor: Floor) -> None:
    """Remove the heap's first event."""
    heap = floor.heap
    floor.events -= 1
    last = heap[floor.events]
    place = 0
    child = 1
    while child < floor.events:
        sibling = heap[child + 1]
        child = pick(_before(sibling.time, sibling.code, heap[child]), child + 1, child)
        if not _before(heap[child].time, heap[child].code, last):
            break
        _write(heap[place], heap[child].time, heap[child].code)
        place = child
        child = 2 * child + 1
    _write(heap[place], last.time, last.code)
    last.time = NEVER
    _set_leaf(floor, _HEAP, heap[0].time, heap[0].code)


@inlined
def wake_station(floor: Floor, index: int) -> None:
    station = floor.stations[index]
    if not station.pending:
        station.pending = True
        station.next_pending = floor.pending_station
        floor.pending_station = index


@inlined
def wake_crew(floor: Floor, index: int) -> None:
    crew = floor.crews[index]
    crew.asking = crew.free.first
    if not crew.pending and crew.free.size > 0:
        crew.pending = True
        crew.next_pending = floor.pending_crew
        floor.pending_crew = index
