"""The names behind the kernel's numbers."""

from typing import NamedTuple

from floorsweep.core.kernel.orders import ADDED
from floorsweep.core.model.factory import Factory


class MachineName(NamedTuple):
    station: str
    number: int  # at its station, from 1


class WorkerName(NamedTuple):
    crew: str
    name: str


class Names:
    """Each list is in the kernel's order, so a number from the kernel is an index into it."""

    def __init__(self, factory: Factory) -> None:
        self.stations = list(factory.plant.stations)
        self.products = factory.parts_first
        self.book = factory.book.names if factory.book else []
        self.machines = [
            MachineName(name, number)
            for name, station in factory.plant.stations.items()
            for number in range(1, station.machines + 1)
        ]
        self.workers = _workers(factory)

    def order(self, number: int) -> str:
        if 0 <= number < len(self.book):
            return self.book[number]
        if number >= ADDED:
            return f"added {number - ADDED}"
        if number < 0:
            return f"opening {-number}"
        return str(number)


def _workers(factory: Factory) -> list[WorkerName]:
    workers = []
    for crew, spec in factory.plant.crews.items():
        for group, member in spec.everyone.items():
            if group and member.size == 1:
                workers.append(WorkerName(crew, group))
            else:
                workers += [WorkerName(crew, f"{group or crew}.{number}") for number in range(1, member.size + 1)]
    return workers
