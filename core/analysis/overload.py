"""The long run of a plant: watching its backlog, and finding out whether that ever stops growing."""

from typing import Protocol

import numpy as np

from floorsweep.core.capacity.bounds import Capacity
from floorsweep.core.capacity.pace import order_gap
from floorsweep.core.engine.simulation import Simulation
from floorsweep.core.kernel.codes import TICKS_PER_MINUTE, Total
from floorsweep.core.model.distributions import Distribution
from floorsweep.core.model.factory import Factory
from floorsweep.core.times import LONGEST, WEEK, ticks

PILOTS = 1 << 50  # their replication numbers, which no study uses
_PROBE_ORDERS = 1000  # in the first stretch of the run that looks for overload
_PROBE_DOUBLINGS = 7


class Steppable(Protocol):
    simulation: Simulation

    def begin(self, first: int) -> None: ...
    def advance(self, until: int) -> int: ...


class Watched:
    """A replication that stays in its warm-up, read at growing times of up to 100 years."""

    def __init__(self, run: Steppable, replication: int) -> None:
        self.run = run
        self._time = 0.0
        self._area = 0.0
        run.simulation.stay_in_warmup()
        run.begin(replication)

    def open_parts(self, until: float) -> float:
        """The mean number ordered but not finished since the last reading."""
        self.run.advance(ticks(until))
        area = self.run.simulation.area(Total.OPEN) / TICKS_PER_MINUTE
        mean = (area - self._area) / (until - self._time)
        self._time = until
        self._area = area
        return mean


def stop_lengths(factory: Factory) -> list[Distribution]:
    """Of every repair and service."""
    lengths = []
    for station in factory.plant.stations.values():
        lengths += [failure.repair for failure in station.failures]
        lengths += [work.duration for work in station.maintenance]
    return lengths


def time_for(orders: int, cycles: int, factory: Factory, capacity: Capacity) -> float:
    """Long enough for that many orders, and for some cycles of the slowest thing that happens on the floor."""
    through = sum(resource.work for resource in capacity.resources if resource.kind == "station")
    slowest = max(through, *(length.average for length in stop_lengths(factory)), WEEK if factory.plant.shifts else 0)
    return max(orders * order_gap(factory, capacity), cycles * slowest, 1e-3)


def _fed_stations(factory: Factory) -> set[str]:
    """Those to which other stations send jobs. At the start of a route, endless supply only offers them."""
    stations: set[str] = set()
    for name, product in factory.products.items():
        route = factory.route(name)
        for step in route if product.parts else route[1:]:
            stations |= {option.station for option in step}
    return stations


def may_overload(factory: Factory) -> bool:
    demand = factory.plant.demand
    if demand.is_endless:
        has_unlimited_buffer = any(factory.plant.stations[name].places is None for name in _fed_stations(factory))
        return demand.wip_limit is None and has_unlimited_buffer
    return demand.interarrival is not None


def keeps_growing(run: Steppable, factory: Factory, capacity: Capacity) -> bool:
    """Run ever twice as long. A backlog that nearly doubles each time, far past what chance explains, has no bound."""
    time = time_for(_PROBE_ORDERS, 2, factory, capacity)
    if 8 * time > LONGEST:
        return False  # no run is long enough to tell
    watched = Watched(run, PILOTS)
    level = watched.open_parts(time)
    doublings = 0
    for turn in range(1, _PROBE_DOUBLINGS + 1):
        time *= 2
        if time > LONGEST:
            break
        before = level
        level = watched.open_parts(time)
        doublings = doublings + 1 if level > 1.6 * before else 0
        chance = 3 * np.sqrt(_PROBE_ORDERS * 2**turn) * factory.order_size
        if doublings >= 3 and level > chance:
            return True
        if turn >= 3 and level < 1.1 * before:
            return False
    return doublings >= 4
