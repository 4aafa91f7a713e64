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
    a, b = floor.jobs[one], floor.jobs[other]
    tied = a.rank == b.rank and a.key == b.key and a.number == b.number
    return one if (a.station < b.station if tied else precedes(a, b)) else other


@compiled
def enter_bracket(floor: Floor, crew: Crew, station: Station) -> bool:
    """Put in the station's first job if that alone stands for it, or else none. Returns whether it did."""
    job = NONE
    if station.ready and station.keyed and station.shelves == 1 and station.batch_size == 1 and station.offer == NONE:
        shelf = floor.shelves[station.first_shelf]
        job = head(shelf.jobs, floor.jobs) if shelf.hands <= station.qualified else NONE
    place, winner = station.seat, job
    while place > 0:
        floor.brackets[crew.bracket + place].value = winner
        winner = _better(floor, winner, floor.brackets[crew.bracket + (place ^ 1)].value)
        place >>= 1
    return job != NONE


@inlined
def bracket_winner(floor: Floor, crew: Crew) -> int:
    return NONE if crew.bracket == NONE else floor.brackets[crew.bracket + 1].value
