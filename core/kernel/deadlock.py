"""Finding out that jobs can never move again, and which stations hold them."""

from floorsweep.core.compiler.jit import compiled
from floorsweep.core.kernel.codes import NEVER, NONE, Phase, Total
from floorsweep.core.kernel.dispatch import startable
from floorsweep.core.kernel.free_workers import speed_at
from floorsweep.core.kernel.orders import is_finite
from floorsweep.core.kernel.state import Floor, Job, Station


@compiled
def _machines(floor: Floor, station: Station) -> tuple[int, int]:
    """How many are at work, paused or not, and how many are empty. The rest are blocked."""
    working = 0
    vacant = 0
    for index in range(station.first_machine, station.first_machine + station.machines):
        if floor.activities[index].phase != Phase.NONE:
            working += 1
        if floor.machines[index].jobs == 0:
            vacant += 1
    return working, vacant


@compiled
def _may_get_vehicle(floor: Floor, index: int, only_stuck: bool) -> bool:
    """Whether a vehicle that can work here is not held by a load that it cannot put down, or not at a stuck station."""
    station = floor.stations[index]
    if not station.driven:
        return True
    crew = floor.crews[station.crew]
    for row in range(crew.first_worker, crew.first_worker + crew.workers):
        vehicle = floor.workers[row]
        if speed_at(floor, vehicle, index) == 0:
            continue
        if vehicle.activity == NONE or floor.activities[vehicle.activity].phase != Phase.NONE:
            return True
        if only_stuck and not floor.stations[vehicle.station].stuck:
            return True
    return False


@compiled
def _may_start(floor: Floor, station: Station, vacant: int) -> bool:
    """Whether an empty machine here may get a job, some time."""
    if station.takes_pallet != NONE:
        return not floor.pools[station.takes_pallet].stuck
    room = station.buffer if station.buffer > 0 else vacant * station.batch_size
    filling = station.places < room or station.places > station.waiting
    return filling or station.batch_wait != NEVER or is_finite(floor) or startable(floor, station) > 0


@compiled
def _can_leave(floor: Floor, job: Job) -> bool:
    for step in range(job.step, job.step + job.choices):
        if not floor.stations[floor.steps[step].station].stuck:
            return True
    return False


@compiled
def _unstick(floor: Floor) -> bool:
    """Clear `stuck` wherever what is waited for can move. Returns whether that may free more."""
    changed = False
    remaining = False
    for index in range(len(floor.stations)):
        station = floor.stations[index]
        if station.stuck:
            working, vacant = _machines(floor, station)
            may_start = vacant > 0 and _may_start(floor, station, vacant) and _may_get_vehicle(floor, index, True)
            station.stuck = working == 0 and not may_start
            if station.stuck:
                remaining = True
            else:
                changed = True
    if not remaining:
        return False
    for index in range(floor.used_jobs):
        job = floor.jobs[index]
        if job.order == NONE:
            continue
        place = floor.stations[floor.machines[job.holder].station if job.holder >= 0 else job.station]
        if place.stuck and job.holder >= 0 and _can_leave(floor, job):
            place.stuck = False
            changed = True
        if job.pallet != NONE and floor.pools[job.pallet].stuck and not place.stuck:
            floor.pools[job.pallet].stuck = False
            changed = True
    return changed


@compiled
def circular_wait(floor: Floor) -> bool:
    """Whether some stations wait only for each other, whatever the rest of the plant does."""
    for index in range(len(floor.pools)):
        floor.pools[index].stuck = floor.pools[index].free + floor.pools[index].returning == 0
    for index in range(len(floor.stations)):
        floor.stations[index].stuck = True
    while _unstick(floor):
        pass
    for index in range(len(floor.stations)):
        if floor.stations[index].stuck:
            return True
    return False


@compiled
def _is_wanted(floor: Floor, index: int) -> bool:
    """Whether a job waits to get into a station, or into any of several alternatives that include it."""
    station = floor.stations[index]
    waiting = floor.gates[index].blocked.size + floor.gates[index].backlog.size
    for row in range(station.first_side_gate, station.first_side_gate + station.side_gates):
        gate = floor.gates[floor.indices[row].value]
        waiting += gate.blocked.size + gate.backlog.size
    return waiting > 0


@compiled
def standstill(floor: Floor) -> bool:
    """Whether parts are open, and none of them will move unless more come."""
    for index in range(len(floor.stations)):
        station = floor.stations[index]
        working, vacant = _machines(floor, station)
        if not _may_get_vehicle(floor, index, False):
            vacant = 0
        if working > 0 or station.places > station.waiting or (vacant > 0 and startable(floor, station) > 0):
            return False
        if station.waiting > 0 and station.batch_wait != NEVER and vacant > 0:
            return False
        if vacant > station.idle.size and _is_wanted(floor, index) and (station.buffer == 0 or floor.on_offer):
            return False
    for index in range(len(floor.pools)):
        if floor.pools[index].returning > 0:
            return False
    return floor.gauges[Total.OPEN.value].level > 0


@compiled
def mark_holders(floor: Floor) -> None:
    for index in range(len(floor.stations)):
        station = floor.stations[index]
        station.stuck = station.places > 0 or _machines(floor, station)[1] < station.machines
