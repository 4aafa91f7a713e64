"""The warm-up, overload, precision and comparing."""

import numpy as np
import pytest
from helpers import BUFFERS, LOCAL, book, cli, exponential, line, queue
from theory import line_throughput

import floorsweep
from floorsweep.core.analysis.warmup import Pilots
from floorsweep.core.engine.simulation import Simulation
from floorsweep.core.kernel.codes import Status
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


def test_the_warmup_is_set_by_the_slowest_design():
    study = line((1, 1), 1, vary={"stations.s1.buffer": [1, 60]}, run={"length": 100, "replications": 2})
    assert (
        floorsweep.sweep(study, **LOCAL).summary["run"]["warmup"]
        > 10 * floorsweep.simulate(study, **LOCAL).summary["run"]["warmup"]
    )


@pytest.mark.parametrize(
    ("study", "overloaded"),
    [
        (queue(1.02, length=300), True),
        (queue(0.9, length=60, warmup=0), False),
        *((line((1, 1), 0, demand={"interarrival": exponential(gap)}), gap < 1.5) for gap in (1.35, 1.7)),
    ],
)
def test_overload_is_found_also_where_only_blocking_causes_it(study, overloaded):
    assert any("overloaded" in warning for warning in floorsweep.simulate(study, **LOCAL).warnings) == overloaded


def test_replicating_to_a_precision_and_saying_when_the_budget_ends_first():
    study = queue(0.7, length=200, warmup=50, precision={"delivery_time": "3%"})
    mean, half_width, _ = floorsweep.simulate(study, **LOCAL).metrics.loc["delivery_time"]
    assert 0.015 < half_width / mean <= 0.03
    assert (
        "budget ended"
        in floorsweep.simulate(study | {"budget": {"replications": 50}}, out="short", **LOCAL).warnings[0]
    )


def test_compare_pairs_its_replications():
    table = floorsweep.compare(
        line((1, 1), 2), against={"stations.s1.buffer": 3}, set={"run.replications": 200}, workers=1, progress=False
    )
    mean, half_width = table.loc["throughput", ["mean", "half_width"]]
    assert abs(mean - (line_throughput((1, 1), 3) - line_throughput((1, 1), 2))) < 2 * half_width < 0.2
    floorsweep.optimize(line(**BUFFERS, budget={"replications": 400}), out="out", **LOCAL)
    assert "higher" in cli("compare", "out").stdout


def test_seeded_results_are_unchanged():
    """If this fails on purpose, raise `versions.ENGINE`: folders of the two must not be mixed."""
    found = floorsweep.simulate("two-shifts", {"run.replications": 2}, **LOCAL).metrics["mean"]
    assert found["delivery_time"] == pytest.approx(490.19287258400624, rel=1e-9)


def test_an_order_book_that_outruns_the_plant_is_reported():
    def warnings(gap):
        demand = {"orders": book(*(f"{number},part,{number * gap}" for number in range(200)))}
        study = {"stations": {"m": {"time": 10}}, "demand": demand, "run": {"replications": 2}}
        return floorsweep.simulate(study, **LOCAL).warnings

    assert "cannot keep up with the order book" in warnings(8)[0]
    assert warnings(11) == []


def test_a_station_whose_crew_is_never_there_with_it_is_refused():
    study = {
        "shifts": {"early": {"from": "06:00", "to": "14:00"}, "late": {"from": "14:00", "to": "22:00"}},
        "stations": {"m": {"time": 1, "shifts": "early", "crew": "team"}},
        "crews": {"team": {"size": 1, "shifts": "late"}},
        "run": {"length": "7 d"},
    }
    with pytest.raises(floorsweep.InputError, match="never has time to work"):
        floorsweep.simulate(study, **LOCAL)


@pytest.mark.parametrize("gap", ["60 w", "2000 w"])
def test_very_rare_orders_are_simulated_or_refused(gap):
    study = {"stations": {"m": {"time": 1}}, "demand": {"interarrival": gap}, "run": {"length": "4000 w"}}
    assert floorsweep.simulate(study, **LOCAL).metrics.loc["delivery_time", "mean"] == pytest.approx(1)
    with pytest.raises(floorsweep.InputError, match="years"):
        floorsweep.simulate(study, {"run.length": "500 orders"}, **LOCAL)


def test_a_simulation_that_has_ended_stays_ended():
    simulation = Simulation(Study(line()).base_model)
    results = simulation.replicate(0, 1)
    assert simulation.advance() == Status.DONE
    np.testing.assert_array_equal(simulation.results(), results)


def test_pilots_that_were_stopped_go_on_where_they_were(monkeypatch):
    study = queue(0.95, length=100, replications=2)
    unbroken = floorsweep.simulate(study, out="unbroken", **LOCAL).summary["run"]
    real, rounds = Pilots.run, []

    def stopped_once(self, make, round_, allowance):
        rounds.append(round_)
        if rounds == [0, 1, 2]:
            raise KeyboardInterrupt
        return real(self, make, round_, allowance)

    monkeypatch.setattr(Pilots, "run", stopped_once)
    with pytest.raises(KeyboardInterrupt):
        floorsweep.simulate(study, out="broken", **LOCAL)
    assert floorsweep.simulate(study, out="broken", **LOCAL).summary["run"] == unbroken
    assert rounds[:4] == [0, 1, 2, 2]


def test_the_pilots_of_a_large_plant_simulate_a_fraction_of_what_the_study_does(monkeypatch):
    minutes = []
    real = Pilots._curves
    monkeypatch.setattr(Pilots, "_curves", lambda *given: minutes.append(given[2] * given[3]) or real(*given))
    study = line([1] * 500, None, demand={"interarrival": exponential(2)}, run={"length": 2000})
    with RunContext.scratch(Study(study), Options(**LOCAL)) as context:
        assert context.conditions.warmup > 1000  # the mean time through the plant
        assert sum(minutes) < 0.5 * 30 * (context.conditions.warmup + 2000)
