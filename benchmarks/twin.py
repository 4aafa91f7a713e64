"""The twin on a simulated warehouse whose times are hidden from it, and change halfway."""

import json
import time
from collections import defaultdict

import numpy as np

from floorsweep.sweep.study.study import Study
from floorsweep.sweep.twin.feed import simulated_events
from floorsweep.sweep.twin.live.twin import Schedule, Twin

HIDDEN = {"stations.pick.time.mean": 4.5, "stations.sort.failures.between.mean": 80, "demand.interarrival.mean": 1.15}
LATER = {"stations.pack.time.mean": 3.0, "stations.pick.time.mean": 3.8}
HORIZON = 120
FORECASTS = 400  # back to back, so that their outcomes are all but independent
LENGTH = HORIZON * (FORECASTS + 1)
PACKERS = 3


def main():
    twin = Twin(Study("warehouse"), Schedule(horizon=HORIZON, every=HORIZON, patience=15), on_reject=print)
    seconds = []
    load_intervals = {}  # by the minute of the forecast
    packing = defaultdict(list)  # by order: its start and its finish
    next_time = HORIZON
    for event in simulated_events(Study("warehouse", HIDDEN | {"run.seed": 77}), LENGTH, LATER, LENGTH / 2):
        start = time.perf_counter()
        twin.take(json.dumps(event).encode())
        if event["time"] >= next_time and len(seconds) < FORECASTS:
            forecast = twin.forecast()
            seconds.append(time.perf_counter() - start)
            load_intervals[event["time"]] = forecast.metrics["crews.packers.working"].interval
            next_time = event["time"] + HORIZON
        if event.get("station") == "pack" and event["event"] in {"start", "finish"}:
            packing[event["order"]].append(event["time"])

    saved = twin.saved
    held = loads_held(load_intervals, packing)
    print(f"90% intervals held for throughput in {saved.covered / saved.judged:.1%} of {saved.judged} forecasts,")
    print(f"and for the packers' load in {np.mean(held):.1%} of {len(held)}.")
    median, slowest = np.quantile(seconds, [0.5, 0.99])
    print(f"From event to forecast: median {median:.2f} s, 99th percentile {slowest:.2f} s.")
    print_estimates(twin.latest.calibration)


def loads_held(intervals, packing):
    """For each forecast whose horizon has passed: whether its interval held the packers' load."""
    spans = np.array([span for span in packing.values() if len(span) == 2])
    held = []
    for start, (low, high) in intervals.items():
        if start + HORIZON < LENGTH - 20:
            load = np.diff(spans.clip(start, start + HORIZON)).sum() / PACKERS / HORIZON
            held.append(low - 1e-9 <= load <= high + 1e-9)
    return held


def print_estimates(fitted_times):
    document = Study("warehouse", HIDDEN | LATER).document
    print("| Time | Study file | True at the end | Estimate | Drift flagged at |")
    for fitted in fitted_times:
        true = document
        for key in fitted.path.split("."):
            true = true[key]
        estimate = f"{fitted.mean:.3g} ± {fitted.half_width:.2g}"
        drift = f"{fitted.drift.since:,.0f}" if fitted.drift else ""
        print(f"| {fitted.path} | {fitted.stated} | {true['mean']} | {estimate} | {drift} |")


if __name__ == "__main__":
    main()
