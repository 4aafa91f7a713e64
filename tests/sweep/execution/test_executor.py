"""Studies on this machine alone, in threads."""

import threading
import time

import pandas as pd
import pytest
from helpers import LOCAL, exponential, line

import floorsweep
from floorsweep.sweep.execution import executor
from floorsweep.sweep.execution.progress import Display
from floorsweep.sweep.study.study import Study

SPACE = {"vary": {"stations.*.buffer": {"min": 0, "max": 5}}, "goal": {"maximize": {"throughput": 1, "wip": -0.5}}}


@pytest.fixture
def four_cores(monkeypatch):
    monkeypatch.setattr(executor, "own_cores", lambda: 4)
    monkeypatch.setattr(executor, "_RAY_COSTS", float("inf"))


@pytest.mark.parametrize("command", ["sweep", "optimize"])
def test_threads_give_the_results_of_one(command, four_cores):
    study = line(**SPACE, demand={"interarrival": exponential(1.7)}, run={"length": 4000, "replications": 5})
    one = getattr(floorsweep, command)(study, out="one", **LOCAL)
    many = getattr(floorsweep, command)(study, out="many", **LOCAL | {"workers": None})
    assert one.summary == many.summary
    pd.testing.assert_frame_equal(one.designs, many.designs, check_exact=True)
    pd.testing.assert_frame_equal(one.replications, many.replications, check_exact=True)


@pytest.mark.parametrize(
    ("policy", "workers", "threaded"), [("spt", None, True), ("spt", 1, False), ({"agent": "EasyFirst"}, None, False)]
)
def test_threads_serve_only_plants_that_need_no_python(policy, workers, threaded, four_cores):
    def whose(evaluator):
        time.sleep(0.01)
        return threading.get_ident(), id(evaluator)

    found = executor.Executor(Study(line(dispatch=policy)), workers, None, Display(False))
    list(found.map([executor.Call(whose, (), 1)]))
    places = {place for _, place in found.map(executor.Call(whose, (), 1) for _ in range(12))}
    found.close()
    assert (len(places) > 1) == threaded and len({evaluator for _, evaluator in places}) == len(places)
