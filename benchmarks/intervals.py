"""How often the 95% intervals hold the truth, on busy plants with short windows.

The truth is the estimate from a large pool of replications, and each sample is drawn from that pool.

    python benchmarks/intervals.py [POOL SAMPLES]
"""

import math
import sys

import numpy as np
import pandas as pd

from floorsweep.core.analysis.intervals import estimates, rests_on_allowances
from floorsweep.core.analysis.metrics import HEADLINE
from floorsweep.core.analysis.student import interval
from floorsweep.sweep.execution.evaluator import Evaluator
from floorsweep.sweep.storage.replications import ReplicationRange, RunConditions
from floorsweep.sweep.study.study import Study

COUNTS = (5, 10, 30, 120)
MOST = 960  # of a default study here, so that its sample stays a small part of the pool


def exponential(mean):
    return {"dist": "exponential", "mean": mean}


def plant(stations, due, length, warmup, gap=1, **more):
    demand = {"interarrival": exponential(gap), "due": due if isinstance(due, dict) else {"after": due}}
    return {"stations": stations, "demand": demand, "run": {"length": length, "warmup": warmup}, **more}


def queue(load, length, late):
    due = -math.log(late) * load / (1 - load)
    return plant({"m": {"time": exponential(load)}}, due, length, round(6 / (1 - load) ** 2))


def crewed_line(load):
    stations = {name: {"time": exponential(load * 2 / 3), "crew": "team"} for name in "abc"}
    return plant(stations, 5 / (1 - load), 480, 4 / (1 - load) ** 2, crews={"team": {"size": 2}})


def job_shop(load):
    stations = {name: {"time": exponential(load)} for name in "abcd"}
    products = {"job": {"route_order": "random"}}
    return plant(stations, {"work_factor": 2.5 / (1 - load)}, 240, 5 / (1 - load) ** 2, products=products)


def failing(between, repair):
    failures = {"between": exponential(between), "repair": exponential(repair)}
    return plant({"m": {"time": 0.8, "failures": failures}}, 2.5 * repair, 480, 40 * repair)


PLANTS = {
    "one machine, load 0.8, 2 h": queue(0.8, 120, 0.01),
    "one machine, load 0.85, 8 h": queue(0.85, 480, 0.003),
    "one machine, load 0.9, 8 h": queue(0.9, 480, 0.02),
    "one machine, load 0.95, 1 d": queue(0.95, 1440, 0.05),
    "one machine, load 0.97, 8 h": queue(0.97, 480, 0.03),
    "crew of two, load 0.85": crewed_line(0.85),
    "crew of two, load 0.93": crewed_line(0.93),
    "job shop, load 0.8": job_shop(0.8),
    "job shop, load 0.9": job_shop(0.9),
    "a failure per shift": failing(400, 30),
    "a failure per fortnight": failing(16_000, 120),
}


def by_default(metrics, sample, names):
    count = 30
    while count < len(sample) and rests_on_allowances(metrics, sample[:count], names):
        count *= 2
    return estimates(metrics, sample[None, :count], names)


def measure(study, pool, samples):
    evaluator = Evaluator(Study(study))
    conditions = RunConditions(study["run"]["warmup"])
    ((rows, _),) = evaluator.run([ReplicationRange((), 0, pool)], conditions)
    metrics = evaluator.metrics(conditions)
    rng = np.random.default_rng(1)
    names = [name for name in metrics.names if name in HEADLINE and name != "unfinished"]
    truth = estimates(metrics, rows[None], names).means

    def held(means, half_widths):
        return pd.Series((abs(means - truth) <= half_widths).mean(axis=0), names)

    found = {}
    for count in COUNTS:
        drawn = rows[rng.integers(pool, size=(samples, count))]
        found[f"{count} given"] = held(*estimates(metrics, drawn, names))
        if count == 30:
            found["Student, 30"] = held(*interval(metrics.pseudo_values(drawn, names), axis=1))
    defaults = [by_default(metrics, rows[rng.integers(pool, size=MOST)], names) for _ in range(samples // 2)]
    found["default"] = held(*np.concatenate(defaults, axis=1))
    return pd.DataFrame(found)


def main(pool=20_000, samples=600):
    table = pd.concat({name: measure(study, pool, samples) for name, study in PLANTS.items()})
    by_metric = table.groupby(level=1, sort=False)
    print("Lowest coverage of any plant", by_metric.min().round(3).to_string(), sep="\n")
    print("\nMean coverage", by_metric.mean().round(3).to_string(), sep="\n")
    honest = table.drop(columns="Student, 30")
    print("\nBelow 92%", honest[(honest < 0.92).any(axis=1)].round(3).to_string(), sep="\n")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
