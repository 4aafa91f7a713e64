"""Metrics: their names and units, a replication's row of them, and estimates from many rows."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from floorsweep.core.analysis.quantiles import LEVEL, pool_quantiles
from floorsweep.core.arrays import Floats
from floorsweep.core.kernel.codes import TICKS_PER_HOUR, TICKS_PER_MINUTE, Duty, Share, Total
from floorsweep.core.kernel.tallies import GROUP_CELLS, GROUP_SUMS, KNOTS
from floorsweep.core.model.distributions import Distribution, standard_deviation
from floorsweep.core.model.factory import Factory
from floorsweep.core.model.plant import Plant

Sum = dict[int, float]  # of cells in the kernel's row of results

MACHINE_STATES = ("busy", "setup", "down", "blocked", "starved", "waiting", "off")
WORKER_STATES = ("working", "walking", "idle")
ORDER_TIMES = ("delivery_time", "delivery_time_p95", "flow_time", "tardiness", "makespan")
HEADLINE = (
    *("throughput", "wip", "utilization", "worker_utilization", "delivery_time", "delivery_time_p95"),
    *("flow_time", "on_time", "tardiness", "makespan", "unfinished"),
)
UNITS = {
    **dict.fromkeys(ORDER_TIMES, "min"),
    **dict.fromkeys([*MACHINE_STATES, *WORKER_STATES, "overtime", "on_time"], "share"),
    **dict.fromkeys(["utilization", "worker_utilization"], "share"),
    **dict.fromkeys(["throughput", "scrapped", "reworked"], "per h"),
    **dict.fromkeys(["wip", "queue"], "jobs"),
    "unfinished": "orders",
    "on_duty": "workers",
    "taken": "pallets",
}
GROWTH = "growth"  # the change in parts ordered but not finished, over the window


def kind(metric: str) -> str:
    """What a metric measures, whatever the station, crew or product."""
    return metric.rpartition(".")[2]


class RandomStop(NamedTuple):
    """A failure or a service that some replications meet and others do not. Times are mean minutes."""

    station: str
    machines: int
    on_busy_clock: bool
    between: float
    length: float
    met_length: float  # of the one that an order meets, which is more often a long one


@dataclass(frozen=True)
class Metrics:
    """The columns of a replication's row: the metrics, then what is needed to pool them.

    A metric's estimate is its mean over replications, weighted by the column that `weights` names for it.
    """

    names: tuple[str, ...]
    helpers: tuple[str, ...] = ()
    weights: tuple[tuple[str, str], ...] = ()
    stops: tuple[RandomStop, ...] = ()
    endless: bool = False  # the plant's supply
    reported: tuple[str, ...] = ()  # the names that come from the user's code

    @cached_property
    def columns(self) -> list[str]:
        return [*self.names, *self.helpers]

    @cached_property
    def place(self) -> dict[str, int]:
        return {name: index for index, name in enumerate(self.columns)}

    @cached_property
    def _weight_of(self) -> dict[str, int]:
        return {name: self.place[weight] for name, weight in self.weights}

    @cached_property
    def product_prefixes(self) -> list[str]:
        return [name.removesuffix("orders") for name in self.helpers if name.endswith(".orders")]

    @cached_property
    def busy_places(self) -> list[int]:
        """Of each station's and each crew's share of time at work."""
        return [self.place[name] for name in self.names if self.is_built_in(name) and kind(name) in {"busy", "working"}]

    def is_built_in(self, name: str) -> bool:
        return bool(self.helpers) and name not in self.reported

    def knots(self, rows: Floats, prefix: str) -> Floats:
        """The order statistics of the plant's delivery times, or of one product's."""
        first = self.place[_knot(prefix + "delivery_time_p95", 0)]
        return rows[..., first : first + len(KNOTS)]

    def unit(self, name: str) -> str:
        return UNITS.get(kind(name), "") if self.helpers else ""

    def pseudo_values(self, rows: Floats, names: Sequence[str]) -> Floats:
        """From rows by design and replication, values whose mean is the pooled estimate and whose spread gives its
        error. They can be added, subtracted and paired like independent observations."""
        values: Floats = rows[..., [self.place[name] for name in names]]
        places = np.array([self._weight_of.get(name, -1) for name in names], int)
        weights = np.where(places >= 0, rows[..., places], 1.0)
        values = np.where(weights > 0, values, 0.0)
        with np.errstate(invalid="ignore", divide="ignore"):
            weights = weights / weights.mean(axis=1, keepdims=True)
        mean = (weights * values).mean(axis=1, keepdims=True)
        pseudo: Floats = mean + weights * (values - mean)
        for index, name in enumerate(names):
            if kind(name) == "delivery_time_p95" and name in self._weight_of and rows.shape[1] > 1:
                orders = self._weight_of[name]
                pooled = np.empty(rows.shape[:2])
                knots = np.nan_to_num(self.knots(rows, name.removesuffix(kind(name))))
                pool_quantiles(np.ascontiguousarray(knots), rows[..., orders].copy(), pooled)
                pseudo[..., index] = np.where(np.isnan(mean[..., index]), np.nan, pooled)
        return pseudo


def t_value(count: int, error: float = 0.025) -> float:
    """The quantile of Student's t that leaves `error` above it, for a mean of `count` values."""
    from scipy.special import stdtrit

    return float(stdtrit(count - 1, 1 - error))


def interval(values: Floats, axis: int = 0, error: float = 0.05) -> tuple[Floats, Floats]:
    """The mean and the half-width of Student's interval, which is NaN for a single value. Metrics need `intervals`."""
    count, mean = values.shape[axis], values.mean(axis=axis)
    if count == 1:
        return mean, np.full_like(mean, np.nan)
    half_width = t_value(count, error / 2) * values.std(axis=axis, ddof=1) / np.sqrt(count)
    return mean, np.where(half_width < 1e-13 * np.abs(mean), 0.0, half_width)


def _knot(metric: str, index: int) -> str:
    return f"{metric.removesuffix('p95')}q{KNOTS[index]:g}"


def _random_stops(plant: Plant) -> Iterator[RandomStop]:
    for name, station in plant.stations.items():
        stops: list[tuple[str, float, Distribution]] = []
        for failure in station.failures:
            if not failure.between.is_fixed or (plant.finds_warmup and failure.age is None):
                stops.append((failure.clock, failure.between.average, failure.repair))
        for work in station.maintenance:
            if plant.finds_warmup and work.first is None:
                stops.append((work.clock, work.every, work.duration))
        for clock, between, length in stops:
            if length.average > 0:
                met = length.average + standard_deviation(length) ** 2 / length.average
                yield RandomStop(name, station.machines, clock == "busy", between, length.average, met)


class Readings:
    """Turns the kernel's rows of results into rows of metrics. Each column is one sum of cells over another."""

    def __init__(self, factory: Factory) -> None:
        self._metrics: dict[str, tuple[Sum, Sum]] = {}
        self._helpers: dict[str, tuple[Sum, Sum]] = {}
        self._weights: dict[str, str] = {}
        plant, self._time = factory.plant, {1 + Total.TIME: 1.0}
        stations = {name: 1 + len(Total) + len(Share) * index for index, name in enumerate(plant.stations)}
        first = 1 + len(Total) + len(Share) * len(stations)
        crews = {name: first + len(Duty) * index for index, name in enumerate(plant.crews)}
        first += len(Duty) * len(crews)
        groups = first + len(plant.pallets)

        self._helpers["window"] = {1 + Total.TIME: 1 / TICKS_PER_MINUTE}, {}
        self._helpers[GROWTH] = {1 + Total.GROWTH: 1}, {}
        self._add_group("", groups, factory.has_due_dates)
        self._add("wip", {1 + Total.WIP: 1}, self._time)
        self._add("utilization", _cells(stations.values(), [Share.BUSY]), _cells(stations.values(), range(7)))
        if crews:
            self._helpers["worker_time"] = _cells(crews.values(), range(3), 1 / TICKS_PER_MINUTE), {}
            working = _cells(crews.values(), [Duty.WORKING])
            self._add("worker_utilization", working, _cells(crews.values(), range(3)), "worker_time")
        if factory.book:
            self._metrics["makespan"] = {0: 1 / TICKS_PER_MINUTE}, {}
        for name, cell in stations.items():
            station = plant.stations[name]
            quality = bool(station.scrap or station.rework or any(mode.job == "scrap" for mode in station.failures))
            self._add_station(f"stations.{name}.", cell, quality)
        for name, cell in crews.items():
            self._add_crew(f"crews.{name}.", cell)
        for index, name in enumerate(plant.pallets):
            self._add(f"pallets.{name}.taken", {first + index: 1}, self._time)
        for index, name in enumerate(factory.reported, 1):
            self._add_group(f"products.{name}.", groups + index * GROUP_CELLS, factory.has_due_dates)

        names = [
            *(name for name in HEADLINE if name in self._metrics),
            *(n for n in self._metrics if n not in HEADLINE),
        ]
        stops = tuple(_random_stops(plant))
        self.metrics = Metrics(
            tuple(names), tuple(self._helpers), tuple(self._weights.items()), stops, plant.demand.is_endless
        )
        ratios = [self._metrics.get(name) or self._helpers[name] for name in self.metrics.columns]
        sums = [ratio[0] for ratio in ratios] + [ratio[1] or {0: 0.0} for ratio in ratios]
        self._cells = np.array([cell for terms in sums for cell in terms])
        self._factors = np.array([factor for terms in sums for factor in terms.values()], float)
        self._starts = np.cumsum([0, *map(len, sums[:-1])])
        self._undivided = np.array([not ratio[1] for ratio in ratios])

    def _add(self, name: str, top: Sum, bottom: Sum, weight: str = "window") -> None:
        self._metrics[name], self._weights[name] = (top, bottom), weight

    def _add_station(self, prefix: str, cell: int, quality: bool) -> None:
        tops: dict[str, Sum] = {state: {cell + index: 1} for index, state in enumerate(MACHINE_STATES)}
        tops["starved"][cell + Share.UNATTENDED] = -1
        tops["waiting"][cell + Share.UNATTENDED] = 1
        for state, top in tops.items():
            self._add(prefix + state, top, _cells([cell], range(7)))
        self._add(prefix + "queue", {cell + Share.QUEUE: 1}, self._time)
        if quality:
            self._add(prefix + "scrapped", {cell + Share.SCRAPPED: TICKS_PER_HOUR}, self._time)
            self._add(prefix + "reworked", {cell + Share.REWORKED: TICKS_PER_HOUR}, self._time)

    def _add_crew(self, prefix: str, cell: int) -> None:
        on_duty = _cells([cell], range(3))
        self._helpers[prefix + "time"] = _cells([cell], range(3), 1 / TICKS_PER_MINUTE), {}
        for state in (*WORKER_STATES, "overtime"):
            self._add(prefix + state, {cell + Duty[state.upper()]: 1}, on_duty, prefix + "time")
        self._add(prefix + "on_duty", on_duty, self._time)

    def _add_group(self, prefix: str, first: int, due_dates: bool) -> None:
        cell = {name: first + index for index, name in enumerate(GROUP_SUMS)}
        orders, weight, knots = {cell["orders"]: 1.0}, prefix + "orders", first + len(GROUP_SUMS)
        self._helpers[weight] = orders, {}
        self._add(prefix + "throughput", {cell["parts"]: TICKS_PER_HOUR}, self._time)
        self._add(prefix + "delivery_time", {cell["delivery"]: 1 / TICKS_PER_MINUTE}, orders, weight)
        self._add(prefix + "delivery_time_p95", {knots + KNOTS.tolist().index(LEVEL): 1 / TICKS_PER_MINUTE}, {}, weight)
        self._add(prefix + "flow_time", {cell["flow"]: 1 / TICKS_PER_MINUTE}, orders, weight)
        if due_dates:
            self._add(prefix + "on_time", {cell["on_time"]: 1}, orders, weight)
            self._add(prefix + "tardiness", {cell["tardiness"]: 1 / TICKS_PER_MINUTE}, orders, weight)
            self._helpers[prefix + "least_slack"] = {cell["least_slack"]: 1 / TICKS_PER_MINUTE}, {}
        self._metrics[prefix + "unfinished"] = {cell["unfinished"]: 1}, {}
        for index in range(len(KNOTS)):
            self._helpers[_knot(prefix + "delivery_time_p95", index)] = {knots + index: 1 / TICKS_PER_MINUTE}, {}

    def __call__(self, results: Floats) -> Floats:
        sums = np.add.reduceat(results[:, self._cells] * self._factors, self._starts, axis=1)
        tops, bottoms = np.hsplit(sums, 2)
        with np.errstate(invalid="ignore", divide="ignore"):
            return np.where(self._undivided, tops, np.maximum(tops, 0) / bottoms)


def _cells(firsts: Iterable[int], offsets: Sequence[int], factor: float = 1.0) -> Sum:
    return {first + offset: factor for first in firsts for offset in offsets}
