"""What happens next: the event heap, and the stations and crews to look at before the clock moves.

Nothing is ever removed from the heap. To cancel an event, its owner changes its own `due`; the entry is dropped
when it surfaces at another time.
"""

from floorsweep.core.jit import inlined
from floorsweep.core.kernel.codes import NEVER, Status
from floorsweep.core.kernel.state import Entry, Floor

ENTITY_BITS = 32


@inlined
def _before(time: int, code: int, other: Entry) -> bool:
    return time < other.time + (code < other.code)  # one comparison, so no branch to mispredict


@inlined
def schedule(floor: Floor, time: int, kind: int, entity: int) -> None:
    heap = floor.heap
    code = (kind << ENTITY_BITS) | entity
    place = floor.events
    floor.events += 1
    if floor.events + floor.margin > len(heap):
        floor.status = Status.GROW.value
    heap[floor.events].time = NEVER
    while place > 0:
        parent = heap[(place - 1) >> 1]
        if not _before(time, code, parent):
            break
        heap[place].time, heap[place].code = parent.time, parent.code
        place = (place - 1) >> 1
    heap[place].time, heap[place].code = time, code


@inlined
def pop(floor: Floor) -> int:
    """Remove the first event and return its code. The row after the last always reads NEVER."""
    heap = floor.heap
    first = heap[0].code
    floor.events -= 1
    size = floor.events
    time, code = heap[size].time, heap[size].code
    place, child = 0, 1
    while child < size:
        child += _before(heap[child + 1].time, heap[child + 1].code, heap[child])
        if not _before(heap[child].time, heap[child].code, heap[size]):
            break
        heap[place].time, heap[place].code = heap[child].time, heap[child].code
        place, child = child, 2 * child + 1
    heap[place].time, heap[place].code = time, code
    heap[size].time = NEVER
    return first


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
