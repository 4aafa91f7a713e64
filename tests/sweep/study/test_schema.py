"""The JSON Schema of study files."""

import json

import jsonschema
import pytest
import yaml
from helpers import ROOT

import floorsweep
from floorsweep.sweep.study.schema import schema
from floorsweep.sweep.study.study import ready_studies


@pytest.mark.parametrize("name", ready_studies())
def test_ready_studies_are_valid_and_fit_the_schema(name):
    assert not floorsweep.check(name)["overloaded"]
    jsonschema.validate(yaml.safe_load(ready_studies()[name].read_text()), schema())


def test_the_published_schema_is_current_and_catches_a_typo():
    published = json.loads((ROOT / "docs" / "study.schema.json").read_text())
    assert published == schema()
    jsonschema.validate(yaml.safe_load("stations: {weld: {time: 2}}"), published)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(yaml.safe_load("stations: {weld: {tim: 2}}"), published)
