"""The floor as agents see it: read-only, in minutes, and worked out only when asked for."""

from collections.abc import Iterator, Mapping

from floorsweep.core.engine.floor_reader import FloorReader, JobView, MachineView
from floorsweep.core.engine.simulation import Simulation
from floorsweep.core.errors import unknown


class StationView:
    """A station. What is read from it is always up to date."""

    __slots__ = ("_floor", "_index", "_name")

    def __init__(self, floor: FloorReader, name: str, index: int) -> None:
        self._floor = floor
        self._name = name
        self._index = index

    def __deepcopy__(self, memo: object) -> "StationView":
        return self  # it holds no state of its own, so a snapshot need not copy it

    @property
    def name(self) -> str:
        return self._name

    @property
    def queue(self) -> int:
        """The number of jobs that are ready to start."""
        return self._floor.queue(self._index)

    @property
    def work(self) -> float:
        """The time of the jobs that are ready to start."""
        return self._floor.queued_work(self._index)

    @property
    def free_machines(self) -> int:
        return self._floor.free_machines(self._index)

    @property
    def machines(self) -> list[MachineView]:
        return self._floor.machines_at(self._index)

    @property
    def jobs(self) -> list[JobView]:
        """Those in its buffer, by order number."""
        return self._floor.jobs_at(self._index)


class Stations(Mapping[str, StationView]):
    """The stations by name. A wrong name gets a hint at the right one."""

    def __init__(self, views: dict[str, StationView]) -> None:
        self._views = views

    def __getitem__(self, name: str) -> StationView:
        if name not in self._views:
            raise KeyError(unknown("station", name, self._views))
        return self._views[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._views)

    def __len__(self) -> int:
        return len(self._views)


class State:
    """The whole plant. What is read from it is always up to date."""

    def __init__(self, simulation: Simulation) -> None:
        self.floor = FloorReader(simulation)
        self.names = simulation.names
        views = {name: StationView(self.floor, name, index) for index, name in enumerate(self.names.stations)}
        self.stations = Stations(views)

    @property
    def now(self) -> float:
        return self.floor.now()

    @property
    def wip(self) -> int:
        return self.floor.wip()

    @property
    def open_parts(self) -> int:
        """Ordered and not finished, in the backlog too."""
        return self.floor.open_parts()

    @property
    def part_minutes(self) -> float:
        """The time that all parts so far have been open. Its rise is what a decision adds to delivery times."""
        return self.floor.part_minutes()

    @property
    def backlog(self) -> list[JobView]:
        """The next job of each order that waits to enter."""
        return self.floor.backlog()
