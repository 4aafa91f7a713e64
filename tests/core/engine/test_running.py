"""Running the kernel through a `Simulation`."""

import subprocess
import sys

import numpy as np
from helpers import line

from floorsweep.core.engine.machine_code import compile_kernel
from floorsweep.core.engine.simulation import Simulation
from floorsweep.core.kernel.codes import Status
from floorsweep.sweep.study.study import Study


def test_a_simulation_that_has_ended_stays_ended():
    simulation = Simulation(Study(line()).base_model)
    results = simulation.replicate(0, 1)
    assert simulation.advance() == Status.DONE
    np.testing.assert_array_equal(simulation.results(), results)


def test_the_kernel_is_compiled_once_however_it_is_first_called():
    compile_kernel()
    script = (
        "from floorsweep.core.compiler import program\n"
        "from floorsweep.core.engine.simulation import Simulation\n"
        "from floorsweep.core.engine.machine_code import _call\n"
        "from floorsweep.sweep.study.study import Study\n"
        "program.backend.object_code = None\n"
        "Simulation(Study('one-shift').base_model).replicate(0, 1)\n"
        "print(len(_call.stats.cache_hits), len(_call.stats.cache_misses))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).split() == ["1", "0"]
