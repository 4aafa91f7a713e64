"""Plants that are edited from one design to the next."""

import numpy as np
from helpers import Figures, line

from floorsweep.sweep.execution.evaluator import Evaluator
from floorsweep.sweep.storage.replications import ReplicationRange, RunConditions
from floorsweep.sweep.study.study import Study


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
