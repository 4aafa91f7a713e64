"""Finished parts per CPU second on one core, beside cimba and SimPy; and how the cost grows with the plant.

`python benchmarks/kernel.py [TABLE ...]` prints some of the tables: peers, command, studies, policies and scaling.
"""

import json
import os
import random
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import chdir
from pathlib import Path

os.environ["OPENBLAS_NUM_THREADS"] = "1"

from cimba_plants import cimba_runner
from plants import PLANTS, simpy_parts, study

import floorsweep
from floorsweep.sweep.execution.evaluator import Evaluator
from floorsweep.sweep.execution.kernel_choice import Outlook
from floorsweep.sweep.storage.replications import ReplicationRange, RunConditions
from floorsweep.sweep.study.study import Study

COMMAND_REPLICATIONS = 100_000
RULES = """
from floorsweep.agents import Worker


def weighted(task, big):
    return task.time - task.waited + big * task.winq


class Scoring(Worker):
    def score(self, task):
        return task.time - task.waited + task.winq


class Shortest(Worker):
    def choose(self, tasks):
        return min(tasks, key=lambda task: task.time)
"""


def rows_runner(document, replications, fitted):
    """Through the same evaluator as every study, metrics included. It gives each replication's metrics by name."""
    evaluator = Evaluator(Study(document))
    if fitted and (fitting := evaluator.kernels.fitting(varies=False)):
        assert fitting.wait()
        evaluator.kernels.update(Outlook())
    warmup = evaluator.study.run.warmup
    conditions = RunConditions(warmup.amount if warmup else 0)
    place = evaluator.metrics(conditions).place

    def run():
        (outcome,) = evaluator.run([ReplicationRange((), 0, replications)], conditions)
        assert outcome.failure is None, outcome.failure
        return {name: outcome.rows[:, place[name]] for name in ("throughput", "utilization", "window")}

    return run


def parts_runner(document, replications, fitted=True):
    run = rows_runner(document, replications, fitted)

    def parts():
        metrics = run()
        return (metrics["throughput"] * metrics["window"]).sum() / 60

    return parts


def operations_runner(document):
    """Every operation takes a minute on average, so busy minutes count them."""
    run = rows_runner(document, 1, fitted=True)

    def operations():
        metrics = run()
        return (metrics["utilization"] * metrics["window"]).sum() * len(document["stations"])

    return operations


def rates(runners, rounds=7):
    """The best of several rounds, taken in turn so that all meet the same noise. The first also compiles."""
    best = dict.fromkeys(runners, 0.0)
    for _ in range(rounds):
        for name, run in runners.items():
            start = time.process_time()
            parts = run()
            best[name] = max(best[name], parts / (time.process_time() - start))
    return best


def header(*titles):
    print("\n|", " | ".join(titles), "|\n|" + "---|" * len(titles))


def row(*cells):
    print("|", " | ".join(cells), "|", flush=True)


def peers():
    header("Plant", "Fitted", "General", "cimba", "SimPy", "Fitted against cimba", "General against cimba")
    for plant in PLANTS:
        cimba = cimba_runner(plant)
        runners = {
            "fitted": parts_runner(study(plant), 400),
            "general": parts_runner(study(plant), 400, fitted=False),
            "cimba": lambda run=cimba: run(960_000.0),
            "simpy": lambda plant=plant: simpy_parts(plant, 12_000),
        }
        found = rates(runners)
        ratios = [f"{found[kernel] / found['cimba']:.2f}x" for kernel in ("fitted", "general")]
        row(plant, *(f"{rate:,.0f}" for rate in found.values()), *ratios)


def command_seconds(file, out, cache):
    """The CPU time of a whole command, with all the processes that it starts."""

    def used():
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    before = used()
    words = [sys.executable, "-m", "floorsweep", "simulate", file, "--workers=1", "--tracking=off", f"--out={out}"]
    subprocess.run(words, env=os.environ | {"NUMBA_CACHE_DIR": cache}, check=True, capture_output=True)
    return used() - before


def command():
    """The first command of each plant also fits the kernel, since the cache is new."""
    cache = str(Path("cache").resolve())
    command_seconds("one-shift", "compiling", cache)
    header("Plant", "First command", "Second command", "cimba", "First against cimba", "Second against cimba")
    for plant in PLANTS:
        run = {"length": 2400, "warmup": 0, "replications": COMMAND_REPLICATIONS}
        Path("plant.yaml").write_text(json.dumps(study(plant, run=run)))
        cimba = cimba_runner(plant)
        ours = []
        theirs = 0.0
        for _ in range(2):
            seconds = command_seconds("plant.yaml", "out", cache)
            per_hour = floorsweep.load("out").details.metrics["throughput"].mean
            ours.append(per_hour * 40 * COMMAND_REPLICATIONS / seconds)
            shutil.rmtree("out")
            theirs = max(theirs, rates({"": lambda run=cimba: run(960_000.0)}, 3)[""])
        row(plant, *(f"{rate:,.0f}" for rate in (*ours, theirs)), *(f"{rate / theirs:.2f}x" for rate in ours))


def studies():
    header("Ready study", "Fitted", "General", "Gain")
    for name, count in {"job-shop": 40, "appliances": 200, "two-shifts": 40}.items():
        fitted, general = rates({kind: parts_runner(name, count, kind) for kind in (True, False)}).values()
        row(name, f"{fitted:,.0f}", f"{general:,.0f}", f"{fitted / general:.2f}x")


def policies():
    Path("rules.py").write_text(RULES)
    kinds = {
        "Weights on three features": ({"weights": {"time": 1, "waited": -1, "winq": 1}}, 100),
        "The same as a formula": ({"formula": "time - waited + winq"}, 100),
        "The same as a `score` function": ({"score": "rules.py:weighted", "params": {"big": 1.0}}, 100),
        "The same as a worker's `score`": ({"agent": "rules.py:Scoring"}, 100),
        "An agent that chooses the shortest task": ({"agent": "rules.py:Shortest"}, 8),
        "The ready agent `EasyFirst`": ({"agent": "EasyFirst"}, 8),
        "Network, 16 units": ({"network": {}}, 128),
    }
    runners = {"SimPy": lambda: simpy_parts("CREW", 12_000)}
    for name, (policy, count) in kinds.items():
        document = study("CREW", crews={"team": {"size": 3, "policy": policy}})
        runners[name, True] = parts_runner(document, count)
        runners[name, False] = parts_runner(document, count, fitted=False)
    found = rates(runners, 5)
    header("Policy on CREW", "Long study", "Short study", "Short against SimPy")
    for name in kinds:
        short = found[name, False]
        row(name, f"{found[name, True]:,.0f}", f"{short:,.0f}", f"{short / found['SimPy']:.1f}x")


def backlog(jobs, policy, length=400_000):
    station = {"time": {"dist": "exponential", "mean": 1}, "dispatch": policy}
    demand = {"wip_limit": jobs, "times_known": True, "due": {"work_factor": 50}}
    return {"stations": {"m": station}, "demand": demand, "run": {"length": length, "warmup": 0, "drain": 0}}


def long_line(stations):
    return study("LINE5F", stations, run={"length": 10**7 / stations, "warmup": 0, "drain": 0})


def crewed_line(size, stations):
    run = {"length": 600_000 / size, "warmup": 0, "drain": 0}
    return study("CREW", stations, crews={"team": {"size": size}}, run=run, demand={"wip_limit": 2 * stations})


def understaffed(size):
    """Half of the stations wait for a worker at any time."""
    names = [f"s{number}" for number in range(2 * size)]
    return {
        "stations": {name: {"time": {"dist": "exponential", "mean": 1}, "crew": "team"} for name in names},
        "products": {name: {"route": [name]} for name in names},
        "crews": {"team": {"size": size}},
        "demand": {"wip_limit": 10 * size},
        "run": {"length": 400_000 / size, "warmup": 0, "drain": 0},
    }


def skilled(size):
    """Each worker can work at two stations of their own, and at two random ones. Many are free while work waits."""
    plant = understaffed(size)
    names = list(plant["stations"])
    source = random.Random(1)
    skills = [sorted({*names[2 * number : 2 * number + 2], *source.sample(names, 2)}) for number in range(size)]
    members = {f"w{number}": {"skills": own} for number, own in enumerate(skills)}
    return plant | {"crews": {"team": {"members": members}}, "demand": {"wip_limit": size}}


def scaling():
    Path("rules.py").write_text(RULES)
    agent = {"agent": "rules.py:Shortest"}
    formula = {"formula": "time / work_left"}
    pairs = {
        "5 and 500 stations": [long_line(5), long_line(500)],
        "Queues of 10 and 10,000 under spt": [backlog(10, "spt"), backlog(10_000, "spt")],
        "The same under edd": [backlog(10, "edd"), backlog(10_000, "edd")],
        "The same under the formula `time / work_left`": [backlog(10, formula), backlog(10_000, formula)],
        "Queues of 10 and 1,000 under that agent": [backlog(10, agent, 20_000), backlog(1000, agent, 1000)],
        "3 workers at 5 stations, and 200 at 330": [crewed_line(3, 5), crewed_line(200, 330)],
        "2 workers at 4 loaded stations, and 200 at 400": [understaffed(2), understaffed(200)],
        "20 workers with four skills each, and 2,000": [skilled(20), skilled(2000)],
    }
    header("Nanoseconds per operation", "Small", "Large")
    for name, plants in pairs.items():
        row(name, *(f"{1e9 / rates({'': operations_runner(plant)}, 3)['']:,.0f}" for plant in plants))


if __name__ == "__main__":
    tables = {table.__name__: table for table in (peers, command, studies, policies, scaling)}
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        for name in sys.argv[1:] or tables:
            tables[name]()
