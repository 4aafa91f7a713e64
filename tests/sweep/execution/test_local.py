"""Studies on this machine alone: in threads, and on systems other than Linux."""

import os
import subprocess
import sys
import threading
import time

import pandas as pd
import pytest
from helpers import LOCAL, exponential, line, write

import floorsweep
from floorsweep.core.engine.simulation import compile_kernel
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

    found = executor.Pool(Study(line(dispatch=policy)), workers, None, Display(False))
    list(found.map([executor.Call(whose, (), 1)]))
    places = {place for _, place in found.map(executor.Call(whose, (), 1) for _ in range(12))}
    found.close()
    assert (len(places) > 1) == threaded and len({evaluator for _, evaluator in places}) == len(places)


ELSEWHERE = """
import os, signal, sys
import mesa, numba, pyarrow.parquet, scipy.special  # these choose by the real system
for module, names in ((os, "sched_getaffinity killpg fork getuid setsid"), (signal, "setitimer SIGALRM SIGKILL")):
    for name in names.split():
        delattr(module, name)
from floorsweep.sweep.cli import app
app(sys.argv[1:])
"""


@pytest.mark.parametrize("verb", ["simulate", "optimize", "explain", "trace"])
def test_commands_need_neither_unix_calls_nor_utf8(verb):
    study = line(**SPACE, name="车间", budget={"replications": 60}, dispatch={"agent": "EasyFirst"})
    study["stations"]["焊接"] = study["stations"].pop("s2")
    words = [verb, write("plant one.yaml", study), *["--tracking", "off"] * (verb in {"simulate", "optimize"})]
    settings = {"PYTHONIOENCODING": "cp1252", "LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    done = subprocess.run(
        [sys.executable, "-c", ELSEWHERE, *words, "--out", "out"], env=os.environ | settings, capture_output=True
    )
    assert done.returncode == 0 and done.stdout, done.stderr
    if verb == "simulate":
        assert "stations.焊接.busy" in floorsweep.load("out").metrics.index


def test_the_kernel_is_compiled_once_however_it_is_first_called():
    compile_kernel()
    script = (
        "from floorsweep.core.simulation import Simulation, advance; from floorsweep.sweep.study import Study\n"
        "Simulation(Study('one-shift').base_model).replicate(0, 1)\n"
        "print(len(advance.stats.cache_hits), len(advance.stats.cache_misses))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).split() == ["1", "0"]
