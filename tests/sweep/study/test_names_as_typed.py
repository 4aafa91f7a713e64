"""Names stay as typed, also those that look like numbers."""

import pytest
from helpers import LOCAL, write

import floorsweep
from floorsweep.sweep.cli.common import settings_from
from floorsweep.sweep.study.study import Study

NAMES = ["1.10", "010", "1e3", "1_000", "0x1F", "yes", "no", "1:30", "+5", ".50", "7."]


NAMED = """
name: NAME
stations:
  1.1: {time: 5}
  NAME: {time: 1.10, crew: NAME, shifts: NAME, buffer: 1e1, failures: {name: NAME, between: 1e3, repair: 0.50}}
  last: {time: 1, rework: {share: 0.10, to: NAME}}
shifts: {NAME: {from: 00:00, to: 24:00}}
crews: {NAME: {members: {NAME: {skills: [NAME]}}}}
pallets: {p: {count: 010, from: NAME, to: NAME}}
products: {NAME: {route: [NAME, [1.1, {station: last, time: 2.50}], last]}}
demand: {interarrival: 20, opening_wip: [{product: NAME, station: NAME}]}
run: {length: 100, warmup: 0, replications: 2}
vary:
  stations.last.rework.to: [1.1, NAME]
  stations.NAME.time: [0.50, 1.10]
  products.NAME.route.1: [[1.1], [NAME]]
goal: {minimize: {stations.last.rework.to: {1.1: 1.50}, stations.NAME.time: 1}}
"""


def assert_named(study, name):
    plant = study.base_model.plant
    station = plant.stations[name]
    assert [plant.name, station.crew, *station.shifts, station.failures[0].name, plant.pallets["p"].start] == [name] * 5
    assert list(plant.crews[name].members[name].skills) == [name]
    assert plant.products[name].route[0][0].station == plant.stations["last"].rework.to == name
    assert (station.buffer, station.failures[0].between.average, plant.pallets["p"].count) == (10, 1000, 10)


@pytest.mark.parametrize("name", NAMES)
def test_a_name_that_looks_like_a_number_stays_as_typed(name):
    study = Study(write("s.yaml", NAMED.replace("NAME", name)))
    assert_named(study, name)
    assert [list(variable.values) for variable in study.space.variables[:2]] == [["1.1", name], [0.5, 1.1]]
    assert study.base_values[:2] == [name, 1.1]
    assert study.model(study.space.changes((0, 0, 1))).route(name)[1][0].station == name


@pytest.mark.parametrize("name", ["1.10", "1e3", "010", "no", "1:30"])
def test_names_survive_the_result_folder(name):
    result = floorsweep.sweep(write("s.yaml", NAMED.replace("NAME", name)), **LOCAL)
    assert result.best["stations.last.rework.to"] == name
    assert name in set(result.designs["stations.last.rework.to"])
    for file in ("study.yaml", "best.yaml"):
        assert_named(Study(result.folder / "study" / file), name)


def test_set_reaches_and_gives_such_names():
    text = "stations: {1: {time: 1, crew: c}, 1.1: {time: 2}, 1.10: {time: 3}}\ncrews: {c: {members: {ann: {}}}}"
    pairs = ["stations.1.10.time=1.10", "stations.1.time=4", "products.p.route=[1.10, 1.1, 1]"]
    pairs += ["crews.c.members.ann.skills.1=1", "crews.c.members.ann.skills.1.10=2"]
    study = Study(write("s.yaml", text), settings_from(pairs))
    plant = study.base_model
    assert [plant.time(step[0]).average for step in plant.route("p")] == [1.1, 2, 4]
    assert plant.plant.crews["c"].members["ann"].skills == {"1": 1, "1.10": 2}
    assert study.settings["products.p.route"][0] == "1.10"
    other = Study("s.yaml", settings_from([pair.replace("[1.10", "[1.1") for pair in pairs]))
    assert other.fingerprint("simulate") != study.fingerprint("simulate")
