"""The automatic warm-up."""

from helpers import LOCAL, exponential, line, queue

import floorsweep
from floorsweep.core.analysis.warmup import Pilots
from floorsweep.sweep.execution.context import Options, RunContext
from floorsweep.sweep.study.study import Study


def test_the_automatic_warmup_suffices_for_a_slow_start():
    result = floorsweep.simulate(queue(0.95, length=100, replications=1500), **LOCAL)
    mean, half_width, _ = result.metrics.loc["wip"]
    assert abs(mean - 19) < 2 * half_width < 3 and not result.warnings


def test_no_seed_gets_a_warmup_shorter_than_a_busy_queue_needs_to_relax():
    load = 0.9
    relaxation_time = load / (1 - load**0.5) ** 2  # of M/M/1 with one arrival a minute
    study = {"stations": {"m": {"time": exponential(load)}}, "demand": {"interarrival": exponential(1)}}
    for seed in range(1, 16):
        run = {"length": 10, "replications": 1, "seed": seed}
        assert floorsweep.simulate(study | {"run": run}, **LOCAL).summary["run"]["warmup"] > relaxation_time


def test_the_pilots_of_a_large_plant_simulate_a_fraction_of_what_the_study_does(monkeypatch):
    minutes = []
    real = Pilots._curves
    monkeypatch.setattr(Pilots, "_curves", lambda *given: minutes.append(given[2] * given[3]) or real(*given))
    study = line([1] * 500, None, demand={"interarrival": exponential(2)}, run={"length": 2000})
    with RunContext.scratch(Study(study), Options(**LOCAL)) as context:
        assert context.conditions.warmup > 1000  # the mean time through the plant
        assert sum(minutes) < 0.5 * 30 * (context.conditions.warmup + 2000)
