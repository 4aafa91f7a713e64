"""`check` against arithmetic and against simulation."""

import pytest
from hypothesis import given
from test_properties import seeds, sound

import floorsweep
from floorsweep.core.capacity import capacity


def test_check_gives_loads_and_finds_overload():
    stations = {
        "a": {"time": 2, "failures": {"between": 90, "repair": 10}},
        "b": {"time": 3, "machines": 2, "scrap": 0.2, "crew": "c"},
    }
    study = {"stations": stations, "crews": {"c": {"size": 1}}, "demand": {"interarrival": 4}, "run": {"length": 60}}
    facts = floorsweep.check(study)
    assert [r["load"] for r in facts["resources"]] == pytest.approx([2.5 / 0.9 / 4, 3.75 / 8, 3.75 / 4])
    assert (facts["bottleneck"]["name"], facts["capacity_bound"], facts["overloaded"]) == (
        "c",
        pytest.approx(16),
        False,
    )
    assert floorsweep.check(study, {"demand.interarrival": 3.7})["overloaded"]


@given(seeds)
def test_no_plant_beats_its_capacity_bound(seed):
    def saturated(plant):
        plant["demand"] = {"wip_limit": 30}
        plant["run"] = {"length": "14 d", "warmup": "7 d", "drain": 0}

    found = sound(seed, change=saturated)
    assert found["throughput"] <= 1.1 * capacity(found.study.base_model).bound
