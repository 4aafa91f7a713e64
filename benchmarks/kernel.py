"""Finished parts per CPU second on one core, beside cimba and SimPy; and how the cost grows with the plant."""

import os
import time

os.environ["OPENBLAS_NUM_THREADS"] = "1"

from cimba_plants import cimba_runner
from plants import PLANTS, simpy_parts, study

from floorsweep.sweep.execution.evaluator import Evaluator
from floorsweep.sweep.storage.replications import ReplicationRange, RunConditions
from floorsweep.sweep.study.study import Study


def floorsweep_runner(document, replications):
    """Through the same evaluator as every study, metrics included."""
    evaluator = Evaluator(Study(document))
    place = evaluator.metrics(RunConditions()).place

    def parts():
        rows = evaluator.run([ReplicationRange((), 0, replications)], RunConditions())[0].rows
        return (rows[:, place["throughput"]] * rows[:, place["window"]]).sum() / 60

    return parts


def rates(runners, rounds=7):
    """The best of several rounds, taken in turn so that all meet the same noise. The first also compiles."""
    best = dict.fromkeys(runners, 0.0)
    for _ in range(rounds):
        for name, run in runners.items():
            start = time.process_time()
            parts = run()
            best[name] = max(best[name], parts / (time.process_time() - start))
    return best


def against_peers():
    print("| Plant | floorsweep | cimba | SimPy | Against cimba | Against SimPy |\n|---|---|---|---|---|---|")
    for plant in PLANTS:
        cimba = cimba_runner(plant)
        runners = {"ours": floorsweep_runner(study(plant), 400), "cimba": lambda run=cimba: run(960_000.0)}
        ours, theirs, simpy = rates(runners | {"simpy": lambda plant=plant: simpy_parts(plant, 12_000)}).values()
        print(
            f"| {plant} | {ours:,.0f} | {theirs:,.0f} | {simpy:,.0f} | {ours / theirs:.2f}x | {ours / simpy:.0f}x |",
            flush=True,
        )


def policies():
    kinds = {
        "Weights": ({"weights": {"time": 1, "waited": -1, "winq": 1}}, 100),
        "Mesa agent": ({"agent": "EasyFirst"}, 8),
        "Network, 16 units": ({"network": {}}, 128),
        "The same, 30 replications": ({"network": {}}, 30),
    }
    runners = {
        name: floorsweep_runner(study("CREW", crews={"team": {"size": 3, "policy": policy}}), count)
        for name, (policy, count) in kinds.items()
    }
    found = rates(runners | {"SimPy": lambda: simpy_parts("CREW", 12_000)}, 4)
    print("\n| Policy on CREW | Parts per second | Against SimPy |\n|---|---|---|")
    for name in kinds:
        print(f"| {name} | {found[name]:,.0f} | {found[name] / found['SimPy']:.1f}x |", flush=True)


def scaling():
    def backlog(jobs, rule):
        station = {"time": {"dist": "exponential", "mean": 1}, "dispatch": rule}
        demand = {"wip_limit": jobs, "times_known": True, "due": {"work_factor": 50}}
        return {"stations": {"m": station}, "demand": demand, "run": {"length": 400_000, "warmup": 0, "drain": 0}}

    def crew(size, stations):
        plant = study(
            "CREW", stations, crews={"team": {"size": size}}, run={"length": 600_000 / size, "warmup": 0, "drain": 0}
        )
        return plant | {"demand": {"wip_limit": 2 * stations}}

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

    pairs = {
        "5 and 500 stations": [
            study("LINE5F", n, run={"length": 10**7 / n, "warmup": 0, "drain": 0}) for n in (5, 500)
        ],
        **{
            f"Queues of 10 and 10,000 under {rule}": [backlog(jobs, rule) for jobs in (10, 10_000)]
            for rule in ("spt", "edd")
        },
        "3 workers at 5 stations, and 200 at 330": [crew(3, 5), crew(200, 330)],
        "2 workers at 4 loaded stations, and 200 at 400": [understaffed(2), understaffed(200)],
    }
    print("\n| Nanoseconds per operation | Small | Large |\n|---|---|---|")
    for name, plants in pairs.items():
        costs = [1e9 / rates({"": operations_runner(plant)}, 3)[""] for plant in plants]
        print(f"| {name} | {costs[0]:.0f} | {costs[1]:.0f} |", flush=True)


def operations_runner(document):
    """Every operation takes a minute on average, so busy minutes count them."""
    evaluator = Evaluator(Study(document))
    place = evaluator.metrics(RunConditions()).place

    def operations():
        row = evaluator.run([ReplicationRange((), 0, 1)], RunConditions())[0].rows[0]
        return row[place["utilization"]] * row[place["window"]] * len(document["stations"])

    return operations


if __name__ == "__main__":
    against_peers()
    policies()
    scaling()
