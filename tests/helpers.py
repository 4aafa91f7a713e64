"""What tests share: small studies, ways to run them, and ways to start the command line."""

import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
import yaml

import floorsweep
from floorsweep.core.analysis.student import interval
from floorsweep.sweep.execution.evaluator import Evaluator
from floorsweep.sweep.storage.replications import ReplicationRange, RunConditions
from floorsweep.sweep.study.study import Study

ROOT = Path(__file__).parents[1]
LOCAL = {"workers": 1, "tracking": "off", "progress": False}
COMMAND = [sys.executable, "-m", "floorsweep"]
ORDER_COLUMNS = "order,product,arrival"
BUFFERS = {
    "vary": {"stations.s1.buffer": {"min": 0, "max": 8}, "stations.s2.buffer": {"min": 0, "max": 8}},
    "goal": {"maximize": "throughput"},
}


# Writing studies.


def write(name, content):
    """Write text as it is, and anything else as YAML. Returns the file's name."""
    if not isinstance(content, str):
        content = yaml.safe_dump(content, sort_keys=False)
    Path(name).write_text(content, "utf-8")
    return name


def book(*rows, header=ORDER_COLUMNS):
    """Write an order book. Returns the file's name."""
    return write("orders.csv", "\n".join([header, *rows]))


def at_once(count, product="part"):
    """Rows of an order book that all arrive at time 0."""
    return [f"{product}{number},{product},0" for number in range(count)]


def exponential(mean):
    return {"dist": "exponential", "mean": mean}


def line(rates=(1, 1, 1), buffer=2, **more):
    """A flow line under endless supply. Its stations s0, s1, ... have exponential times."""
    stations = {f"s{index}": {"time": exponential(1 / rate), "buffer": buffer} for index, rate in enumerate(rates)}
    return {"stations": stations, "run": {"length": 600, "warmup": 50}, **more}


def queue(load, **run):
    """An M/M/1 queue whose mean service time is one minute."""
    return {"stations": {"m": {"time": exponential(1)}}, "demand": {"interarrival": exponential(1 / load)}, "run": run}


def with_orders(study, *rows, header=ORDER_COLUMNS):
    """The study, as a dict or as YAML text, with an order book of these rows if there are any."""
    if isinstance(study, str):
        study = yaml.safe_load(study)
    if not rows:
        return study
    demand = study.get("demand", {}) | {"orders": book(*rows, header=header)}
    return study | {"demand": demand}


# Running them.


class Figures:
    """A study's metrics, straight from the evaluator: no folder, no pilot runs.

    `settings` change values by their dotted paths. In the keywords of `are` and `agree`, `__` stands for a dot.
    """

    def __init__(self, study, replications=1, **settings):
        self.study = Study(write("study.yaml", study), settings)
        warmup = self.study.run.warmup
        conditions = RunConditions(warmup.amount if warmup else 0)
        evaluator = Evaluator(self.study)
        (outcome,) = evaluator.run([ReplicationRange(self.study.base, 0, replications)], conditions)
        self.rows = outcome.rows
        self.failure = outcome.failure
        self.metrics = evaluator.metrics(conditions)

    def estimate(self, name):
        """A metric's mean, and the half-width of its interval."""
        assert self.failure is None, self.failure
        values = self.metrics.pseudo_values(self.rows[None], [name])[0, :, 0]
        mean, half_width = interval(values)
        return float(mean), float(half_width)

    def __getitem__(self, name):
        mean, _ = self.estimate(name)
        return mean

    def column(self, name):
        """A metric's value in each replication."""
        return self.rows[:, self.metrics.place[name]]

    def are(self, **expected):
        """Assert that metrics have these values, up to rounding."""
        found = {name: self[name.replace("__", ".")] for name in expected}
        assert found == pytest.approx(expected, rel=1e-7, abs=1e-9)

    def agree(self, **expected):
        """Assert the same within sampling error, with an interval narrow enough for that to mean something."""
        for name, value in expected.items():
            mean, half_width = self.estimate(name.replace("__", "."))
            tolerance = 2 * half_width + 1e-9
            assert abs(mean - value) <= tolerance, (name, mean, half_width, value)
            assert tolerance <= 0.1 * abs(value), (name, mean, half_width, value)

    def same_as(self, other):
        """Assert that every replication has the same figures, bit for bit."""
        if self.failure and other.failure and self.failure.status == "deadlock":
            # When it is noticed, and so its message, depends on when the kernel's pools grow.
            assert self.failure.status == other.failure.status
            assert self.failure.replication == other.failure.replication
        else:
            assert self.failure == other.failure
        np.testing.assert_array_equal(self.rows, other.rows)


def figures_of(study, *rows, header=ORDER_COLUMNS):
    """One replication of a study, as a dict or as YAML text, with an order book of these rows if there are any."""
    return Figures(with_orders(study, *rows, header=header))


def events_of(study, *kinds):
    """The events of these kinds in a study's first replication, as agents are told them."""
    events = []
    model = floorsweep.start(study)
    model.subscribe(None, events.extend, kinds)
    model.run_to()
    return events


# Commands.


def cli(*words, **options):
    return subprocess.run([*COMMAND, *map(str, words)], capture_output=True, text=True, timeout=200, **options)


def wait_for(condition, seconds=90):
    """Call `condition` until it returns something true, and return that."""
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return found
