"""The design whose bottleneck is sought, and the metric by which that is judged."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from floorsweep.core.analysis.metrics import Metrics, kind
from floorsweep.core.arrays import Floats
from floorsweep.core.capacity.bounds import Capacity, capacity
from floorsweep.core.model.factory import Factory
from floorsweep.sweep.results import DesignResult
from floorsweep.sweep.study.document import Changes
from floorsweep.sweep.study.objectives import Goal
from floorsweep.sweep.study.space import Design

_DELIVERY = ("delivery_time", "delivery_time_p95", "on_time", "tardiness", "makespan")
_KEEPS_UP = 0.95  # of demand: a plant that makes this much has too little throughput to gain for a ranking


@dataclass(frozen=True)
class Subject:
    """The design that a result is about."""

    design: Design
    changes: Changes  # which make it of the study as written
    factory: Factory
    result: DesignResult
    metrics: Metrics
    rows: Floats  # the replications behind `result`

    @cached_property
    def capacity(self) -> Capacity:
        return capacity(self.factory)

    @cached_property
    def means(self) -> dict[str, float]:
        return {name: estimate.mean or 0.0 for name, estimate in self.result.metrics.items()}

    def column(self, name: str) -> Floats:
        return self.rows[:, self.metrics.place[name]]


def judged_metric(subject: Subject, goals: Sequence[Goal]) -> str:
    """Throughput where the plant sets it. Where demand does, the delivery figure that the study cares about."""
    factory = subject.factory
    if factory.plant.demand.is_endless:
        return "throughput"
    is_overloaded = subject.result.status == "overloaded" and not factory.book
    if is_overloaded and subject.means["throughput"] < _KEEPS_UP * (subject.capacity.demand or 0):
        return "throughput"
    aimed = [name for goal in goals for name in goal.metrics]
    aimed += [limit.metric for limit in subject.result.constraints if limit.verdict == "misses"]
    for name in aimed:
        if name in subject.metrics.names and kind(name) in _DELIVERY and _leaves_room(subject, name):
            return name
    if factory.book and np.ptp(factory.book.arrivals) == 0:
        return "makespan"
    return "delivery_time"


def _leaves_room(subject: Subject, metric: str) -> bool:
    """Whether most replications could improve on it. Lateness that is rare, or certain, tells no reliefs apart."""
    values = subject.column(metric)
    has_room = values > 0
    if kind(metric) == "on_time":
        has_room &= values < 1
    return bool(has_room.mean() > 0.5)
