"""The twin on a simulated warehouse whose times are hidden from it, and change halfway."""

import json
import time

import numpy as np

from floorsweep.sweep.study.study import Study
from floorsweep.sweep.twin.feed import simulated_events
from floorsweep.sweep.twin.service import Twin

HIDDEN = {"stations.pick.time.mean": 4.5, "stations.sort.failures.between.mean": 80, "demand.interarrival.mean": 1.15}
LATER = {"stations.pack.time.mean": 3.0, "stations.pick.time.mean": 3.8}
HORIZON, FORECASTS = 120, 400  # back to back, so that their outcomes are all but independent


def main():
    twin, seconds, length = Twin(Study("warehouse"), HORIZON, HORIZON, 15, print), [], HORIZON * (FORECASTS + 1)
    loads, working, next_time = [], {}, HORIZON
    for event in simulated_events(Study("warehouse", HIDDEN | {"run.seed": 77}), length, LATER, length / 2):
        start = time.perf_counter()
        twin.take(json.dumps(event).encode())
        if event["time"] >= next_time and len(seconds) < FORECASTS:
            twin.forecast()
            seconds.append(time.perf_counter() - start)
            loads.append((event["time"], twin.latest["metrics"]["crews.packers.working"]["interval"]))
            next_time = event["time"] + HORIZON
        if event.get("station") == "pack" and event["event"] in {"start", "finish"}:
            working.setdefault(event["order"], []).append(event["time"])
    spans = np.array([span for span in working.values() if len(span) == 2])
    judged = [(at, ends) for at, ends in loads if at + HORIZON < length - 20]
    packing = [np.diff(spans.clip(at, at + HORIZON)).sum() / 3 / HORIZON for at, _ in judged]
    held = np.mean([low - 1e-9 <= load <= high + 1e-9 for load, (_, (low, high)) in zip(packing, judged, strict=True)])
    print(
        f"90% intervals held for throughput in {twin.saved.covered / twin.saved.judged:.1%} of "
        f"{twin.saved.judged} forecasts,"
    )
    print(f"and for the packers' load in {held:.1%} of {len(judged)}.")
    print(
        f"From event to forecast: median {np.median(seconds):.2f} s, "
        f"99th percentile {np.quantile(seconds, 0.99):.2f} s."
    )
    truth = Study("warehouse", HIDDEN | LATER).document
    print("| Time | Study file | True at the end | Estimate | Drift flagged at |")
    for found in twin.latest["calibration"]:
        true = truth
        for key in found["path"].split("."):
            true = true[key]
        drift = f"{found['drift']['since']:,.0f}" if found["drift"] else ""
        print(
            f"| {found['path']} | {found['stated']} | {true['mean']} | {found['mean']:.3g} ± "
            f"{found['half_width']:.2g} | {drift} |"
        )


if __name__ == "__main__":
    main()
