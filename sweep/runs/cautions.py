"""Warnings about a design whose figures may mislead."""

from collections.abc import Mapping

from floorsweep.core.capacity.bounds import capacity
from floorsweep.core.capacity.shortfall import book_shortfall
from floorsweep.core.model.factory import Factory
from floorsweep.sweep.execution.replication_cache import ReplicationCache
from floorsweep.sweep.results import Estimate
from floorsweep.sweep.study.space import Design
from floorsweep.sweep.study.study import Study


def cautions(
    cache: ReplicationCache, design: Design, figures: Mapping[str, Estimate], subject: str = "The plant"
) -> list[str]:
    """Each is a sentence about the `subject`."""
    found = []
    if design in cache.overloaded:
        found.append(
            f"{subject} is overloaded: its backlog grows without bound, so WIP and delivery figures depend on the "
            "run's length. `floorsweep check` shows the loads."
        )
    if design not in cache.failures and (shortfall := _shortfall(cache.context.study, design)):
        found.append(f"{subject} cannot keep up with the order book. {shortfall}")
    if "delivery_time" in figures and figures["delivery_time"].lower_bound:
        found.append(
            f"{subject} left {figures['unfinished'].mean:,.3g} orders per replication unfinished when the drain "
            "ended. They count as late and at their age, so the times are lower bounds."
        )
    return found


def _shortfall(study: Study, design: Design) -> str | None:
    if not isinstance(study.base_model, Factory) or study.base_model.book is None:
        return None
    factory = study.base_model if design == study.base else study.model(study.space.changes(design))
    assert isinstance(factory, Factory)
    shortfall = book_shortfall(factory, capacity(factory))
    return shortfall.sentence(factory.start) if shortfall else None
