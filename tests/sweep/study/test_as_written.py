"""A study means what is written: names stay as typed, and `vary` leaves the base design alone."""

import pytest
import yaml
from helpers import LOCAL, Figures, write

import floorsweep
from floorsweep import InputError
from floorsweep.core.model.factory import Factory
from floorsweep.sweep.cli.common import settings_from
from floorsweep.sweep.study.study import BASE, Study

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


PLANT = yaml.safe_load("""
dispatch: {weights: {time: 1, waited: -0.2}}
shifts: {day: {from: "00:00", to: "20:00"}, late: {from: "02:00", to: "23:00"}}
stations:
  cut: {time: 90 s, scrap: 2%, failures: {between: {dist: exponential, mean: 60}, repair: 3}}
  weld: {time: {dist: exponential, rate: 30}, crew: team, workers: 2, setup: 1}
  oven: {time: 6, batch: {size: 3, wait: 9}, dispatch: SPT}
  test: {time: 2, crew: team, rework: {share: 0.1}, setup: {a: {b: 1}}}
  pack: {time: 3, dispatch: {network: {features: [time, waited], hidden: 1}}}
crews:
  team: {shifts: day, members: {ann: {size: 2}, bob: {skills: {weld: 2, test: 1}}}}
products:
  a: {route: [cut, {station: weld}, oven, test, pack]}
  b: {route: [{station: cut, time: 3}, {station: [weld, test]}, {station: pack, time: 1}]}
demand: {interarrival: {dist: exponential, mean: 3.5}}
run: {length: 400, warmup: 0}
""")
UNKNOWN = None


@pytest.mark.parametrize(
    ("path", "values", "written"),
    [
        ("stations.cut.dispatch", ["fifo", "spt"], UNKNOWN),
        (
            "stations.cut.dispatch",
            ["fifo", {"weights": {"waited": -0.2, "time": 1}}],
            PLANT["dispatch"],
        ),
        ("stations.cut.dispatch.weights.time", [0, 1], UNKNOWN),
        ("stations.cut.dispatch.network.weights.0", [0, 1], UNKNOWN),
        ("stations.oven.dispatch", ["fifo", "spt"], "spt"),
        ("dispatch.weights.slack", [0, 1], 0),
        ("dispatch.k", [1, 2], 2),
        ("crews.team.policy", ["spt", "fifo"], "fifo"),
        ("crews.team.policy.weights.time", [0, 1], UNKNOWN),
        ("crews.team.members.ann.speed", [1, 2], 1),
        ("crews.team.members.ann.shifts", ["late", "day"], "day"),
        ("crews.team.members.ann.skills.weld", [1, 2], UNKNOWN),
        ("crews.team.members.bob.size", [1, 2], 1),
        ("products.a.route.1.workers", [1, 2], 2),
        ("products.b.route.1.workers", [1, 2], UNKNOWN),
        ("products.b.route.1.time", [1, 2], UNKNOWN),
        ("products.*.share", [1, 2], 1),
        ("stations.oven.batch.min", [1, 3], 3),
        ("stations.cut.time", [1, 1.5], 1.5),
        ("stations.oven.time", ["5 min", "360 s"], "360 s"),
        ("stations.cut.scrap", [0, 0.02], 0.02),
        ("stations.cut.buffer", [2, "unlimited"], "unlimited"),
        ("stations.cut.buffer", [0, 2], UNKNOWN),
        ("stations.cut.machines", [2, 3], 1),
        ("stations.cut.failures.between.rate", [1, 2], 1),
        ("stations.cut.failures.clock", ["calendar", "busy"], "busy"),
        ("stations.weld.time.mean", [1, 2], 2),
        ("stations.weld.setup_crew", ["none", "team"], "team"),
        ("stations.test.rework.to", ["cut", "test"], "test"),
        ("stations.test.setup.b.a", [0, 1], UNKNOWN),
        ("stations.pack.dispatch.network.scale", [1, 10], 10),
        ("stations.pack.dispatch.network.weights.1", [-1, 1], -1),
        ("demand.scale", [1, 2], 1),
        ("demand.wip_limit", [None, 9], UNKNOWN),
    ],
)
def test_vary_leaves_the_design_as_written(path, values, written):
    varied = Figures(PLANT | {"vary": {path: values}}, 2)
    assert varied.study.base_values[0] == written
    assert (varied.study.base != BASE) == (written in values)
    varied.same_as(Figures(PLANT, 2))


@pytest.mark.parametrize("policy", ["spt", {"network": {"features": ["time"], "hidden": 2}}])
def test_an_inherited_policy_is_the_stations_own(policy):
    plant = PLANT | {"dispatch": policy}
    for vary in ({"stations.cut.dispatch": ["fifo", "spt"]}, {"stations.cut.dispatch.network.weights.*": [-1, 1]}):
        varied = Figures(plant | {"vary": vary}, 2)
        varied.same_as(Figures(plant, 2))
        last = tuple(len(variable.values) - 1 for variable in varied.study.space.variables)
        assert varied.study.model(varied.study.space.changes(last)).plant.stations["cut"].dispatch


def keys_of(spec, written, path):
    """The path of every key that the plant has or could have, where the study's form lets it be set."""
    if isinstance(spec, list) and isinstance(written, dict):
        yield from keys_of(spec[0], written, path)
    elif isinstance(spec, list | dict) and isinstance(written, list | dict):
        for key in written if isinstance(written, dict) else range(len(written)):
            yield from keys_of(spec[key], written[key], f"{path}.{key}")
    elif hasattr(spec, "model_fields_set") and isinstance(written, dict | None):
        for name, field in type(spec).model_fields.items():
            key = field.alias or name
            yield f"{path}.{key}"
            yield from keys_of(getattr(spec, name), (written or {}).get(key), f"{path}.{key}")


def test_no_key_changes_the_base_design_by_varying():
    plant, expected = Study(PLANT).base_model.plant, Figures(PLANT)
    located = 0
    for path in keys_of(plant, PLANT, ""):
        for values in ([0, 1], [1, 2, 3], ["fifo", "spt"]):
            study = PLANT | {"vary": {path[1:]: values}}
            try:
                base = Study(study).base
            except InputError:
                continue
            if base != BASE:
                located += 1
                Figures(study).same_as(expected)
    assert located > 30


def test_a_models_own_default_is_not_guessed():
    write("model.py", "def run(params, seed):\n    return {'speed': params.get('speed', 5)}\n")
    for values in ([1, 2], [None, 2]):
        assert Study({"model": {"python": "model.py:run"}, "vary": {"model.params.speed": values}}).base == BASE


def test_many_variables_are_tried_together(monkeypatch):
    reads = []
    read = Factory.read
    monkeypatch.setattr(Factory, "read", lambda *given: reads.append(1) or read(*given))
    vary = {
        "stations.*.dispatch": ["fifo", "spt"],
        "stations.*.buffer": [1, "unlimited"],
        "stations.*.machines": [1, 2],
    }
    plant = {"stations": {f"s{number}": {"time": 1} for number in range(64)}}
    assert Study(plant | {"vary": vary}).base == (0,) * 64 + (1,) * 64 + (0,) * 64
    assert len(reads) < 20
    with pytest.raises(InputError, match=r"vary\.stations\.s41\.dispatch: with the value 'sptt'"):
        Study(plant | {"vary": vary | {"stations.s41.dispatch": ["fifo", "sptt"]}})
    assert len(reads) < 60
