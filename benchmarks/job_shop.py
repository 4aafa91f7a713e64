"""Searched policies against hand rules on the dynamic job shop at 95% load, judged on seeds that no search has seen."""

import itertools
import sys
import tempfile
import time

import floorsweep
from floorsweep.sweep.study.study import Study

HAND_RULES = [
    *("spt", "edd", "slack", "critical_ratio", "winq", "2pt+winq+npt"),
    *(
        {"rule": rule, "k": k, "b": b}
        for rule, k, b in itertools.product(("atc", "covert"), (1, 2, 4, 8, 16), (0.5, 1, 2, 4))
    ),
]
STUDIES = {"flow_time": "job-shop-search", "tardiness": "job-shop-due-dates"}


def main(metric, folder):
    options = {"tracking": "off", "progress": False}
    plant = Study(STUDIES[metric]).subject
    rules = {"vary": {"dispatch": HAND_RULES}, "goal": {"minimize": metric}, "budget": {"replications": 3000}}
    hand = "2pt+winq+npt"
    if metric == "tardiness":
        hand = floorsweep.optimize(plant | rules, out=f"{folder}/hand", **options).best["dispatch"]
    start = time.perf_counter()
    result = floorsweep.optimize(STUDIES[metric], out=f"{folder}/search", **options)
    minutes = (time.perf_counter() - start) / 60
    found = Study(result.folder / "study" / "best.yaml").subject["dispatch"]
    fresh = {"run.seed": 2027, "run.replications": 600}
    table = floorsweep.compare(plant | {"dispatch": hand}, against={"dispatch": found}, set=fresh, **options)
    a, b, change, half_width = table.loc[metric, ["a", "b", "mean", "half_width"]]
    print(f"{metric}: {hand} gives {a:.1f}. After {minutes:.1f} min, {found} gives {b:.1f}:")
    print(f"{change / a:+.1%} ± {half_width / a:.1%}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(sys.argv[1], scratch)
