"""The log of a simulated floor."""

from floorsweep.sweep.study.study import Study
from floorsweep.sweep.twin.feed import simulated_events


def test_failures_are_logged_with_or_without_a_name_and_planned_stops_are_not():
    failures = [
        {"between": 11, "repair": 1, "clock": "calendar"},
        {"name": "jam", "between": 15, "repair": 1, "clock": "calendar"},
    ]
    station = {"time": 1, "failures": failures, "outages": {"at": 2, "for": 1}}
    study = Study({"stations": {"m": station}, "run": {"length": 1, "warmup": 0}})
    events = simulated_events(study, 20, {}, 20)
    assert [event.get("mode") for event in events if event["event"] == "fail"] == [None, "jam"]
