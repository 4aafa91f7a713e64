"""Which studies take up a fitted kernel."""

import pandas as pd
import pytest
from helpers import LOCAL, line, wait_for

import floorsweep
from floorsweep.core.engine.fitting import Fitting
from floorsweep.core.engine.simulation import Simulation
from floorsweep.sweep.execution import kernel_choice
from floorsweep.sweep.execution.evaluator import Evaluator
from floorsweep.sweep.execution.kernel_choice import Outlook
from floorsweep.sweep.storage.replications import RunConditions
from floorsweep.sweep.study.study import Study

VARY = {
    "stations.s1.buffer": {"min": 0, "max": 3},
    "stations.s2.machines": [1, 2],
    "dispatch": ["fifo", "spt", {"formula": "time + winq"}],
}


@pytest.fixture
def started(monkeypatch):
    """The fittings that have been asked for. None is made."""
    found = []
    monkeypatch.setattr(Fitting, "start", lambda fitting: found.append(fitting))
    monkeypatch.setattr(Fitting, "kernel", lambda fitting: None)
    return found


def test_a_small_study_makes_no_kernel(started):
    floorsweep.sweep(line(vary=VARY, run={"length": 100, "warmup": 0, "replications": 2}), **LOCAL)
    assert started == []


@pytest.mark.parametrize(("policy", "count"), [("spt", 1), ({"agent": "EasyFirst"}, 0)])
def test_a_long_study_has_one_made_unless_python_takes_part(policy, count, started, monkeypatch):
    monkeypatch.setattr(kernel_choice, "WORTH_FITTING", 1e-6)
    floorsweep.simulate(line(dispatch=policy, run={"length": 100, "warmup": 0, "replications": 30}), **LOCAL)
    assert len(set(started)) == count


def test_the_variables_of_a_sweep_stay_variable_and_its_results_are_the_same(monkeypatch):
    document = line(vary=VARY, run={"length": 200, "warmup": 0, "replications": 3})
    general = floorsweep.sweep(document, out="general", **LOCAL)
    evaluator = Evaluator(Study(document))
    kernel = wait_for(lambda: evaluator.kernels.update(Outlook(seconds=1000, varies=True)) or evaluator.fitted)
    space = evaluator.study.space
    designs = [(buffer, machines, policy) for buffer in range(4) for machines in range(2) for policy in range(3)]
    assert space.size == len(designs)
    assert all(kernel.fits(evaluator.plant(design, RunConditions()).simulation.block) for design in designs)

    runs = []
    run_fitted = Simulation._run_fitted
    monkeypatch.setattr(Simulation, "_run_fitted", lambda *arguments: runs.append(1) or run_fitted(*arguments))
    monkeypatch.setattr(kernel_choice, "_WORTH_SAMPLING", 0)
    fitted = floorsweep.sweep(document, out="fitted", **LOCAL)
    assert len(runs) >= space.size
    pd.testing.assert_frame_equal(fitted.replications, general.replications, check_exact=True)
