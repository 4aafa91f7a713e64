"""Every feature through the command line, Python and Ray, on a usual input and on one ten times its size.

A ratio well above 10 between the two sizes means that something grows faster than its job.
`python benchmarks/features.py [WORD ...] [--through Python]` runs the rows whose names have one of the words.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from contextlib import chdir
from functools import partial
from itertools import count
from pathlib import Path

import numpy as np
import pandas as pd

import floorsweep
from floorsweep.sweep.study.study import Study
from floorsweep.sweep.twin.feed import simulated_events

TIME = {"dist": "lognormal", "mean": 1, "sd": 0.4}
FAILURE = {"between": {"dist": "exponential", "mean": 200}, "repair": 4}
CREWED = {"crew": "team"}
STATION_FEATURES = {
    "plain": {},
    "failures, fitters": {"failures": [FAILURE | {"crew": "team", "job": "restart"}, FAILURE | {"clock": "calendar"}]},
    "maintenance": {"maintenance": {"every": 200, "for": 5}},
    "setups": {"setup": {"a": {"b": 0.3}, "b": {"a": 0.2}}, "dispatch": "least_setup"},
    "batches": {"batch": {"size": 3, "min": 2, "wait": 3}},
    "scrap, rework": {"scrap": 0.001, "rework": {"share": 0.05}},
    "conveyors": {"buffer": None, "conveyor": {"transit": 1, "capacity": 6}},
    "crew, two workers": CREWED | {"workers": 2},
    "tending, walking": CREWED | {"load": 0.1, "unload": 0.1, "position": [0, 0]},
    "shifts": {"shifts": "day"},
}
POLICIES = {
    "rule": "edd",
    "ATC": "atc",
    "weights": {"weights": {"time": 2, "winq": 1}},
    "formula": {"formula": "2 * time + winq"},
    "score": {"score": "rules.py:rule"},
    "network": {"network": {}},
    "agent": {"agent": "EasyFirst"},
}
FOLDERS = (f"out-{number}" for number in count())


def plant(scale, station=(), **more):
    """10 stations, or 100."""
    stations = {f"s{n}": {"time": TIME, "buffer": 6, **dict(station)} for n in range(10 * scale)}
    return {
        "stations": stations,
        "shifts": {"day": {"from": "01:00", "to": "23:00", "breaks": {"at": "12:00", "for": 20}}}
        if "shifts" in station
        else {},
        "crews": {"team": {"size": 20 * scale}},
        "products": {"a": {}, "b": {}},
        "demand": {"interarrival": {"dist": "exponential", "mean": 1.6}, "due": {"work_factor": 3}},
        "run": {"length": 2400, "warmup": 400},
    } | more


def routed(scale, kind):
    names = list(plant(scale)["stations"])
    half = len(names) // 2
    products = {
        "alternatives": {"a": {"route": [list(pair) for pair in zip(names[::2], names[1::2], strict=True)]}},
        "assembly": {
            "a": {"route": names[:half]},
            "b": {"route": names[half:-1]},
            "c": {"parts": {"a": 1, "b": 1}, "route": names[-1:]},
        },
    }
    return plant(scale, products=products[kind])


def order_book(scale, suffix="csv"):
    """10,000 orders, or 100,000, for 50 products."""
    numbers = np.arange(10_000 * scale)
    seconds = np.cumsum(np.random.default_rng(0).exponential(100, len(numbers))).astype("timedelta64[s]")
    arrivals = np.datetime64("2027-01-04T06:00:00") + seconds
    orders = pd.DataFrame({"order": numbers, "product": [f"p{n % 50}" for n in numbers], "arrival": arrivals})
    (orders.to_csv if suffix == "csv" else orders.to_excel)(f"orders.{suffix}", index=False)
    steps = [(f"p{p}", f"s{s}", 0.5 + (p + s) % 9 / 10) for p in range(50) for s in range(10)]
    pd.DataFrame(steps, columns=["product", "station", "time"]).to_csv("routes.csv", index=False)
    return plant(1, products="routes.csv", demand={"orders": f"orders.{suffix}"}, run={"replications": 3})


def searched(scale, **more):
    vary = {f"stations.s{n}.buffer": {"min": 1, "max": top} for n, top in enumerate((10, 10, scale), 1)}
    return plant(1, vary=vary, goal={"minimize": {"delivery_time": 1, "stations.*.buffer": 0.05}}, **more)


def logged(scale):
    study = plant(scale, run={"length": 600})
    Path("log.jsonl").write_text(
        "".join(json.dumps(event) + "\n" for event in simulated_events(Study(study), 600, {}, 0))
    )
    return study


def swept(scale):
    return searched(scale, run={"length": 1000, "warmup": 200, "replications": 10})


def decided(scale, policy):
    Path("rules.py").write_text("def rule(task):\n    return 2 * task.time + task.winq\n")
    return plant(scale, dispatch=policy, run={"length": 600, "warmup": 400, "replications": 10})


CASES = {  # the command, and its study at a scale
    **{name: ("simulate", partial(plant, station=own)) for name, own in STATION_FEATURES.items()},
    **{kind: ("simulate", partial(routed, kind=kind)) for kind in ("alternatives", "assembly")},
    "pallets": ("simulate", lambda scale: plant(scale, pallets={"p": {"count": 20 * scale, "from": "s0"}})),
    **{f"policy: {name}": ("simulate", partial(decided, policy=own)) for name, own in POLICIES.items()},
    "vehicles": ("simulate", lambda scale: Study("distribution-centre", {"run.replications": 2 * scale}).subject),
    "automatic warm-up": ("simulate", partial(plant, run={"length": 2400})),
    "order book": ("simulate", order_book),
    "loading CSV": ("check", order_book),
    "loading xlsx": ("check", partial(order_book, suffix="xlsx")),
    "sweep": ("sweep", swept),
    "search": ("optimize", lambda scale: searched(10, budget={"replications": 1000 * scale})),
    "report again": ("simulate", plant),
    "sweep into MLflow": ("sweep", swept),
    "check": ("check", plant),
    "trace": ("trace", plant),
    "explain": ("explain", plant),
    "forecast": ("forecast", logged),
}
INTERFACES = ("Command line", "Python", "Ray")


def seconds(function, *arguments, **options):
    start = time.perf_counter()
    function(*arguments, **options)
    return time.perf_counter() - start


def python(*words):
    return seconds(
        subprocess.run, [sys.executable, *words], check=True, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE
    )


def timing(name, verb, interface):
    """Python is this process, which has everything loaded. A study's time includes its report."""
    options = {"events": "log.jsonl"} if verb == "forecast" else {}
    if verb in {"simulate", "sweep", "optimize"}:
        out = next(FOLDERS)
        options = {"out": out, "tracking": f"sqlite:///{out}-store/mlflow.db" if "MLflow" in name else "off"}
        options |= {"workers": 2} if interface == "Ray" else {}
    elif interface == "Ray":
        return None
    if name == "report again":
        floorsweep.simulate("study.yaml", **options | {"workers": 1}, progress=False)
    if interface == "Python":
        return seconds(getattr(floorsweep, verb), "study.yaml", **options)
    return python("-m", "floorsweep", verb, "study.yaml", *(f"--{key}={value}" for key, value in options.items()))


def start_up():
    imports = min(python("-c", "import numba, pandas") for _ in range(5))
    helps = min(python("-m", "floorsweep", "--help") for _ in range(5))
    small = min(
        python("-m", "floorsweep", "simulate", "one-shift", "--tracking=off", f"--out={next(FOLDERS)}")
        for _ in range(5)
    )
    print(f"Importing numba and pandas: {imports:.2f} s")
    print(f"--help: {helps / imports:.2f}x that. A small simulate: {small / imports:.1f}x.\n")


def main(words, interfaces):
    for policy in ("network", "agent"):  # compiles and imports
        floorsweep.optimize(
            searched(1, dispatch=POLICIES[policy], run={"length": 9, "warmup": 0}, budget={"replications": 40}),
            progress=False,
        )
    start_up()
    print("| Seconds |", *(f"{interface} | x10 |" for interface in interfaces))
    print("|---|" + "---|---|" * len(interfaces))
    for name, (verb, make) in CASES.items():
        if not words or any(word in name for word in words):
            times = {interface: [] for interface in interfaces}
            for scale in (1, 10):
                Path("study.yaml").write_text(json.dumps(make(scale)))
                for interface, own in times.items():
                    own.append(timing(name, verb, interface))
            cells = ["" if time is None else f"{time:.2f}" for own in times.values() for time in own]
            print("|", " | ".join([name, *cells]), "|", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*")
    parser.add_argument("--through", choices=INTERFACES, action="append")
    chosen = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        main(chosen.words, chosen.through or INTERFACES)
