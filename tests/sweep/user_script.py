"""A user's script for mypy, which is not run. Strict mypy objects to an `ignore` comment on a line that is fine."""

from pathlib import Path
from typing import Any, assert_type

import pandas as pd

import floorsweep
from floorsweep import AnySummary, Estimate, OptimizeSummary, Result, RunOptions, SimulateSummary, SweepSummary, sweep
from floorsweep.agents import FloorModel
from floorsweep.sweep.results import Estimate as SameEstimate


def model(params: dict[str, float], seed: int) -> dict[str, float]:
    return {"cost": params["x"]}


def describe(result: Result) -> str:
    assert_type(result.details, AnySummary)
    return result.details.name


options: RunOptions = {"workers": 1, "tracking": False}
check = floorsweep.check("flow-line", {"run.seed": 2})
assert_type(check.resources[0].load, float | None)
print(check["overloaded"], dict(check))

simulated = floorsweep.simulate({"model": {"python": model}}, **options)
assert_type(simulated.details, SimulateSummary)
assert_type(simulated.details.metrics["cost"], Estimate)
assert_type(simulated.details.metrics["cost"], SameEstimate)
assert_type(simulated.summary, dict[str, Any])
assert_type(simulated.designs, pd.DataFrame)
assert_type(floorsweep.sweep("flow-line", set={"run.seed": 2}, out=Path("out")), Result[SweepSummary])
assert_type(sweep("flow-line"), Result[SweepSummary])
searched = floorsweep.optimize(Path("study.yaml"), cluster="auto", progress=False)
assert_type(searched.details, OptimizeSummary)
if searched.details.best and searched.details.bottleneck:
    assert_type(searched.details.best.gain["throughput"].mean, float | None)
    assert_type(searched.details.bottleneck.bottlenecks[0].added, str)
describe(searched)
describe(floorsweep.load(searched.folder))
assert_type(floorsweep.sync("out"), str)
assert_type(floorsweep.compare("out", designs=["base", 3], workers=1), pd.DataFrame)

assert_type(floorsweep.trace("out", "best", start="3 h", end=300), floorsweep.Trace)
assert_type(floorsweep.explain("out", order=7).causes, floorsweep.Cause)
assert_type(floorsweep.explain_decision("out", 100, choose=2).decision.options[0], floorsweep.Option)
assert_type(floorsweep.start("flow-line", replication=3), FloorModel)
assert_type(floorsweep.forecast("warehouse", "events.jsonl").details.at_risk[0], floorsweep.OrderAtRisk)
assert_type(floorsweep.calibrate("warehouse", "events.jsonl", "fitted.yaml"), pd.DataFrame)

floorsweep.sweep("flow-line", workers="2")  # type: ignore[arg-type]
floorsweep.simulate("flow-line", worker=1)  # type: ignore[call-arg]
floorsweep.optimise("flow-line")  # type: ignore[attr-defined]
print(simulated.details.best)  # type: ignore[attr-defined]
