"""What happens next: the event heap, and the stations and crews to look at before the clock moves.

Nothing is ever removed from the heap. To cancel an event, its owner changes its own `due`; the entry is dropped
when it surfaces at another time.
"""

from floorsweep.core.jit import inlined
from floorsweep.core.kernel.codes import NEVER, Status
from floorsweep.core.kernel.state import Entry, Floor
from floorsweep.core.memory import Table

ENTITY_BITS = 32
_CHILDREN = 4  # of each entry. As many rows after the last always read NEVER


@inlined
def _before(time: int, code: int, other: Entry) -> bool:
    return time < other.time + (code < other.code)  # one comparison, so no branch to mispredict


@inlined
def _earlier(heap: Table[Entry], a: int, b: int) -> int:
    return a + (b - a) * _before(heap[b].time, heap[b].code, heap[a])


@inlined
def clear_events(floor: Floor) -> None:
    floor.events = 0
    for place in range(_CHILDREN):
        floor.heap[place].time = NEVER


@inlined
def schedule(floor: Floor, time: int, kind: int, entity: int) -> None:
    heap, place = floor.heap, floor.events
    code = (kind << ENTITY_BITS) | entity
    floor.events += 1
    if floor.events + floor.margin > len(heap):
        floor.status = Status.GROW.value
    heap[place + _CHILDREN].time = NEVER
    while place > 0:
        parent = heap[(place - 1) >> 2]
        if not _before(time, code, parent):
            break
        heap[place].time, heap[place].code = parent.time, parent.code
        place = (place - 1) >> 2
    heap[place].time, heap[place].code = time, code


@inlined
def pop(floor: Floor) -> int:
    """Remove the first event and return its code."""
    heap = floor.heap
    first = heap[0].code
    floor.events -= 1
    last = heap[floor.events]
    place, child = 0, 1
    while child < floor.events:
        child = _earlier(heap, _earlier(heap, child, child + 1), _earlier(heap, child + 2, child + 3))
        if not _before(heap[child].time, heap[child].code, last):
            break
        heap[place].time, heap[place].code = heap[child].time, heap[child].code
        place, child = child, _CHILDREN * child + 1
    heap[place].time, heap[place].code = last.time, last.code
    last.time = NEVER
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
