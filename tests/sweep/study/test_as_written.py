"""`vary` leaves the base design alone."""

import pytest
import yaml
from helpers import Figures, write

from floorsweep import InputError
from floorsweep.sweep.study.study import BASE, Study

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
