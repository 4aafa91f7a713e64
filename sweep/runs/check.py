"""`check`: what can be said of a study without running it."""

import math
from dataclasses import asdict

from floorsweep.core.capacity.bounds import Capacity, Resource, capacity, exceeds_capacity
from floorsweep.core.capacity.shortfall import book_shortfall
from floorsweep.core.model.factory import Factory
from floorsweep.sweep.results import Check, ResourceLoad, ResourceName, Shortfall
from floorsweep.sweep.study.preflight import check_run
from floorsweep.sweep.study.study import Study

_MOST_DESIGNS = 10**300  # a reader of JSON may take the number for a float


def _finite(value: float) -> float | None:
    return value if math.isfinite(value) else None


def _window(factory: Factory) -> tuple[float, float] | None:
    """The minutes that a run measures, counted as the dates of outages are."""
    run = factory.plant.run
    if run.length is None or run.length.in_orders:
        return None
    start = run.warmup.amount if run.warmup else 0
    return start, start + run.length.amount


def _load(resource: Resource, rate: float) -> ResourceLoad:
    load_per_part = resource.load(1)
    return ResourceLoad(
        kind=resource.kind,
        name=resource.name,
        units=resource.units,
        work=resource.work,
        setups=resource.setups,
        available=resource.available / (resource.units or 1),
        load=_finite(resource.load(rate)),
        capacity=1 / load_per_part if load_per_part else None,
    )


def _shortfall(factory: Factory, view: Capacity) -> Shortfall | None:
    found = book_shortfall(factory, view)
    if found is None:
        return None
    return Shortfall(**asdict(found), text=found.sentence(factory.start))


def _add_capacity(result: Check, factory: Factory) -> None:
    view = capacity(factory, _window(factory))
    result.demand = view.demand
    result.capacity_bound = _finite(view.bound)
    result.expected_capacity = _finite(view.expected)
    result.bottleneck = ResourceName(kind=view.bottleneck.kind, name=view.bottleneck.name)
    result.shortfall = _shortfall(factory, view)
    result.overloaded = exceeds_capacity(factory, view) or result.shortfall is not None
    result.has_order_book = factory.book is not None
    full_output = result.expected_capacity or 0.0
    result.resources = [_load(resource, view.demand or full_output) for resource in view.resources]


def check_study(study: Study) -> Check:
    result = Check(
        name=study.name,
        variables=len(study.space.variables),
        designs=min(study.space.size, _MOST_DESIGNS),
        warnings=list(study.files.notes),
    )
    if isinstance(study.base_model, Factory):
        check_run(study)
        _add_capacity(result, study.base_model)
    return result
