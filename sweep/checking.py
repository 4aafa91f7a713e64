"""`check` and `schema`: what can be said of a study without running it."""

from typing import Any

import numpy as np

from floorsweep.core.capacity import capacity, exceeds_capacity
from floorsweep.core.factory import Factory
from floorsweep.core.plant import Plant
from floorsweep.sweep.campaign import check_run
from floorsweep.sweep.study import ModelSpec, Plan, Study


def _finite(value: float | None) -> float | None:
    return value if value is not None and np.isfinite(value) else None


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
    view = capacity(factory)
    rate = view.demand or _finite(view.expected) or 0.0
    resources = [
        {
            "kind": r.kind,
            "name": r.name,
            "units": r.units,
            "work": r.work,
            "setups": r.setups,
            "available": r.available / (r.units or 1),
            "load": _finite(r.load(rate)),
            "capacity": _finite(1 / r.load(1)) if r.load(1) else None,
        }
        for r in view.resources
    ]
    over = view.demand is not None and (exceeds_capacity(factory, view) or view.demand > view.bound * (1 + 1e-9))
    return facts | {
        "demand": view.demand,
        "capacity_bound": _finite(view.bound),
        "expected_capacity": _finite(view.expected),
        "bottleneck": {"kind": view.bottleneck.kind, "name": view.bottleneck.name},
        "overloaded": over,
        "resources": resources,
    }


def schema() -> dict[str, Any]:
    from pydantic import create_model

    whole = create_model("floorsweep study", __base__=(Plan, Plant), model=(ModelSpec | None, None))
    found: dict[str, Any] = whole.model_json_schema()
    del found["required"]
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        **found,
        "description": "A floorsweep study file.",
        "oneOf": [{"required": ["stations"]}, {"required": ["model"]}],
    }
