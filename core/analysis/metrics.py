"""The columns of a replication's row of metrics, and how many rows are pooled into one estimate."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from floorsweep.core.analysis import measures
from floorsweep.core.analysis.quantiles import pooled_quantiles
from floorsweep.core.arrays import Floats
from floorsweep.core.kernel.tallies import KNOTS

MACHINE_STATES = tuple(measure.name for measure in measures.OF_MACHINE_STATES)
WORKER_STATES = tuple(measure.name for measure in measures.OF_WORKER_STATES)
ORDER_TIMES = tuple(name for name, unit in measures.UNITS.items() if unit == "min")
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
