"""The long run of a plant: whether its backlog ever stops growing, and how long it takes to fill from empty."""

from collections.abc import Callable
from typing import NamedTuple, Protocol

import numpy as np

from floorsweep.core.arrays import Floats
from floorsweep.core.capacity import Capacity
from floorsweep.core.factory import Factory
from floorsweep.core.kernel.codes import HORIZON, MINUTE, Total
from floorsweep.core.simulation import Simulation
from floorsweep.core.times import LONGEST, WEEK, ticks

PILOTS = 1 << 50  # their replication numbers, which no study uses
_POINTS = 64  # on a pilot's curve


class Steppable(Protocol):
    simulation: Simulation

    def begin(self, first: int) -> None: ...
    def advance(self, until: int) -> int: ...


class Watched:
    """A replication with no end, read at growing times."""

    def __init__(self, run: Steppable, replication: int) -> None:
        self.run, self.times, self.areas = run, [0.0], [0.0]
        floor = run.simulation.block.root
        floor["warmup"], floor["length"], floor["by_orders"] = 0, HORIZON, False
        run.begin(replication)

    def open_parts(self, until: float) -> float:
        """The mean number ordered but not finished since the last reading."""
        self.run.advance(ticks(until))
        self.times.append(until)
        self.areas.append(self.run.simulation.area(Total.OPEN) / MINUTE)
        return (self.areas[-1] - self.areas[-2]) / (self.times[-1] - self.times[-2])


def order_gap(factory: Factory, capacity: Capacity) -> float:
    """The mean minutes between orders: as they arrive or, where none do, as the plant takes them."""
    return factory.plant.demand.gap or 60 / capacity.expected


def _time_for(orders: int, factory: Factory, capacity: Capacity, cycles: float) -> float:
    """Long enough for that many orders, and for some cycles of the plant's slowest regular rhythm."""
    gap, stations = order_gap(factory, capacity), factory.plant.stations.values()
    repairs = [failure.repair.average for station in stations for failure in station.failures]
    rhythm = max([WEEK * bool(factory.plant.shifts), *repairs, *(w.every for s in stations for w in s.maintenance)])
    through = sum(resource.work for resource in capacity.resources if resource.kind == "station")
    return max(orders * gap, cycles * max(rhythm, through), 1e-3)


def may_overload(factory: Factory) -> bool:
    demand = factory.plant.demand
    if demand.is_endless:
        visited = {option.station for name in factory.products for step in factory.route(name)[1:] for option in step}
        visited |= {o.station for name, p in factory.products.items() if p.parts for o in factory.route(name)[0]}
        return demand.wip_limit is None and any(factory.plant.stations[name].places is None for name in visited)
    return demand.interarrival is not None


def keeps_growing(run: Steppable, factory: Factory, capacity: Capacity) -> bool:
    """Run ever twice as long. A backlog that nearly doubles each time, far past what chance explains, has no bound."""
    watched, time = Watched(run, PILOTS), _time_for(1000, factory, capacity, 2)
    level, doublings = watched.open_parts(time), 0
    for turn in range(1, 8):
        if 2 * time > LONGEST:
            break
        before, time = level, 2 * time
        level = watched.open_parts(time)
        doublings = doublings + 1 if level > 1.6 * before else 0
        chance = 3 * np.sqrt(1000 * 2**turn) * factory.order_size
        if doublings >= 3 and level > chance:
            return True
        if turn >= 3 and level < 1.1 * before:
            return False
    return doublings >= 4


class Warmup(NamedTuple):
    minutes: float
    settled: bool
    replications: int


def _mser(curve: Floats) -> int:
    """The cut, in the first half, that leaves the smallest standard error (White's MSER)."""
    return int(np.argmin([curve[cut:].var() / len(curve[cut:]) for cut in range(len(curve) // 2)]))


def settling_time(
    make: Callable[[], Steppable], factory: Factory, capacity: Capacity, pilots: int, most: int
) -> Warmup:
    """When the pilots' mean backlog has reached its lasting level. Each pilot runs for at most `most` orders.

    MSER alone can cut nothing from a slow, noisy rise. So the curve must also have reached the mean of its second
    half, within its first quarter, at two lengths in a row.
    """
    step = _time_for(200, factory, capacity, 8) / _POINTS
    if factory.plant.shifts:
        step = WEEK * np.ceil(step / WEEK)  # whole weeks, so that the weekly rhythm is not taken for a trend
    runs = [Watched(make(), PILOTS + 1 + number) for number in range(pilots)]
    curve, cuts = np.zeros(0), list[float]()
    longest = min(max(_time_for(most, factory, capacity, 64), 2 * step * _POINTS), LONGEST / 2)
    while True:
        times = step * np.arange(len(curve) + 1, _POINTS + 1)
        curve = np.append(curve, np.mean([[run.open_parts(time) for time in times] for run in runs], axis=0))
        reached = int(np.argmax(curve >= curve[_POINTS // 2 :].mean() * (1 - 1e-9)))
        cut = max(reached, min(_mser(curve), 2 * reached + 1), 1)
        cuts = [*cuts, cut * step] if cut <= _POINTS // 4 else []
        if len(cuts) == 2:
            return Warmup(2 * max(cuts), True, pilots)
        if step * _POINTS >= longest:
            return Warmup(step * _POINTS / 2, False, pilots)
        curve, step = curve.reshape(-1, 2).mean(axis=1), 2 * step
