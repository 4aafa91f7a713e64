"""Forecasts from the state that a log leaves the floor in."""

import json
from pathlib import Path

import pytest
from event_logs import log, warehouse
from helpers import book, write
from hypothesis import assume, given
from plants import plants

import floorsweep
from floorsweep import InputError, SimulationError
from floorsweep.sweep.study.study import Study
from floorsweep.sweep.twin.feed import simulated_events
from floorsweep.sweep.twin.floor.reconstruction import check_routes
from floorsweep.sweep.twin.tables import forecast_tables


def means(forecast, *names):
    return pytest.approx(forecast.metrics["mean"][list(names)].tolist())


def test_queues_blocked_jobs_and_machines_down():
    stations = {"a": {"time": 2}, "b": {"time": 10, "buffer": 1, "failures": {"between": "99 h", "repair": 8}}}
    study = {"stations": stations, "demand": {"interarrival": "9 d", "due": {"after": 35}}, "run": {"replications": 2}}
    arrivals = [f"0 arrive {order}" for order in "WXYZ"]
    events = log(
        *arrivals,
        "0 start W a",
        "2 finish W a",
        "2 start W b",
        "2 start X a",
        "4 finish X a",
        "4 start Y a",
        "5 fail - b",
        "6 finish Y a",
    )
    found = floorsweep.forecast(study, events, 40)
    assert means(found, "stations.b.down", "stations.a.blocked", "throughput", "delivery_time") == [
        7 / 40,
        22 / 40,
        4.5,
        35,
    ]
    assert found.at_risk[["order", "late", "delivery"]].values.tolist() == [["Y", 1, 40], ["Z", 1, 50]]


def test_time_left_is_drawn_given_the_time_spent():
    study = {
        "stations": {"m": {"time": {"dist": "uniform", "min": 0, "max": 100}}},
        "demand": {"interarrival": "100 d"},
    }
    found = floorsweep.forecast(
        study, log("0 arrive A", "0 start A m", {"time": 80, "event": "move", "position": "x"}), 100
    )
    assert found.metrics.loc["delivery_time", ["mean", "low", "high"]].tolist() == pytest.approx([90, 81, 99], abs=0.6)


def test_dates_shifts_and_the_rest_of_the_order_book():
    study = {
        "shifts": {"day": {"days": "mon-fri", "from": "06:00", "to": "14:00"}},
        "stations": {"m": {"time": 40, "shifts": "day"}},
    }
    study["demand"] = {"orders": book("A,part,2027-01-08 13:00", "B,part,2027-01-08 13:50")}
    found = floorsweep.forecast(study, log("2027-01-08T13:00 arrive A", "2027-01-08T13:00 start A m"), 120)
    assert means(found, "stations.m.off", "throughput", "unfinished") == [0.5, 0.5, 0]


def test_a_forecast_of_a_plant_without_chance_is_exact():
    stations = {
        "a": {"time": 2.1, "machines": 2, "setup": 0},
        "b": {"time": 1.3, "buffer": 2, "crew": "c"},
        "c": {"time": 3.7, "batch": {"size": 3}},
        "d": {"time": 1.1, "conveyor": {"transit": 2, "capacity": 4}},
    }
    study = {
        "stations": stations,
        "crews": {"c": {"size": 1}},
        "demand": {"interarrival": 1.17},
        "run": {"length": 1, "replications": 1},
    }
    events = list(simulated_events(Study(study), 300, {}, 300))
    for cut in (50, 333, 700):
        past = [event for event in events if event["time"] <= events[cut]["time"]]
        parts = sum(
            e["event"] == "finish" and e["station"] == "d" and 0 < e["time"] - past[-1]["time"] <= 60.005
            for e in events
        )
        assert means(floorsweep.forecast(study, log(*past), 60.005), "throughput") == [parts * 60 / 60.005]


@pytest.mark.kernel
@given(plants())
def test_the_floor_is_rebuilt_from_the_log_of_any_plant(plant):
    plant["demand"].pop("opening_wip", None)
    plant["run"]["replications"] = 2
    try:
        study = Study(write("s.yaml", plant))
        events = list(simulated_events(study, 150, {}, 150))
        check_routes(study.base_model)
    except (InputError, SimulationError):
        events = []
    assume(events)
    try:
        forecast = floorsweep.forecast("s.yaml", log(*events), 60, calibrate=True)
    except SimulationError as error:
        assert "Deadlock" in str(error)
    else:
        assert forecast.details.quality["events"] == len(events)


def test_an_order_due_at_minute_zero_has_its_date():
    study = {"stations": {"m": {"time": 40}}, "demand": {"interarrival": "100 d"}, "run": {"replications": 2}}
    monday = "2027-01-04T00:00:00"
    events = log({"time": monday, "event": "arrive", "order": "A", "due": monday})
    forecast = floorsweep.forecast(study, events).details
    assert forecast.at_risk[0].dates == [monday, *["2027-01-04T00:40:00"] * 3]
    assert forecast_tables(forecast)[-1][1][3] == "2027-01-04 00:00"


def test_the_saved_forecast_is_the_typed_one():
    forecast = floorsweep.forecast("warehouse", log(*warehouse(60)), 10, True, {"run.replications": 4}, out="out")
    saved = Path("out/forecast.json").read_text()
    assert type(forecast.details).model_validate_json(saved).to_dict() == json.loads(saved)
    assert json.loads(saved) == {"format": json.loads(saved)["format"], **forecast.summary}
