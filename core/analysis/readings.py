"""From the kernel's rows of results to rows of metrics, as the registry in `measures` defines them."""

from collections.abc import Iterator, Sequence
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from floorsweep.core.analysis import measures
from floorsweep.core.analysis.measures import Knot, Lone, Measure, Term
from floorsweep.core.analysis.metrics import HEADLINE, Metrics, RandomStop
from floorsweep.core.arrays import Floats
from floorsweep.core.engine.layout.gauges import OWNERS, Gauges
from floorsweep.core.kernel.codes import Tally
from floorsweep.core.kernel.results import MAKESPAN_CELL, gauge_cell, tally_cell
from floorsweep.core.model.distributions import Distribution, standard_deviation
from floorsweep.core.model.factory import Factory
from floorsweep.core.model.plant import Plant

_WHOLE = ""  # the plant itself, as the owner of a measure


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
