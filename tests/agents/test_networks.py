"""Policies that are neural networks."""

import numpy as np
import pytest
from agent_studies import crewed
from helpers import LOCAL, Figures, exponential

import floorsweep
from floorsweep import InputError
from floorsweep.agents.networks import cupy_if_present, save
from floorsweep.core.model.policies import Network
from floorsweep.sweep.execution.evaluator import Evaluator
from floorsweep.sweep.storage.replications import RunConditions


def test_a_network_that_codes_a_rule_gives_its_results():
    network = {"features": ["time"], "hidden": 1, "weights": [1, 0, 1]}
    Figures(crewed({"network": network}), 5).same_as(Figures(crewed("spt"), 5))


@pytest.mark.kernel
def test_networks_choose_the_same_in_lockstep_alone_and_from_a_file(tmp_path):
    study = crewed({"network": {}}, demand={"interarrival": exponential(1.5)})
    study["stations"]["s0"]["buffer"], study["run"] = None, {"length": 200, "warmup": 50, "drain": 0}
    study["stations"]["last"] = {"time": 1.9, "dispatch": {"network": {"features": ["age"], "hidden": 3}}}
    together = Figures(study, 150)
    laid = Evaluator(together.study).whole((), RunConditions(50))
    for replication in (0, 149):
        run = laid.fresh_run()
        run.begin(replication)
        run.advance()
        np.testing.assert_array_equal(
            run.simulation.results(), laid.fresh_run().replicate(0, 150)[0][replication][None]
        )
    save(Network(), tmp_path / "policy.json")
    Figures(study, 150, **{"crews.team.policy": {"network": "policy.json"}}).same_as(together)


def test_a_gpu_chooses_the_same_or_its_absence_is_a_clear_error():
    on_gpu = crewed({"network": {"device": "gpu"}})
    if cupy_if_present():
        Figures(on_gpu, 20).same_as(Figures(crewed({"network": {}}), 20))
    else:
        with pytest.raises(InputError, match="device: gpu"):
            floorsweep.simulate(on_gpu, **LOCAL)
