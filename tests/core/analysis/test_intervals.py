"""Intervals hold the truth as often as they say, also where a few replications carry all the lateness."""

import math

import numpy as np
import pytest
from helpers import LOCAL, Figures, exponential, queue

import floorsweep
from floorsweep.core.analysis.intervals import Side, differences, estimates


def dated_queue(load, late, **run):
    """M/M/1, whose time in the plant is exponential, and the true value of each metric."""
    delivery = 1 / (1 - load)
    study = queue(load, **run)
    study["demand"]["due"] = {"after": -math.log(late) * delivery}
    truths = {
        "throughput": 60 * load,
        "utilization": load,
        "wip": load * delivery,
        "delivery_time": delivery,
        "delivery_time_p95": math.log(20) * delivery,
        "on_time": 1 - late,
        "tardiness": late * delivery,
    }
    return study, truths


def coverage(found, count, truths):
    means, half_widths = estimates(found.metrics, found.rows.reshape(-1, count, found.rows.shape[1]), list(truths))
    return dict(zip(truths, (abs(means - list(truths.values())) <= half_widths).mean(axis=0), strict=True))


@pytest.mark.parametrize(("load", "late", "length"), [(0.8, 0.004, 150), (0.88, 0.03, 300)])
def test_every_headline_metric_is_covered_on_a_busy_plant_with_a_short_window(load, late, length):
    study, truths = dated_queue(load, late, length=length, warmup=8 / (1 - load) ** 2)
    found = Figures(study, 24_000)
    for count in (10, 30):
        assert {name: share for name, share in coverage(found, count, truths).items() if share < 0.92} == {}


def test_intervals_are_not_widened_much_where_students_hold():
    study, truths = dated_queue(0.5, 0.2, length=400, warmup=100)
    shares = coverage(Figures(study, 600 * 30), 30, truths).values()
    assert min(shares) >= 0.92 and max(shares) <= 0.99


def test_a_sample_that_missed_a_rare_failure_allows_for_it():
    """Pollaczek and Khinchine's formula, with a job's repairs counted in its time."""
    failures = {"between": exponential(20_000), "repair": 300}
    study = {"stations": {"m": {"time": 1, "failures": failures}}, "demand": {"interarrival": exponential(2)}}
    mean = 1 + 300 / 20_000
    delivery = mean + 0.5 * (mean**2 + 300**2 / 20_000) / (2 * (1 - 0.5 * mean))
    found = Figures(study | {"run": {"length": 200, "warmup": 700}}, 9000)
    shares = coverage(found, 30, {"delivery_time": delivery, "stations.m.down": 0.5 * 300 / 20_000})
    assert min(shares.values()) >= 0.92


def test_a_plant_at_98_percent_is_not_said_to_meet_99():
    study, _ = dated_queue(0.9, 0.018, length=480, replications=30)
    study["constraints"] = {"metric": "on_time", "min": 0.99}
    results = [floorsweep.simulate(study, {"run.seed": seed}, **LOCAL) for seed in range(10)]
    assert max(result.metrics.loc["on_time", "mean"] for result in results) > 0.99
    assert "meets" not in {result.summary["constraints"][0]["verdict"] for result in results}


def test_replications_are_added_only_where_none_are_given_and_the_intervals_need_them():
    study, truths = dated_queue(0.9, 0.018, length=480)
    result = floorsweep.simulate(study, **LOCAL)
    mean, half_width, _ = result.metrics.loc["on_time"]
    assert abs(mean - truths["on_time"]) < half_width < 0.01
    assert floorsweep.simulate(study, {"run.replications": 30}, **LOCAL).summary["replications"] == 30
    assert floorsweep.simulate(study, {"budget.replications": 50}, out="few", **LOCAL).summary["replications"] == 50
    assert floorsweep.simulate(queue(0.5, length=2000), **LOCAL).summary["replications"] == 30


def test_a_plant_without_chance_is_known_exactly():
    study = {"stations": {"m": {"time": 1}}, "demand": {"interarrival": 2, "due": {"after": 1}}, "run": {"length": 99}}
    result = floorsweep.simulate(study, **LOCAL)
    assert result.summary["replications"] == 30 and not result.metrics["half_width"].any()


def test_due_dates_far_off_leave_little_doubt():
    study, _ = dated_queue(0.5, 1e-300, length=400, warmup=100)
    found = Figures(study, 30)
    assert 0 < estimates(found.metrics, found.rows[None], ["on_time"]).half_widths.item() < 1e-3


def test_paired_differences_are_covered_too():
    study, truths = dated_queue(0.88, 0.02, length=300, warmup=500)
    slow, fast = Figures(study, 9000), Figures(study, 9000, **{"stations.m.time.mean": 0.9})
    delivery = 1 / (1 / 0.9 - 0.88)
    late = math.exp(-study["demand"]["due"]["after"] / delivery)
    gains = {"delivery_time": delivery, "on_time": 1 - late, "tardiness": late * delivery}
    held = []
    for start in range(0, 9000, 30):
        sides = [Side(found.metrics, found.rows[start : start + 30]) for found in (fast, slow)]
        (means,), (half_widths,) = differences(*sides, list(gains))
        held.append(abs(means - [gains[name] - truths[name] for name in gains]) <= half_widths)
    assert np.mean(held, axis=0).min() >= 0.92
    assert not differences(sides[0], sides[0], list(gains)).half_widths.any()
