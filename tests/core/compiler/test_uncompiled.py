"""The kernel as plain Python gives what the compiled kernel gives. That also checks all of `core/compiler`."""

import os
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from helpers import Figures, exponential, line
from plants import random_plant

from floorsweep import InputError
from floorsweep.core.engine.layout import lay_out
from floorsweep.core.kernel.state import floor_at

TIMES = [
    {"dist": "gamma", "mean": 1, "sd": 1.5},
    {"dist": "weibull", "mean": 1, "sd": 0.4},
    {"dist": "normal", "mean": 1, "sd": 0.8},
    {"dist": "triangular", "min": 0, "mode": 1, "max": 2},
    {"dist": "uniform", "min": 0, "max": 2},
    {"dist": "empirical", "values": [0.5, 1, 2]},
    {"dist": "lognormal", "mean": 1, "sd": 0.5},
]
SHORT = {"length": 300, "warmup": 20, "drain": 100}


def studies():
    """One at a time, since a random plant writes its order book to a file."""
    stations = {f"s{n}": {"time": time, "failures": {"between": time, "repair": 0.1}} for n, time in enumerate(TIMES)}
    yield {"stations": stations, "demand": {"interarrival": exponential(2), "due": {"after": 20}}, "run": SHORT}
    yield line(dispatch={"network": {}}, demand={"wip_limit": 6}, run=SHORT)
    yield line(dispatch={"agent": "EasyFirst"}, demand={"wip_limit": 6}, run=SHORT)
    for seed in range(40):
        yield random_plant(seed)


def outcomes():
    found = []
    for study in studies():
        try:
            figures = Figures(study, 2)
        except InputError:
            continue
        percentile = None if figures.failure else figures["delivery_time_p95"]
        found.append((figures.rows, figures.failure, percentile))
    return found


def uncompiled(code):
    """Run it in a new process, which can import from this file."""
    folders = [str(Path(__file__).parent), str(Path(__file__).parents[2])]
    environment = os.environ | {"NUMBA_DISABLE_JIT": "1", "PYTHONPATH": os.pathsep.join(folders)}
    return subprocess.run([sys.executable, "-c", code], env=environment, capture_output=True, text=True)


def test_results_are_identical_to_the_last_bit():
    done = uncompiled(
        "import inspect, pickle, test_uncompiled\n"
        "from floorsweep.core.engine.machine_code import _call\n"
        "assert inspect.isfunction(_call)\n"
        "pickle.dump(test_uncompiled.outcomes(), open('plain.pickle', 'wb'))"
    )
    assert done.returncode == 0, done.stderr
    plain = pickle.loads(Path("plain.pickle").read_bytes())
    compiled = outcomes()
    assert sum(failure is None for _, failure, _ in compiled) > 20
    np.testing.assert_equal(plain, compiled)


@pytest.mark.parametrize("index", [-1, 3])
def test_an_index_outside_its_table_is_an_error(index):
    block = lay_out(Figures(line()).study.base_model)
    floor = floor_at(block.address)
    assert floor.stations[2].buffer == 2
    with pytest.raises(IndexError, match="Station"):
        floor.stations[index]
