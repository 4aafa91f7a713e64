"""Who is free, and which of them can do the work that waits.

A crew with skills may have hundreds of free workers and hundreds of stations with work, and no match among them.
Nobody looks at those again. Each `Trade` has its own free workers, and a station for which none is free is `parked`:
it leaves the crew's `ready` chain until one of its trades has a free worker again.
"""

from floorsweep.core.compiler.jit import compiled, inlined
from floorsweep.core.kernel.chains import append, remove
from floorsweep.core.kernel.codes import NONE
from floorsweep.core.kernel.state import Crew, Floor, Trade, Worker


@inlined
def speed_at(floor: Floor, worker: Worker, station: int) -> float:
    return floor.reals[worker.speeds + station].value


@inlined
def trades_at(floor: Floor, crew: Crew, station: int) -> tuple[int, int]:
    """Where in `indices` the crew's trades that can work there begin and end."""
    row = crew.trades_by_station + station
    return floor.indices[row].value, floor.indices[row + 1].value


@inlined
def unpark(floor: Floor, crew: Crew, index: int) -> None:
    floor.stations[index].parked = False
    remove(crew.parked, floor.stations, index)
    append(crew.ready, floor.stations, index)


@compiled
def _park(floor: Floor, crew: Crew, index: int) -> None:
    floor.stations[index].parked = True
    remove(crew.ready, floor.stations, index)
    append(crew.parked, floor.stations, index)


@compiled
def _unpark_for(floor: Floor, crew: Crew, trade: Trade, worker: Worker) -> None:
    """Look through the parked stations or through the trade's own, whichever are fewer."""
    if crew.parked.size < trade.stations:
        index = crew.parked.first
        while index != NONE:
            following = floor.stations[index].next
            if speed_at(floor, worker, index) > 0:
                unpark(floor, crew, index)
            index = following
        return
    for row in range(trade.first_station, trade.first_station + trade.stations):
        if floor.stations[floor.indices[row].value].parked:
            unpark(floor, crew, floor.indices[row].value)


@inlined
def set_free(floor: Floor, index: int) -> None:
    worker = floor.workers[index]
    crew = floor.crews[worker.crew]
    append(crew.free, floor.workers, index)
    if crew.alike:
        return
    trade = floor.trades[worker.trade]
    floor.turns[index].number = crew.turns
    crew.turns += 1
    append(trade.free, floor.turns, index)
    if trade.free.size == 1 and crew.parked.size > 0:
        _unpark_for(floor, crew, trade, worker)


@inlined
def set_unfree(floor: Floor, index: int) -> None:
    worker = floor.workers[index]
    crew = floor.crews[worker.crew]
    remove(crew.free, floor.workers, index)
    if not crew.alike:
        remove(floor.trades[worker.trade].free, floor.turns, index)


@inlined
def _earlier(floor: Floor, one: int, other: int) -> int:
    if one == NONE or other == NONE:
        return max(one, other)
    return one if floor.turns[one].number < floor.turns[other].number else other


@compiled
def _first_able(floor: Floor, crew: Crew, station: int, after: int) -> tuple[int, bool]:
    """The first free worker behind `after` who can work at a station, and whether any free worker can."""
    first, end = trades_at(floor, crew, station)
    worker = after
    for _ in range(first, end):  # where many can, one of the next few does
        worker = floor.workers[worker].next
        if worker == NONE:
            break
        if speed_at(floor, floor.workers[worker], station) > 0:
            return worker, True
    found = NONE
    is_staffed = False
    for row in range(first, end):
        worker = floor.trades[floor.indices[row].value].free.first
        if worker != NONE:
            is_staffed = True
        while worker != NONE and floor.turns[worker].number <= floor.turns[after].number:
            worker = floor.turns[worker].next
        found = _earlier(floor, found, worker)
    return found, is_staffed


@compiled
def next_able(floor: Floor, crew: Crew, after: int) -> int:
    """The first free worker behind `after` who has a skill that is wanted now, or NONE."""
    found = NONE
    index = crew.ready.first
    while index != NONE:
        following = floor.stations[index].next
        worker, is_staffed = _first_able(floor, crew, index, after)
        found = _earlier(floor, found, worker)
        if not is_staffed:
            _park(floor, crew, index)
        index = following
    index = crew.calls.first
    while index != NONE:
        activity = floor.activities[index]
        found = _earlier(floor, found, _first_able(floor, crew, floor.machines[activity.machine].station, after)[0])
        index = activity.next
    return found
