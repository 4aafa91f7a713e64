"""Where each job stands when a forecast starts.

A log tells which parts are being processed. Whether the others are in a buffer or block their last machine follows from
the room that the buffers have.
"""

from collections import defaultdict
from collections.abc import Sequence
from math import inf
from typing import NamedTuple

from floorsweep.core.engine.opening import OpeningJob
from floorsweep.core.kernel.codes import Stand
from floorsweep.core.model.factory import Factory
from floorsweep.sweep.twin.floor.state import Order, Part


class _Job(NamedTuple):
    order: int  # its place among the open orders
    product: str
    part: Part


def opening_jobs(factory: Factory, orders: Sequence[Order], now: float) -> list[OpeningJob]:
    """The parts of these orders that are on the floor. `factory` may have other machines and buffers than the floor."""
    stations = factory.plant.stations
    jobs = [
        _Job(number, order.product, part)
        for number, order in enumerate(orders)
        for part in order.parts
        if part.has_entered() and part.step < len(factory.route(order.product))
    ]
    batches = defaultdict[tuple[str, int], list[_Job]](list)
    waiting = []
    for job in sorted(jobs, key=lambda job: job.part.since):
        station = stations.get(job.part.station)
        if station and not station.trip and job.part.machine < station.machines:
            batches[job.part.station, job.part.machine].append(job)
        else:
            waiting.append(job)  # a trip starts again, as does a job whose machine this plant lacks

    placement = _Placement(factory, now)
    for (name, machine), batch in batches.items():
        waiting += placement.run(batch, name, machine)
    for job in waiting:
        placement.wait(job)
    return placement.jobs


class _Placement:
    """Gives out machines and buffer places, first come first served."""

    def __init__(self, factory: Factory, now: float) -> None:
        self.factory = factory
        self.stations = factory.plant.stations
        self.now = now
        self.jobs: list[OpeningJob] = []
        self._free_machines = {name: list(range(station.machines)) for name, station in self.stations.items()}
        self._room = {
            name: inf if station.places is None else station.places for name, station in self.stations.items()
        }

    def run(self, batch: list[_Job], station: str, machine: int) -> list[_Job]:
        """Put jobs on a machine. Returns those that are too many for it."""
        self._free_machines[station].remove(machine)
        batching = self.stations[station].batch
        size = batching.size if batching else 1
        for job in batch[1:size]:
            self._add_waiting(job, station, Stand.QUEUED)  # the first job takes these along as it starts
        first = batch[0]
        part = first.part
        since = min(part.since + part.lost - self.now, 0) * part.speed
        self.jobs.append(OpeningJob(first.order, part.step, station, Stand.RUNNING, since, machine))
        return batch[size:]

    def wait(self, job: _Job) -> None:
        """Place a job that is between two operations."""
        alternatives = self._stations_of(job.product, job.part.step)
        has_room = any(self._room[station] > 0 for station in alternatives)
        if has_room and len(alternatives) == 1:
            self._room[alternatives[0]] -= 1
            self._add_waiting(job, alternatives[0], Stand.QUEUED)
        elif not has_room and self._can_block(job):
            self._block(job)
        else:
            self._add_waiting(job, alternatives[0], Stand.READY)

    def _stations_of(self, product: str, step: int) -> list[str]:
        return [option.station for option in self.factory.route(product)[step]]

    def _add_waiting(self, job: _Job, station: str, stand: Stand) -> None:
        self.jobs.append(OpeningJob(job.order, job.part.step, station, stand, job.part.since - self.now))

    def _can_block(self, job: _Job) -> bool:
        """Whether it can be put back on a machine of the station that it has left."""
        part = job.part
        if part.step == 0 or part.last not in self._stations_of(job.product, part.step - 1):
            return False
        station = self.stations[part.last]
        if station.batch or station.trip or station.load:
            return False
        return bool(self._free_machines[part.last])

    def _block(self, job: _Job) -> None:
        part = job.part
        free = self._free_machines[part.last]
        machine = part.machine if part.machine in free else free[0]
        free.remove(machine)
        self.jobs.append(OpeningJob(job.order, part.step - 1, part.last, Stand.BLOCKED, part.since - self.now, machine))
