"""The JSON Schema of study files, for editors."""

from typing import Any

from pydantic import create_model

from floorsweep.core.model.plant import Plant
from floorsweep.sweep.study.study import ModelSpec, StudyPlan


def schema() -> dict[str, Any]:
    whole = create_model("floorsweep study", __base__=(StudyPlan, Plant), model=(ModelSpec | None, None))
    found: dict[str, Any] = whole.model_json_schema()
    del found["required"]
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        **found,
        "description": "A floorsweep study file.",
        "oneOf": [{"required": ["stations"]}, {"required": ["model"]}],
    }
