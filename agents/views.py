"""The floor as agents see it: read-only, in minutes, and worked out only when asked for."""

from collections.abc import Iterator, Mapping
from math import inf
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np

from floorsweep.core.analysis.metrics import MACHINE_STATES
from floorsweep.core.engine.names import Names
from floorsweep.core.engine.simulation import Simulation
from floorsweep.core.errors import unknown
from floorsweep.core.kernel.codes import NEVER, NONE, OUTSIDE, TICKS_PER_MINUTE, Phase, Total

V = TypeVar("V")
PHASES = {NONE: "job", **{phase.value: phase.name.lower() for phase in Phase}}


class JobView(NamedTuple):
    order: int
    product: str
    station: str
    time: float  # as policies see it
    waited: float
    due: float
    priority: int


class MachineView(NamedTuple):
    station: str
    number: int  # from 1
    state: str
    phase: str | None
    job: JobView | None
    stopped: bool
    row: int


class Named(Mapping[str, V], Generic[V]):
    def __init__(self, kind: str, items: dict[str, V]) -> None:
        self._kind, self._items = kind, items

    def __getitem__(self, name: str) -> V:
        if name not in self._items:
            raise KeyError(unknown(self._kind, name, self._items))
        return self._items[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._items)

    def __len__(self) -> int:
        return len(self._items)


class StationView:
    __slots__ = ("_name", "_row", "_state")

    def __init__(self, state: "State", name: str, row: int) -> None:
        self._state, self._name, self._row = state, name, row

    def _field(self, name: str) -> int:
        return int(self._state.table("stations")[name][self._row])

    @property
    def name(self) -> str:
        return self._name

    @property
    def queue(self) -> int:
        """Jobs ready to start."""
        return self._field("waiting")

    @property
    def work(self) -> float:
        """Their time."""
        return self._field("work") / TICKS_PER_MINUTE

    @property
    def free_machines(self) -> int:
        return int(self._state.table("stations")["idle"]["size"][self._row])

    @property
    def machines(self) -> list[MachineView]:
        first = self._field("first_machine")
        return [self._state.machine(row) for row in range(first, first + self._field("machines"))]

    @property
    def jobs(self) -> list[JobView]:
        """Those in its buffer, by order number."""
        jobs = self._state.live_jobs()
        rows = self._state.table("jobs")[jobs]
        here = jobs[(rows["station"] == self._row) & (rows["holder"] == NONE) & (rows["missing"] == 0)]
        return sorted(map(self._state.job, here))


class State:
    def __init__(self, simulation: Simulation, names: Names) -> None:
        self._simulation, self.names = simulation, names
        self.stations = Named(
            "station", {name: StationView(self, name, row) for row, name in enumerate(names.stations)}
        )

    def table(self, name: str) -> Any:
        """One of the kernel's tables, read-only."""
        view = self._simulation.block[name].view()
        view.flags.writeable = False
        return view

    @property
    def ticks(self) -> int:
        return self._simulation.now

    @property
    def now(self) -> float:
        return self._simulation.now / TICKS_PER_MINUTE

    @property
    def wip(self) -> int:
        return int(self.table("gauges")["level"][Total.WIP])

    @property
    def open_parts(self) -> int:
        """Ordered and not finished, in the backlog too."""
        return int(self.table("gauges")["level"][Total.OPEN])

    @property
    def part_minutes(self) -> float:
        """The time that all parts so far have been open. Its rise is what a decision adds to delivery times."""
        return self._simulation.area(Total.OPEN) / TICKS_PER_MINUTE

    @property
    def backlog(self) -> list[JobView]:
        """The next job of each order that waits to enter."""
        jobs = self.live_jobs()
        return sorted(map(self.job, jobs[self.table("jobs")["holder"][jobs] == OUTSIDE]))

    def live_jobs(self) -> Any:
        return np.flatnonzero(self.table("jobs")["order"][: self._simulation.block.root["used_jobs"]] != NONE)

    def job(self, row: int) -> JobView:
        job = self.table("jobs")[row]
        order = self.table("orders")[job["order"]]
        due = (
            inf
            if order["allowance"] == NEVER
            else int(min(order["arrival"], self.ticks) + order["allowance"]) / TICKS_PER_MINUTE
        )
        product, station = self.names.products[job["product"]], self.names.stations[job["station"]]
        time, waited = int(job["time"]) / TICKS_PER_MINUTE, int(self.ticks - job["since"]) / TICKS_PER_MINUTE
        return JobView(int(job["number"]), product, station, time, waited, due, int(order["priority"]))

    def machine(self, row: int) -> MachineView:
        machine, phase = self.table("machines")[row], int(self.table("activities")["phase"][row])
        job = self.job(machine["job"]) if phase != Phase.NONE else None
        state, stopped = MACHINE_STATES[machine["state"]], bool(machine["stopped"])
        return MachineView(*self.names.machines[row], state, PHASES[phase] if job else None, job, stopped, row)
