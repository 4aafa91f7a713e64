"""The spreadsheet view of a plant: the work that demand brings to each station and crew, against the time they have.

It leaves out blocking, starving, walking and waiting for workers, so the plant can do no better than its bound.
"""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any, cast

import numpy as np

from floorsweep.core.factory import Factory, Route
from floorsweep.core.plant import Crew, Option, Station

Key = tuple[str, str]  # a resource's kind and name
Minutes = dict[Key, float]


@dataclass(frozen=True)
class Resource:
    kind: str  # station or crew
    name: str
    units: float  # machines or workers
    work: float  # minutes per good part, repairs on the busy clock included
    setups: float  # likewise, if orders come in random sequence; a policy can avoid them
    available: float  # minutes per minute, over all units

    def load(self, rate: float, setups: bool = True) -> float:
        """At `rate` good parts per hour."""
        work = self.work + setups * self.setups
        return rate / 60 * work / self.available if self.available > 0 else np.inf if work else 0.0


@dataclass(frozen=True)
class Capacity:
    resources: list[Resource]
    demand: float | None  # parts per hour
    operations: float  # per good part

    @property
    def bottleneck(self) -> Resource:
        return max(self.resources, key=lambda resource: resource.load(1))

    @property
    def bound(self) -> float:
        """Parts per hour that no buffer or policy can exceed."""
        heaviest = max(resource.load(1, setups=False) for resource in self.resources)
        return 1 / heaviest if heaviest else np.inf

    @property
    def expected(self) -> float:
        """The same with the setups that come of taking jobs as they come."""
        return 1 / load if (load := self.bottleneck.load(1)) else np.inf


def _passes(factory: Factory, route: Route) -> tuple[list[float], float]:
    """The mean number of visits to each step per good part, and of starts."""
    stations = [factory.plant.stations[step[0].station] for step in route]
    visits, inflow, needed = [0.0] * len(route), defaultdict[int, float](float), 1.0
    for position in range(len(route) - 1, -1, -1):  # what must leave a step good is what the next one takes in afresh
        station = stations[position]
        again = station.rework.share if station.rework else 0.0
        visits[position] = needed / (1 - station.scrap - again)
        if again:
            back = factory.rework_step(route, position, route[position][0].station)
            inflow[position if back is None else back] += again * visits[position]
        needed = visits[position] - inflow[position]
    return visits, needed


def _visits(factory: Factory) -> list[tuple[str, list[Option], float]]:
    """Each step of each product, with its visits per good part of the mix."""
    wanted, found = dict(factory.mix), []
    inspected = any(station.scrap or station.rework for station in factory.plant.stations.values())
    for name in reversed(factory.parts_first):
        if wanted[name] == 0:
            continue
        route = factory.route(name)
        visits, starts = _passes(factory, route) if inspected else ([1.0] * len(route), 1.0)
        for part, count in factory.products[name].parts.items():
            wanted[part] += wanted[name] * starts * count
        for position, step in enumerate(route):
            found.append((name, step, wanted[name] * visits[position]))
            rework = factory.plant.stations[step[0].station].rework
            if rework and factory.rework_step(route, position, step[0].station) is None:
                bench = [Option.model_construct(station=rework.to)]
                found.append((name, bench, wanted[name] * visits[position] * rework.share))
    return found


def _mean_setup(station: Station, jobs: dict[str, float]) -> float:
    total = sum(jobs.values())
    if station.setup is None or total == 0:
        return 0.0
    if station.setup.always:
        return station.setup.always.average * (1 - sum((count / total) ** 2 for count in jobs.values()))
    pairs = station.setup.pairs
    return sum(jobs.get(a, 0) * jobs.get(b, 0) * time.average for a in pairs for b, time in pairs[a].items()) / total**2


def _stops(station: Station, clock: str) -> list[tuple[str | None, float]]:
    """Each cause's crew, and its minutes down per minute on its clock."""
    failures = [(f.crew, f.repair.average / f.between.average) for f in station.failures if f.clock == clock]
    planned = [(work.crew, work.duration.average, work.every) for work in station.maintenance if work.clock == clock]
    return failures + [(crew, time / (every if clock == "busy" else every - time)) for crew, time, every in planned]


def _fastest(crew: Crew | None, station: str) -> float:
    members = crew.everyone.values() if crew else []
    return max((m.speed * (1 if m.skills is None else m.skills.get(station, 0)) for m in members if m.size), default=1)


class _Sheet:
    def __init__(self, factory: Factory) -> None:
        self.factory, self.stations, self.crews = factory, factory.plant.stations, factory.plant.crews
        self.available = {name: self._available(station) for name, station in self.stations.items()}
        self.on_duty = {name: self._on_duty(crew) for name, crew in self.crews.items()}

    def _available(self, station: Station) -> float:
        up = 1 / (1 + sum(ratio for _, ratio in _stops(station, "calendar")))
        week = self.factory.share_of_week(station.shifts) if station.at_shift_end == "pause" else 1.0
        crew = self.crews[station.crew] if station.crew and not station.load else None
        if crew and crew.at_shift_end == "pause":
            rotas = [crew.shifts if m.shifts is None else m.shifts for m in crew.everyone.values() if m.size]
            week = min(week, self.factory.share_of_week([s for rota in rotas for s in rota]) if all(rotas) else 1.0)
        return station.machines * min(up, week)

    def _on_duty(self, crew: Crew) -> float:
        shifts = [(m.size, crew.shifts if m.shifts is None else m.shifts) for m in crew.everyone.values()]
        return sum(size * self.factory.share_of_week(rota) for size, rota in shifts)

    def cost(self, option: Option) -> Minutes:
        """The minutes that one visit takes of each resource."""
        station = self.stations[option.station]
        speed = _fastest(self.crews.get(station.crew or ""), option.station)
        share = 1 / (station.batch.size if station.batch else 1)
        running = self.factory.time(option).average * share / (1 if station.load else speed)
        handling = sum(time.average for time in (station.load, station.unload) if time) * share / speed
        if station.trip:
            import networkx

            running += share * networkx.dijkstra_path_length(
                self.factory.roads, station.trip.start, station.trip.end, "time"
            )
        busy, stops = running + handling, _stops(station, "busy")
        around_the_clock = self.available[option.station] == station.machines  # else repairs may fall in time off
        down = busy * sum(ratio for _, ratio in stops) * around_the_clock
        cost = defaultdict(float, {("station", option.station): busy + down})
        if station.crew:
            cost["crew", station.crew] = self.factory.hands(option) * (handling if station.load else busy)
        for crew, ratio in stops:
            if crew:
                cost["crew", crew] += busy * ratio / _fastest(self.crews[crew], option.station)
        return dict(cost)

    def time_of(self, resource: Key) -> float:
        if resource[0] == "station":
            return self.available[resource[1]]
        return self.on_duty[resource[1]]

    def balanced(self, steps: list[tuple[list[Option], float]], work: Minutes) -> list[list[float]]:
        """Share the visits of steps with alternatives so that the heaviest load is least: a linear programme."""
        from scipy.optimize import linprog
        from scipy.sparse import dok_array

        costs = [self.cost(option) for step, _ in steps for option in step]
        rows = {key: row for row, key in enumerate(dict.fromkeys(key for cost in costs for key in cost))}
        loads, totals = dok_array((len(rows), len(costs) + 1)), dok_array((len(steps), len(costs) + 1))
        owners = [index for index, (step, _) in enumerate(steps) for _ in step]
        for column, cost in enumerate(costs):
            totals[owners[column], column] = 1
            for key, minutes in cost.items():
                loads[rows[key], column] = minutes
        for key, row in rows.items():
            loads[row, len(costs)] = -max(self.time_of(key), 1e-9)
        goal = np.append(np.zeros(len(costs)), 1)
        solved = cast(Any, linprog)(
            goal, loads, [-work[key] for key in rows], totals, [visits for _, visits in steps]
        ).x
        assert solved is not None
        return [part.tolist() for part in np.split(solved[:-1], np.cumsum([len(step) for step, _ in steps])[:-1])]


def _demand(factory: Factory) -> float | None:
    demand, book = factory.plant.demand, factory.book
    if demand.gap:
        return 60 / demand.gap * factory.order_size
    if book and (span := float(np.ptp(book.arrivals))) > 0:
        return 60 * factory.order_size * (len(book.names) - 1) / span
    return None


def capacity(factory: Factory) -> Capacity:
    sheet, steps = _Sheet(factory), _visits(factory)
    work, setups = defaultdict[Key, float](float), defaultdict[Key, float](float)
    jobs: dict[str, dict[str, float]] = {name: defaultdict(float) for name in sheet.stations}
    costs: dict[int, Minutes] = {}

    def charge(product: str, option: Option, visits: float) -> None:
        jobs[option.station][product] += visits
        if id(option) not in costs:
            costs[id(option)] = sheet.cost(option)
        for key, minutes in costs[id(option)].items():
            work[key] += visits * minutes

    for product, step, visits in steps:
        if len(step) == 1:
            charge(product, step[0], visits)
    if choices := [(product, step, visits) for product, step, visits in steps if len(step) > 1]:
        shares = sheet.balanced([(step, visits) for _, step, visits in choices], work)
        for (product, step, _), split in zip(choices, shares, strict=True):
            for option, visits in zip(step, split, strict=True):
                charge(product, option, visits)
    for name, station in sheet.stations.items():
        # An order's parts follow each other, and spread over the machines.
        run = max(station.batch.size if station.batch else 1, factory.order_size / station.machines)
        starts = sum(jobs[name].values()) / run
        setups["station", name] = minutes = starts * _mean_setup(station, jobs[name])
        if station.setters:
            setups["crew", station.setters] += minutes
    units = {("station", name): float(station.machines) for name, station in sheet.stations.items()}
    units |= {("crew", name): crew.headcount for name, crew in sheet.crews.items()}
    resources = [Resource(*key, count, work[key], setups[key], sheet.time_of(key)) for key, count in units.items()]
    return Capacity(resources, _demand(factory), sum(visits for *_, visits in steps))


def exceeds_capacity(factory: Factory, capacity: Capacity) -> bool:
    """Whether arrivals bring more work than there is time for; with any randomness, as much is too much."""
    gap = factory.plant.demand.interarrival
    if gap is None or capacity.demand is None or any(c.at_shift_end == "finish" for c in factory.plant.crews.values()):
        return False
    return capacity.demand > capacity.bound * (1 + 1e-9 if gap.is_fixed else 1 - 1e-9)
