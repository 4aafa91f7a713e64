import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
import yaml

from floorsweep.core.analysis.metrics import interval
from floorsweep.sweep.execution.evaluator import Evaluator
from floorsweep.sweep.storage.replications import ReplicationRange, RunConditions
from floorsweep.sweep.study.study import Study

ROOT = Path(__file__).parents[1]
LOCAL = {"workers": 1, "tracking": "off", "progress": False}
COMMAND = [sys.executable, "-m", "floorsweep"]
BUFFERS = {
    "vary": {"stations.s1.buffer": {"min": 0, "max": 8}, "stations.s2.buffer": {"min": 0, "max": 8}},
    "goal": {"maximize": "throughput"},
}


def exponential(mean):
    return {"dist": "exponential", "mean": mean}


def write(name, content):
    Path(name).write_text(content if isinstance(content, str) else yaml.safe_dump(content, sort_keys=False), "utf-8")
    return name


def book(*rows, header="order,product,arrival"):
    return write("orders.csv", "\n".join([header, *rows]))


def cli(*words, **options):
    return subprocess.run([*COMMAND, *map(str, words)], capture_output=True, text=True, timeout=200, **options)


def wait_for(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return found


class Figures:
    """A study's metrics, straight from the bench: no folder, no pilot runs."""

    def __init__(self, study, replications=1, **settings):
        self.study = Study(write("study.yaml", study), settings)
        evaluator, conditions = (
            Evaluator(self.study),
            RunConditions(self.study.run.warmup.amount if self.study.run.warmup else 0),
        )
        ((self.rows, self.failure),) = evaluator.run([ReplicationRange(self.study.base, 0, replications)], conditions)
        self.metrics = evaluator.metrics(conditions)

    def estimate(self, name):
        assert self.failure is None, self.failure
        return tuple(map(float, interval(self.metrics.pseudo_values(self.rows[None], [name])[0, :, 0])))

    def __getitem__(self, name):
        return self.estimate(name)[0]

    def are(self, **expected):
        found = {name: self[name.replace("__", ".")] for name in expected}
        assert found == pytest.approx(expected, rel=1e-7, abs=1e-9)

    def agree(self, **expected):
        """Within sampling error, with an interval narrow enough for that to mean something."""
        for name, value in expected.items():
            mean, half_width = self.estimate(name.replace("__", "."))
            assert abs(mean - value) <= 2 * half_width + 1e-9 <= 0.1 * abs(value), (name, mean, half_width, value)

    def same_as(self, other):
        if self.failure and other.failure and self.failure.status == "deadlock":
            # When it is noticed, and so its message, depends on when the kernel's pools grow.
            assert self.failure[:2] == other.failure[:2]
        else:
            assert self.failure == other.failure
        np.testing.assert_array_equal(self.rows, other.rows)


def line(rates=(1, 1, 1), buffer=2, **more):
    stations = {f"s{i}": {"time": exponential(1 / rate), "buffer": buffer} for i, rate in enumerate(rates)}
    return {"stations": stations, "run": {"length": 600, "warmup": 50}, **more}


def queue(load, **run):
    return {"stations": {"m": {"time": exponential(1)}}, "demand": {"interarrival": exponential(1 / load)}, "run": run}


def plant(text, *orders, header="order,product,arrival", **more):
    study = yaml.safe_load(text) | more
    if orders:
        study["demand"] = study.get("demand", {}) | {"orders": book(*orders, header=header)}
    return Figures(study)


def at_once(count, product="part"):
    return [f"{product}{number},{product},0" for number in range(count)]
