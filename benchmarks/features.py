"""Every feature through the command line, Python and Ray, on a usual input and on one ten times its size.

A ratio well above 10 between the two sizes means that something grows faster than its job.
`python benchmarks/features.py [WORD ...]` runs the rows whose names have one of the words.
"""

import json
import os
import shlex
import subprocess
import sys
import tempfile
import time
from itertools import count
from pathlib import Path

import numpy as np

import floorsweep
from floorsweep.sweep.study import Study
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


def order_book(scale):
    rng, orders = np.random.default_rng(0), 10_000 * scale
    dates = np.datetime64("2027-01-04T06:00:00") + np.cumsum(rng.exponential(100, orders)).astype("timedelta64[s]")
    Path(f"orders{scale}.csv").write_text(
        "order,product,arrival\n" + "".join(f"N{n},p{n % 50},{date}\n" for n, date in enumerate(dates))
    )
    Path("routes.csv").write_text(
        "product,station,time\n"
        + "".join(f"p{p},s{s},{0.5 + (p + s) % 9 / 10}\n" for p in range(50) for s in range(10))
    )
    return plant(1, products="routes.csv", demand={"orders": f"orders{scale}.csv"}, run={"replications": 3})


def searched(scale, **more):
    vary = {f"stations.s{n}.buffer": {"min": 1, "max": top} for n, top in enumerate((10, 10, scale), 1)}
    return plant(1, vary=vary, goal={"minimize": {"delivery_time": 1, "stations.*.buffer": 0.05}}, **more)


def logged(scale):
    study = plant(scale, run={"length": 600})
    Path("log.jsonl").write_text(
        "".join(json.dumps(event) + "\n" for event in simulated_events(Study(study), 600, {}, 0))
    )
    return study


CASES = {
    **{name: ("simulate", lambda scale, own=own: plant(scale, own)) for name, own in STATION_FEATURES.items()},
    **{kind: ("simulate", lambda scale, kind=kind: routed(scale, kind)) for kind in ("alternatives", "assembly")},
    "pallets": ("simulate", lambda scale: plant(scale, pallets={"p": {"count": 20 * scale, "from": "s0"}})),
    **{
        f"policy: {name}": (
            "simulate",
            lambda scale, own=own: plant(scale, dispatch=own, run={"length": 600, "warmup": 400, "replications": 10}),
        )
        for name, own in POLICIES.items()
    },
    "vehicles": ("simulate", lambda scale: Study("distribution-centre", {"run.replications": 2 * scale}).subject),
    "automatic warm-up": ("simulate", lambda scale: plant(scale, run={"length": 2400})),
    "order book": ("simulate", order_book),
    "sweep": ("sweep", lambda scale: searched(scale, run={"length": 1000, "warmup": 200, "replications": 10})),
    "search": ("optimize", lambda scale: searched(10, budget={"replications": 1000 * scale})),
    "check": ("check", plant),
    "trace": ("trace", plant),
    "explain": ("explain", plant),
    "forecast": ("forecast", logged),
}


def seconds(function):
    start = time.perf_counter()
    function()
    return time.perf_counter() - start


def command(text):
    return seconds(lambda: subprocess.run([sys.executable, *shlex.split(text)], check=True, capture_output=True))


def timings(verb, study):
    """The Python column is in a process that has everything loaded. A study's time includes its report."""
    Path("study.yaml").write_text(json.dumps(study))
    if verb not in {"simulate", "sweep", "optimize"}:
        more = ["log.jsonl"] * (verb == "forecast")
        return (
            command(f"-m floorsweep {verb} study.yaml {'--events log.jsonl' * len(more)}"),
            seconds(lambda: getattr(floorsweep, verb)("study.yaml", *more)),
            None,
        )
    through = [
        command(f"-m floorsweep {verb} study.yaml --tracking off --out {next(FOLDERS)} --workers {n}") for n in (1, 2)
    ]
    return (
        through[0],
        seconds(
            lambda: getattr(floorsweep, verb)(
                "study.yaml", out=next(FOLDERS), tracking="off", workers=1, progress=False
            )
        ),
        through[1],
    )


def main(words):
    floorsweep.simulate(
        plant(1, dispatch={"network": {}}), {"run.length": 9}, tracking="off", progress=False
    )  # compiles
    imports, helps = (
        min(command(text) for _ in range(3)) for text in ("-c 'import numba, pandas'", "-m floorsweep --help")
    )
    small = min(command(f"-m floorsweep simulate one-shift --tracking off --out {next(FOLDERS)}") for _ in range(3))
    print(
        f"Importing numba and pandas: {imports:.2f} s. --help: {helps / imports:.2f}x that. "
        f"A small simulate: {small / imports:.1f}x.\n"
    )
    print("| Seconds | Command line | x10 | Python | x10 | Ray | x10 |\n|---|---|---|---|---|---|---|")
    for name, (verb, make) in CASES.items():
        if not words or any(word in name for word in words):
            pairs = zip(timings(verb, make(1)), timings(verb, make(10)), strict=True)
            print(
                f"| {name} |",
                " | ".join("" if value is None else f"{value:.2f}" for pair in pairs for value in pair),
                "|",
                flush=True,
            )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        main(sys.argv[1:])
