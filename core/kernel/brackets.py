"""A crew that serves many stations under a plain rule need not look at each. The first jobs of its ready stations
meet in a knockout bracket, and only the winner is listed as a task."""

from floorsweep.core.compiler.jit import compiled, inlined
from floorsweep.core.kernel.chains import head, precedes
from floorsweep.core.kernel.codes import NONE
from floorsweep.core.kernel.state import Crew, Floor, Station


@inlined
def _better(floor: Floor, one: int, other: int) -> int:
    if one == NONE or other == NONE:
        return max(one, other)
    a = floor.jobs[one]
    b = floor.jobs[other]
    tied = a.rank == b.rank and a.key == b.key and a.number == b.number
    if tied:
        return one if a.station < b.station else other
    return one if precedes(a, b) else other


@compiled
def enter_bracket(floor: Floor, crew: Crew, station: Station) -> bool:
    """Put in the station's first job if that alone stands for it, or else none. Returns whether it did."""
    job = NONE
    has_one_queue = station.keyed and station.shelves == 1 and station.batch_size == 1
    if station.ready and has_one_queue and station.offer == NONE:
        shelf = floor.shelves[station.first_shelf]
        if shelf.hands <= station.qualified:
            job = head(shelf.jobs, floor.jobs)
    place = station.seat
    winner = job
    while place > 0:
        floor.brackets[crew.bracket + place].job = winner
        winner = _better(floor, winner, floor.brackets[crew.bracket + (place ^ 1)].job)
        place >>= 1
    return job != NONE


@inlined
def bracket_winner(floor: Floor, crew: Crew) -> int:
    return NONE if crew.bracket == NONE else floor.brackets[crew.bracket + 1].job
