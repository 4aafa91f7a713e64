"""Pallets: taken to start at one station, given up on leaving another, and free again after their way back."""

from floorsweep.core.compiler.jit import compiled, inlined
from floorsweep.core.kernel.codes import NONE, Event, Use
from floorsweep.core.kernel.events import schedule, wake_station
from floorsweep.core.kernel.state import Floor, Job
from floorsweep.core.kernel.tallies import shift


@inlined
def take_pallet(floor: Floor, job: Job, index: int) -> None:
    pool = floor.pools[index]
    job.pallet = index
    pool.free -= 1
    shift(floor, pool.gauges + Use.TAKEN.value, 1)


@compiled
def on_pallet_back(floor: Floor, index: int) -> None:
    pool = floor.pools[index]
    pool.free += 1
    pool.returning -= 1
    shift(floor, pool.gauges + Use.TAKEN.value, -1)
    wake_station(floor, pool.station)


@compiled
def free_pallet(floor: Floor, job: Job) -> None:
    if job.pallet != NONE:
        pool = floor.pools[job.pallet]
        pool.returning += 1
        schedule(floor, floor.now + pool.return_time, Event.PALLET.value, job.pallet)
        job.pallet = NONE
