"""`optimize` from a study to its answer."""

import numpy as np
import pytest
from helpers import LOCAL, Figures, exponential, line, queue, write
from study_helpers import (
    noisy_model,
)
from theory import line_throughput

import floorsweep
from floorsweep.sweep.runs import commands


def test_the_search_finds_the_exact_optimum():
    def worth(rate, buffer):
        return line_throughput((1, rate / 60), buffer) - 0.12 * rate - 0.6 * buffer

    vary = {"stations.s1.time.rate": {"min": 40, "max": 160, "step": 2}, "stations.s1.buffer": {"min": 0, "max": 30}}
    goal = {"maximize": {"throughput": 1, "stations.s1.time.rate": -0.12, "stations.s1.buffer": -0.6}}
    result = floorsweep.optimize(
        line((1, 1), vary=vary, goal=goal, budget={"replications": 3000}, run={"length": 3000, "warmup": 100}), **LOCAL
    )
    best = max(worth(rate, buffer) for rate in range(70, 110, 2) for buffer in range(10))
    assert worth(*result.best.values()) > best - 0.06
    assert result.summary["replications"] == len(result.replications) <= 3000
    assert result.summary["selection"]["indifference"] < 0.1


def test_among_equal_designs_the_winners_interval_covers_the_truth(monkeypatch):
    monkeypatch.setattr(commands, "write_report", lambda *_: None)
    study = noisy_model(
        "{'z': noise}",
        vary={"model.params.x": {"min": 1, "max": 40}},
        goal={"maximize": "z"},
        budget={"replications": 400},
    )
    winners = [floorsweep.optimize(study, {"run.seed": seed}, **LOCAL).metrics.loc["z"] for seed in range(60)]
    assert sum(abs(z["mean"]) <= z["half_width"] for z in winners) >= 53
    assert abs(np.mean([z["mean"] for z in winners])) < 0.1


def test_constraints_get_a_verdict_and_the_cheapest_sure_design_wins():
    plan = {
        "vary": {"model.params.x": {"min": 0, "max": 9}},
        "goal": {"minimize": "model.params.x"},
        "budget": {"replications": 3000},
    }
    best = floorsweep.optimize(
        noisy_model("{'z': p['x'] + noise}", constraints=[{"metric": "z", "min": 4}], **plan), **LOCAL
    ).summary
    assert best["best"]["params"] == {"model.params.x": 5} and best["best"]["constraints"][0]["verdict"] == "meets"
    assert [design["params"] for design in best["selection"]["borderline"]] == [{"model.params.x": 4}]
    none = floorsweep.optimize(
        noisy_model("{'z': p['x'] + noise}", constraints=[{"metric": "z", "min": 20}], **plan), **LOCAL
    )
    assert none.best is None and none.summary["nearest"]["params"] == {"model.params.x": 9}


def test_no_design_wins_by_deadlocking_overloading_or_leaving_orders_open():
    loop = line(
        (1, 1),
        0,
        products={"p": {"route": ["s0", "s1", "s0"]}},
        vary={"demand.wip_limit": [1, 2, 3]},
        goal={"maximize": "throughput"},
    )
    result = floorsweep.optimize(loop | {"budget": {"replications": 200}}, **LOCAL)
    assert result.best == {"demand.wip_limit": 1} and result.designs["status"].tolist() == [
        "ok",
        "deadlock",
        "deadlock",
    ]
    plan = {
        "vary": {"stations.m.machines": [1, 2]},
        "goal": {"minimize": {"delivery_time": 1, "stations.m.machines": 1000}},
        "budget": {"replications": 200},
    }
    assert floorsweep.optimize(queue(1.1, length=100, warmup=0) | plan, **LOCAL).best == {"stations.m.machines": 2}


def test_a_pareto_front_is_confirmed_afresh():
    vary = {"model.params.x": {"min": 0, "max": 5}, "model.params.y": {"min": 0, "max": 200}}
    study = noisy_model(
        "{'a': p['x'] + p['y'] + noise / 20, 'b': p['y'] - p['x'] + noise / 20}",
        vary=vary,
        goal=[{"minimize": "a"}, {"minimize": "b"}],
        budget={"replications": 2500},
    )
    front = floorsweep.optimize(study, **LOCAL).summary["front"]
    assert [list(design["params"].values()) for design in front] == [[x, 0] for x in range(6)]
    assert all(design["first_replication"] >= 10**9 for design in front)


def test_a_networks_weights_are_searched_and_saved():
    stations = {"m": {"time": exponential(1), "dispatch": {"network": {"features": ["time", "waited"], "hidden": 2}}}}
    study = queue(0.85, length=300, warmup=0) | {
        "stations": stations,
        "vary": {"stations.m.dispatch.network.weights.*": {"min": -2.0, "max": 2.0}},
    }
    study["demand"]["times_known"] = True
    result = floorsweep.optimize(
        study | {"goal": {"minimize": "delivery_time"}, "budget": {"replications": 1500}}, out="out", **LOCAL
    )
    learned, spt = (
        Figures(study | {"vary": {}}, 50, **{"stations.m.dispatch": policy})["delivery_time"]
        for policy in ({"network": "out/study/best-policy-m.json"}, "spt")
    )
    assert len(result.best) == 8 and learned < 1.03 * spt


@pytest.mark.parametrize("seed", range(1, 7))
def test_a_sure_design_is_found_when_all_the_cheap_ones_sit_on_the_limit(seed):
    write(
        "model.py", "import random\ndef run(p, seed):\n    return {'z': 3 * p['x'] + random.Random(seed).gauss(0, 1)}"
    )
    vary = {"model.params.x": [0, 1], "model.params.y": {"min": 0, "max": 30}}
    study = {
        "model": {"python": "model.py:run"},
        "vary": vary,
        "constraints": {"metric": "z", "min": 0},
        "budget": {"replications": 1500},
    }
    study["model"]["params"] = {"x": 0, "y": 0}
    goal = {"minimize": {"model.params.x": 100, "model.params.y": 1}}
    assert floorsweep.optimize(study | {"goal": goal}, {"run.seed": seed}, **LOCAL).best["model.params.x"] == 1


@pytest.mark.parametrize("command", ["sweep", "optimize"])
def test_under_a_goal_of_costs_the_variables_are_judged_by_the_limited_metric(command):
    study = line(
        (1, 1),
        vary={"stations.s1.buffer": {"min": 0, "max": 7}, "stations.s0.buffer": {"min": 1, "max": 6}},
        goal={"minimize": {"stations.s0.buffer": 100, "stations.s1.buffer": 1}},
        constraints={"metric": "throughput", "min": 47},
        budget={"replications": 1500},
    )
    found = getattr(floorsweep, command)(study, **LOCAL).summary["importance"]
    first = found["variables"][0]
    assert (found["of"], first["variable"]) == ("throughput", "stations.s1.buffer") and first["share"] > 0.9
    assert first["effects"][0] == pytest.approx(line_throughput((1, 1), 0), rel=0.05)
