"""The commands on systems other than Linux."""

import os
import subprocess
import sys

import pytest
from helpers import line, write

import floorsweep

SPACE = {"vary": {"stations.*.buffer": {"min": 0, "max": 5}}, "goal": {"maximize": {"throughput": 1, "wip": -0.5}}}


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
