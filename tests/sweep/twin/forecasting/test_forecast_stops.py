"""Forecasts of failures, maintenance and outages, from what a log tells of each machine."""

import json

import pytest
from helpers import write
from scipy.integrate import quad
from scipy.stats import weibull_min

import floorsweep
from floorsweep.sweep.study.study import Study
from floorsweep.sweep.twin.feed import simulated_events

LIFE = weibull_min(3, scale=1000)
WEIBULL = {"dist": "weibull", "mean": float(LIFE.mean()), "sd": float(LIFE.std())}
WEAR = {"name": "wear", "between": WEIBULL, "repair": 1, "clock": "calendar"}


def log(*events):
    """Each as (time, event, more facts). A `move` only tells the time."""
    lines = [
        {"time": time, "event": kind, "station": "m", "position": "x", **dict(*more)} for time, kind, *more in events
    ]
    return write("log.jsonl", "".join(json.dumps(line) + "\n" for line in lines))


def down(station, events, horizon, **run):
    """The minutes for which the station's machines are down, in all: the mean, and its half-width."""
    study = {"stations": {"m": {"time": 10, **station}}, "demand": {"interarrival": "9000 d"}, "run": run}
    figures = floorsweep.forecast(study, log(*events), horizon).metrics.loc["stations.m.down"]
    scale = horizon * station.get("machines", 1)
    return scale * figures["mean"], scale * figures["half_width"]


def chance_given_age(age):
    return 1 - LIFE.sf(age + 200) / LIFE.sf(age)


def chance_given_at_least(age):
    """In the long run, ages have the density sf / mean."""
    return 1 - quad(LIFE.sf, age + 200, 9000)[0] / quad(LIFE.sf, age, 9000)[0]


RENEWING = {"every": 5000, "for": 0.001, "renews": "wear"}


@pytest.mark.parametrize(
    ("station", "events", "chance"),
    [
        ({}, [(0, "fail"), (1, "repair"), (301, "move")], chance_given_age(300)),
        ({}, [(0, "move"), (500, "repair"), (800, "move")], chance_given_age(300)),
        ({}, [(0, "move"), (300, "move")], chance_given_at_least(300)),
        ({"failures": WEAR | {"age": 600}}, [(0, "move"), (300, "move")], chance_given_age(900)),
        ({"failures": WEAR | {"age": 600}}, [(0, "fail"), (1, "repair"), (301, "move")], chance_given_age(300)),
        ({"maintenance": RENEWING | {"first": 700}}, [(0, "move"), (1000, "move")], chance_given_age(300)),
    ],
    ids=["repair seen", "failure missed", "age unknown", "age given", "age given and repair seen", "serviced"],
)
def test_the_chance_of_a_failure_follows_what_is_known_of_the_age(station, events, chance):
    mean, half_width = down({"failures": WEAR} | station, events, 200, replications=4000)
    assert abs(mean - chance) < 2 * half_width < 0.25 * chance


@pytest.mark.parametrize(
    ("now", "horizon", "minutes"),
    [(50, 40, 0), (50, 60, 10), (110, 100, 20), (250, 100, 30), (3250, 100, 30), (3200, 400, 60)],
)
def test_machines_keep_their_turns_at_maintenance(now, horizon, minutes):
    """The first is serviced from 100, 500, 900 and so on, and the second from 300, 700, 1,100."""
    station = {"machines": 2, "maintenance": {"every": 400, "for": 30, "first": 100}}
    assert down(station, [(0, "move"), (now, "move")], horizon, replications=2)[0] == pytest.approx(minutes)


def test_a_service_that_is_due_waits_for_the_job_in_hand():
    station = {"maintenance": {"every": 400, "for": 30, "first": 100}}
    events = [(95, "start", {"order": "A"}), (102, "move")]
    assert down(station, events, 13, replications=2)[0] == pytest.approx(10)


@pytest.mark.parametrize("now", [10, 390])
def test_maintenance_without_a_date_comes_at_its_long_run_rate(now):
    mean, half_width = down({"maintenance": {"every": 400, "for": 1}}, [(0, "move"), (now, "move")], 100)
    assert abs(mean - 0.25) < 2 * half_width < 0.06


def test_an_outage_counts_from_the_logs_start_whatever_the_warm_up():
    station = {"outages": {"at": 100, "for": 30}}
    for run in ({}, {"warmup": 50}):
        assert down(station, [(0, "move"), (110, "move")], 60, replications=2, **run)[0] == pytest.approx(20)


def test_lives_that_maintenance_cuts_short_are_not_fitted():
    station = {"time": 50, "failures": WEAR, "maintenance": RENEWING | {"every": 900, "first": 900}}
    study = {"stations": {"m": station}, "run": {"length": 1}}
    events = simulated_events(Study(study), 90_000, {}, 0)
    write("log.jsonl", "".join(json.dumps(event) + "\n" for event in events))
    found = floorsweep.calibrate(study, "log.jsonl", "fitted.yaml")
    assert found["path"].tolist() == ["stations.m.failures.repair", "stations.m.time"]
