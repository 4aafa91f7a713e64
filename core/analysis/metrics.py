"""Metrics: their names and units, a replication's row of them, and estimates from many rows."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from typing import NamedTuple

import numpy as np

from floorsweep.core.analysis import measures
from floorsweep.core.analysis.measures import Knot, Lone, Measure, Term
from floorsweep.core.analysis.quantiles import pooled_quantiles
from floorsweep.core.arrays import Floats
from floorsweep.core.engine.layout.gauges import OWNERS, Gauges
from floorsweep.core.kernel.codes import Tally
from floorsweep.core.kernel.results import MAKESPAN_CELL, gauge_cell, tally_cell
from floorsweep.core.kernel.tallies import KNOTS
from floorsweep.core.model.distributions import Distribution, standard_deviation
from floorsweep.core.model.factory import Factory
from floorsweep.core.model.plant import Plant

MACHINE_STATES = tuple(measure.name for measure in measures.OF_MACHINE_STATES)
WORKER_STATES = tuple(measure.name for measure in measures.OF_WORKER_STATES)
ORDER_TIMES = tuple(name for name, unit in measures.UNITS.items() if unit == "min")
GROWTH = measures.GROWTH
_WHOLE = ""  # the plant itself, as the owner of a measure
HEADLINE = (
    *("throughput", "wip", "utilization", "worker_utilization", "delivery_time", "delivery_time_p95"),
    *("flow_time", "on_time", "tardiness", "makespan", "unfinished"),
)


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
        first = self.place[prefix + measures.knot_name(0)]
        return rows[..., first : first + len(KNOTS)]

    def unit(self, name: str) -> str:
        return measures.UNITS.get(kind(name), "") if self.helpers else ""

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
                knots = np.nan_to_num(self.knots(rows, name.removesuffix(kind(name))))
                pooled = pooled_quantiles(knots, orders=rows[..., self._weight_of[name]])
                pseudo[..., index] = np.where(np.isnan(mean[..., index]), np.nan, pooled)
        return pseudo


def t_value(count: int, error: float = 0.025) -> float:
    """The quantile of Student's t that leaves `error` above it, for a mean of `count` values."""
    from scipy.special import stdtrit

    return float(stdtrit(count - 1, 1 - error))


def interval(values: Floats, axis: int = 0, error: float = 0.05) -> tuple[Floats, Floats]:
    """The mean and the half-width of Student's interval, which is NaN for a single value. Metrics need `intervals`."""
    count = values.shape[axis]
    mean = values.mean(axis=axis)
    if count == 1:
        return mean, np.full_like(mean, np.nan)
    half_width = t_value(count, error / 2) * values.std(axis=axis, ddof=1) / np.sqrt(count)
    return mean, np.where(half_width < 1e-13 * np.abs(mean), 0.0, half_width)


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


class _Ratio(NamedTuple):
    """Two sums of cells in the kernel's row of results, each as the factor of each cell."""

    top: dict[int, float]
    bottom: dict[int, float]  # empty where nothing is divided


class _Cells:
    """Finds the terms of measures in the kernel's row of results."""

    def __init__(self, factory: Factory) -> None:
        self._gauges = Gauges(factory.plant)
        self._groups = {name: group for group, name in enumerate([_WHOLE, *factory.reported])}

    def _cell(self, source: IntEnum | Knot | Lone, owner: str) -> int:
        if isinstance(source, Lone):
            return MAKESPAN_CELL
        if isinstance(source, Knot):
            return tally_cell(self._gauges.count, self._groups[owner], Tally.KNOTS + source.number)
        if isinstance(source, Tally):
            return tally_cell(self._gauges.count, self._groups[owner], source)
        return gauge_cell(self._gauges.place(source, owner))

    def _sum(self, terms: Sequence[Term], owner: str) -> dict[int, float]:
        owners = [owner]
        for kind in OWNERS:
            if owner == _WHOLE and any(isinstance(term.source, kind) for term in terms):
                owners = self._gauges.owners(kind)
        return {self._cell(term.source, each): term.factor for each in owners for term in terms}

    def ratio(self, measure: Measure, owner: str) -> _Ratio:
        return _Ratio(self._sum(measure.top, owner), self._sum(measure.bottom, owner))


class _Column(NamedTuple):
    measure: Measure
    owner: str
    prefix: str

    @property
    def name(self) -> str:
        return self.prefix + self.measure.name

    @property
    def weight(self) -> str | None:
        weight = self.measure.weight
        if weight is None or weight == measures.WINDOW:
            return weight
        return self.prefix + weight


def _columns(factory: Factory) -> list[_Column]:
    columns = [_Column(measure, _WHOLE, "") for measure in measures.OF_WHOLE]
    for section in measures.SECTIONS:
        for owner in section.names(factory):
            columns += [_Column(measure, owner, f"{section.key}.{owner}.") for measure in section.measures]
    return [column for column in columns if column.measure.applies(factory, column.owner)]


def _headline_first(column: _Column) -> int:
    return HEADLINE.index(column.name) if column.name in HEADLINE else len(HEADLINE)


class Readings:
    """Turns the kernel's rows of results into rows of metrics."""

    def __init__(self, factory: Factory) -> None:
        columns = _columns(factory)
        shown = sorted((column for column in columns if column.measure.unit), key=_headline_first)
        helpers = [column for column in columns if not column.measure.unit]
        self.metrics = Metrics(
            names=tuple(column.name for column in shown),
            helpers=tuple(column.name for column in helpers),
            weights=tuple((column.name, column.weight) for column in columns if column.weight),
            stops=tuple(_random_stops(factory.plant)),
            endless=factory.plant.demand.is_endless,
        )
        cells = _Cells(factory)
        ratios = [cells.ratio(column.measure, column.owner) for column in (*shown, *helpers)]
        nothing = {MAKESPAN_CELL: 0.0}  # NumPy cannot add up an empty run of cells
        sums = [ratio.top for ratio in ratios] + [ratio.bottom or nothing for ratio in ratios]
        self._cells = np.array([cell for terms in sums for cell in terms])
        self._factors = np.array([factor for terms in sums for factor in terms.values()], float)
        self._starts = np.cumsum([0, *map(len, sums[:-1])])
        self._undivided = np.array([not ratio.bottom for ratio in ratios])

    def __call__(self, results: Floats) -> Floats:
        sums = np.add.reduceat(results[:, self._cells] * self._factors, self._starts, axis=1)
        tops, bottoms = np.hsplit(sums, 2)
        with np.errstate(invalid="ignore", divide="ignore"):
            return np.where(self._undivided, tops, np.maximum(tops, 0) / bottoms)
