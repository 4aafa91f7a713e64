"""`check` and `schema`: what can be said of a study without running it."""

from dataclasses import asdict
from typing import Any

import numpy as np

from floorsweep.core.capacity.bounds import Resource, capacity, exceeds_capacity
from floorsweep.core.capacity.shortfall import book_shortfall
from floorsweep.core.model.factory import Factory
from floorsweep.core.model.plant import Plant
from floorsweep.sweep.study.preflight import check_run
from floorsweep.sweep.study.study import ModelSpec, Study, StudyPlan


def _finite(value: float | None) -> float | None:
    return value if value is not None and np.isfinite(value) else None


def _window(factory: Factory) -> tuple[float, float] | None:
    """The minutes that a run measures, counted as the dates of outages are."""
    run = factory.plant.run
    if run.length is None or run.length.in_orders:
        return None
    start = run.warmup.amount if run.warmup else 0
    return start, start + run.length.amount


def _row(resource: Resource, rate: float) -> dict[str, Any]:
    load_per_part = resource.load(1)
    return {
        "kind": resource.kind,
        "name": resource.name,
        "units": resource.units,
        "work": resource.work,
        "setups": resource.setups,
        "available": resource.available / (resource.units or 1),
        "load": _finite(resource.load(rate)),
        "capacity": 1 / load_per_part if load_per_part else None,
    }


def check(study: Study) -> dict[str, Any]:
    facts = {
        "name": study.name,
        "variables": len(study.space.variables),
        "designs": min(study.space.size, 10**300),
        "warnings": list(study.files.notes),
    }
    factory = study.base_model
    if not isinstance(factory, Factory):
        return facts
    check_run(study)
    view = capacity(factory, _window(factory))
    rate = view.demand or _finite(view.expected) or 0.0
    shortfall = book_shortfall(factory, view)
    return facts | {
        "demand": view.demand,
        "capacity_bound": _finite(view.bound),
        "expected_capacity": _finite(view.expected),
        "bottleneck": {"kind": view.bottleneck.kind, "name": view.bottleneck.name},
        "overloaded": exceeds_capacity(factory, view) or shortfall is not None,
        "shortfall": {**asdict(shortfall), "text": shortfall.sentence(factory.start)} if shortfall else None,
        "has_order_book": factory.book is not None,
        "resources": [_row(resource, rate) for resource in view.resources],
    }


def schema() -> dict[str, Any]:
    from pydantic import create_model

    whole = create_model("floorsweep study", __base__=(StudyPlan, Plant), model=(ModelSpec | None, None))
    found: dict[str, Any] = whole.model_json_schema()
    del found["required"]
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        **found,
        "description": "A floorsweep study file.",
        "oneOf": [{"required": ["stations"]}, {"required": ["model"]}],
    }
