"""The warm-up, overload, precision and comparing."""

import pytest
from helpers import BUFFERS, LOCAL, cli, exponential, line, queue
from test_theory import line_throughput

import floorsweep


def test_the_automatic_warmup_suffices_for_a_slow_start():
    result = floorsweep.simulate(queue(0.95, length=100, replications=1500), **LOCAL)
    mean, half_width, _ = result.metrics.loc["wip"]
    assert abs(mean - 19) < 2 * half_width < 3 and not result.warnings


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
