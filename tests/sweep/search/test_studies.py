"""Design spaces, sweeps and searches."""

import itertools
import json
import math

import numpy as np
import pandas as pd
import pytest
from helpers import BUFFERS, LOCAL, Figures, cli, exponential, line, queue, write
from hypothesis import assume, given
from hypothesis import strategies as st
from theory import line_throughput

import floorsweep
from floorsweep import InputError
from floorsweep.sweep.execution.evaluator import Evaluator
from floorsweep.sweep.runs import commands
from floorsweep.sweep.storage.replications import ReplicationRange, RunConditions
from floorsweep.sweep.study.space import Space, Sum, Variable
from floorsweep.sweep.study.study import Study


def model(body, **plan):
    write(
        "model.py",
        f"import random\ndef run(p, seed):\n    noise = random.Random(f'{{seed}} {{p}}').gauss(0, 1)\n"
        f"    return {body}",
    )
    return {"model": {"python": "model.py:run", "params": {"x": 0, "y": 0}}, **plan}


@given(
    st.lists(st.sets(st.integers(-3, 9), min_size=1, max_size=4), min_size=3, max_size=4),
    st.integers(0, 12),
    st.integers(0, 6),
    st.booleans(),
)
def test_sums_hold_by_construction(values, total, slack, overlapping):
    variables = [Variable((str(index),), [value / 2 for value in sorted(own)]) for index, own in enumerate(values)]
    sums = [Sum((0, 1), (total - slack) / 2, total / 2), *[Sum((1, 2), -math.inf, 3)] * overlapping]
    every = itertools.product(*(range(len(own)) for own in values))
    valid = {
        d for d in every if all(s.low <= sum(variables[m].values[d[m]] for m in s.members) <= s.high for s in sums)
    }
    assume(valid)
    space, rng = Space(variables, sums), np.random.default_rng(0)
    listed = list(map(tuple, space.numbered(np.arange(space.size)).tolist()))
    assert sorted(listed) == sorted(valid) and [space.rank(design) for design in listed] == list(range(len(valid)))
    assert set(map(tuple, space.decode(rng.random((50, len(values)))).tolist())) <= valid
    assert tuple(space.decode(np.array([space.encode(listed[-1])]))[0]) == listed[-1]
    assert set(space.neighbours(listed[0], 0, 99, rng)) <= valid


def test_a_patched_design_equals_one_laid_out_in_full():
    vary = {
        "stations.s0.time.rate": [40, 70],
        "stations.s1.buffer": [0, 3],
        "stations.s2.time": [0.5, 1],
        "stations.s2.machines": [1, 2],
    }
    study = Study(line(vary=vary))
    evaluator = Evaluator(study)
    for design in map(tuple, study.space.numbered(np.arange(16)).tolist()):
        whole = Figures(line(), 2, **study.params(design))
        np.testing.assert_array_equal(
            evaluator.run([ReplicationRange(design, 0, 2)], RunConditions(50))[0].rows, whole.rows
        )


def test_the_files_and_the_json():
    done = cli(
        "sweep",
        write("s.yaml", line(**BUFFERS)),
        "--set",
        "run.replications=3",
        "--json",
        "--tracking",
        "off",
        "--out",
        "out",
    )
    answer, result = json.loads(done.stdout), floorsweep.load("out")
    assert (answer["designs"], answer["replications"], len(result.designs)) == (81, 243, 81)
    first = result.replications.query("replication < 3").groupby("design")["throughput"].mean()
    assert first.tolist() == pytest.approx(result.designs["throughput"].tolist())
    assert {"stations.s1.buffer", "status", "replications", "wip.half_width"} <= set(result.designs)
    assert answer["best"]["first_replication"] > 3 and floorsweep.check("out/study/best.yaml")["variables"] == 0


@pytest.mark.parametrize("method", ["sobol", "lhs"])
def test_space_filling_sweeps_show_which_variables_matter(method):
    vary = {"model.params.x": {"min": 0.0, "max": 1.0}, "model.params.y": {"min": 0.0, "max": 1.0}}
    result = floorsweep.sweep(
        model(
            "{'z': 30 * p['x'] + 10 * p['y']}",
            vary=vary,
            sweep={"method": method, "samples": 128},
            run={"replications": 1},
        ),
        **LOCAL,
    )
    assert np.histogram(result.designs["model.params.x"], 8, (0, 1.001))[0].tolist() == pytest.approx([16] * 8, abs=1)
    assert [entry["share"] for entry in result.summary["importance"]["variables"]] == pytest.approx(
        [0.9, 0.1], abs=0.04
    )


def test_a_space_past_the_limit_is_refused_with_its_size():
    with pytest.raises(InputError, match=r"1,003,003,001 designs.*--samples"):
        floorsweep.sweep(line(vary={"stations.*.buffer": {"min": 0, "max": 1000}}), **LOCAL)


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
    study = model(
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
        model("{'z': p['x'] + noise}", constraints=[{"metric": "z", "min": 4}], **plan), **LOCAL
    ).summary
    assert best["best"]["params"] == {"model.params.x": 5} and best["best"]["constraints"][0]["verdict"] == "meets"
    assert [design["params"] for design in best["selection"]["borderline"]] == [{"model.params.x": 4}]
    none = floorsweep.optimize(
        model("{'z': p['x'] + noise}", constraints=[{"metric": "z", "min": 20}], **plan), **LOCAL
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
    study = model(
        "{'a': p['x'] + p['y'] + noise / 20, 'b': p['y'] - p['x'] + noise / 20}",
        vary=vary,
        goal=[{"minimize": "a"}, {"minimize": "b"}],
        budget={"replications": 2500},
    )
    front = floorsweep.optimize(study, **LOCAL).summary["front"]
    assert [list(design["params"].values()) for design in front] == [[x, 0] for x in range(6)]
    assert all(design["first_replication"] >= 10**9 for design in front)


@pytest.mark.parametrize("sampler", ["auto", "cmaes", "qmc", "random", "nsga2"])
def test_every_sampler(sampler):
    vary = {"model.params.x": {"min": -5.0, "max": 5.0}, "model.params.y": {"min": 0.1, "max": 100.0, "log": True}}
    study = model(
        "{'z': (p['x'] - 1) ** 2 + (p['y'] - 2) ** 2}",
        vary=vary,
        goal={"minimize": "z"},
        budget={"replications": 1500},
        search={"sampler": sampler},
    )
    assert list(floorsweep.optimize(study, **LOCAL).best.values()) == pytest.approx([1, 2], abs=0.15)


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


def test_a_time_budget_ends_with_an_answer():
    result = floorsweep.optimize(line(**BUFFERS, budget={"time": "1 s"}), **LOCAL)
    assert min(result.best.values()) >= 6 and result.summary["best"]["replications"] >= 2


@pytest.mark.parametrize("command", [floorsweep.optimize, floorsweep.sweep])
def test_a_larger_budget_extends_and_a_changed_study_is_refused(command):
    study = line(**BUFFERS, budget={"replications": 600})
    first = command(study, out="out", **LOCAL).replications
    pd.testing.assert_frame_equal(command(study, out="out", **LOCAL).replications, first)
    more = command(study, {"budget.replications": 1500}, out="out", **LOCAL).replications
    assert len(first) < len(more) <= 1500 and len(first.merge(more)) == len(first)
    with pytest.raises(InputError, match="differs"):
        command(study, {"run.seed": 2}, out="out", **LOCAL)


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
