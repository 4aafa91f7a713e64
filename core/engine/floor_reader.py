"""Reading the floor between two steps of the kernel, in minutes.

Stations, machines and workers are given by their index, as in `Names`.
"""

from math import inf
from typing import NamedTuple

import numpy as np

from floorsweep.core.arrays import Ints
from floorsweep.core.compiler.memory import cell_of
from floorsweep.core.engine.simulation import Simulation
from floorsweep.core.kernel.codes import NEVER, NONE, OUTSIDE, TICKS_PER_MINUTE, Duty, Phase, Share, Total
from floorsweep.core.kernel.state import Floor

_ORIGIN = cell_of(Floor, "origin")  # vehicles read it at every junction
_STATES = {
    Share.BUSY.value: "busy",
    Share.SETUP.value: "setup",
    Share.DOWN.value: "down",
    Share.BLOCKED.value: "blocked",
    Share.IDLE.value: "starved",
    Share.WAITING.value: "waiting",
    Share.OFF.value: "off",
}
_PHASES = {phase.value: phase.name.lower() for phase in Phase if phase != Phase.NONE}


class JobView(NamedTuple):
    """A job as it is now."""

    order: int
    product: str
    station: str
    time: float  # as policies see it
    waited: float
    due: float  # on the clock; infinite where there is no due date
    priority: int


class MachineView(NamedTuple):
    """A machine as it is now."""

    station: str
    number: int  # at its station, from 1
    state: str
    phase: str | None  # of the job in hand
    job: JobView | None
    stopped: bool
    row: int  # its index among the machines of the whole plant


class FloorReader:
    """Each answer is worked out when it is asked for, and holds nothing that points into the kernel."""

    def __init__(self, simulation: Simulation) -> None:
        self._simulation = simulation
        self._names = simulation.names

    # The plant.

    def now(self) -> float:
        return self._simulation.now / TICKS_PER_MINUTE

    def date(self) -> float:
        """The time as the study's dates count it. It is far below 0 during an automatic warm-up."""
        origin = self._simulation.block.cells[_ORIGIN]
        return (self._simulation.now - origin) / TICKS_PER_MINUTE

    def wip(self) -> int:
        return int(self._simulation.block["gauges"]["level"][Total.WIP])

    def open_parts(self) -> int:
        """Ordered and not finished, in the backlog too."""
        return int(self._simulation.block["gauges"]["level"][Total.OPEN])

    def part_minutes(self) -> float:
        """`open_parts`, integrated over the time so far."""
        return self._simulation.area(Total.OPEN) / TICKS_PER_MINUTE

    def backlog(self) -> list[JobView]:
        """The next job of each order that waits to enter, by order number."""
        jobs = self._live_jobs()
        is_outside = self._simulation.block["jobs"]["holder"][jobs] == OUTSIDE
        return sorted(map(self._job, jobs[is_outside]))

    # Stations.

    def queue(self, station: int) -> int:
        """The number of jobs that are ready to start."""
        return int(self._simulation.block["stations"]["waiting"][station])

    def queued_work(self, station: int) -> float:
        return int(self._simulation.block["stations"]["work"][station]) / TICKS_PER_MINUTE

    def free_machines(self, station: int) -> int:
        return int(self._simulation.block["stations"]["idle"]["size"][station])

    def machines_at(self, station: int) -> list[MachineView]:
        row = self._simulation.block["stations"][station]
        first = int(row["first_machine"])
        return [self.machine(machine) for machine in range(first, first + row["machines"])]

    def jobs_at(self, station: int) -> list[JobView]:
        """Those in its buffer, by order number."""
        jobs = self._live_jobs()
        rows = self._simulation.block["jobs"][jobs]
        is_here = (rows["station"] == station) & (rows["holder"] == NONE) & (rows["missing"] == 0)
        return sorted(map(self._job, jobs[is_here]))

    # Machines.

    def machine(self, machine: int) -> MachineView:
        block = self._simulation.block
        row = block["machines"][machine]
        name = self._names.machines[machine]
        phase = _PHASES.get(int(block["activities"]["phase"][machine]))
        job = None if phase is None else self._job(row["job"])
        state = _STATES[int(row["state"])]
        return MachineView(name.station, name.number, state, phase, job, stopped=bool(row["stopped"]), row=machine)

    def is_on_trip(self, machine: int) -> bool:
        """Whether its job waits for a vehicle to arrive."""
        return bool(self._simulation.block["machines"]["travelling"][machine])

    def work_at(self, machine: int) -> int | None:
        """The activity that a worker could join: the machine's repair if it is down, and else its job."""
        activities = self._simulation.block["activities"]
        under_way = np.flatnonzero((activities["machine"] == machine) & (activities["phase"] != Phase.NONE))
        if len(under_way) == 0 or activities["dist"][under_way[-1]] == NONE:
            return None
        return int(under_way[-1])

    # Workers.

    def is_free(self, worker: int) -> bool:
        return int(self._simulation.block["workers"]["state"][worker]) == Duty.IDLE

    def machine_of(self, worker: int) -> MachineView | None:
        """The one at which the worker works, or to which the worker walks."""
        block = self._simulation.block
        activity = block["workers"]["activity"][worker]
        if activity == NONE:
            return None
        return self.machine(int(block["activities"]["machine"][activity]))

    def speed(self, worker: int, station: int) -> float:
        """0 where the worker lacks the skill."""
        block = self._simulation.block
        return float(block["reals"]["value"][block["workers"]["speeds"][worker] + station])

    def calls_for(self, activity: int, worker: int) -> bool:
        """Whether that work is short of hands from the worker's crew."""
        block = self._simulation.block
        work = block["activities"][activity]
        return bool(work["calling"] and work["crew"] == block["workers"]["crew"][worker])

    # Jobs.

    def _live_jobs(self) -> Ints:
        block = self._simulation.block
        return np.flatnonzero(block["jobs"]["order"][: block.root["used_jobs"]] != NONE)

    def _job(self, index: int) -> JobView:
        block = self._simulation.block
        now = self._simulation.now
        job = block["jobs"][index]
        order = block["orders"][job["order"]]
        due = inf
        if order["allowance"] != NEVER:
            due = int(min(order["arrival"], now) + order["allowance"]) / TICKS_PER_MINUTE
        return JobView(
            order=int(job["number"]),
            product=self._names.products[job["product"]],
            station=self._names.stations[job["station"]],
            time=int(job["time"]) / TICKS_PER_MINUTE,
            waited=int(now - job["since"]) / TICKS_PER_MINUTE,
            due=due,
            priority=int(order["priority"]),
        )
