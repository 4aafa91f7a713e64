"""Fitting a study's times to a log."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from event_logs import log
from helpers import LOCAL, cli, exponential, write

import floorsweep
from floorsweep.sweep.study.study import Study
from floorsweep.sweep.twin.feed import simulated_events
from floorsweep.sweep.twin.fitting import fit_time


def test_a_calibrated_study_takes_its_dataframes_along():
    routings = pd.DataFrame({"product": "p", "station": ["a", "b"], "time": [1, None]})
    study = {
        "stations": {"a": {}, "b": {"time": 2}},
        "products": routings,
        "demand": {"interarrival": 5},
        "run": {"length": 600, "warmup": 0},
    }
    events = simulated_events(Study(study, {"stations.b.time": 3}), 600, {}, 600)
    Path("elsewhere").mkdir()
    floorsweep.calibrate(study, log(*events), "elsewhere/fitted.yaml")
    fitted = floorsweep.simulate("elsewhere/fitted.yaml", **LOCAL)
    assert fitted.metrics.loc["flow_time", "mean"] == pytest.approx(1 + 3)


def test_calibration_recovers_hidden_times_and_flags_drift():
    hidden = Study("warehouse", {"stations.pick.time.mean": 4.6, "stations.sort.failures.between.mean": 60})
    events = simulated_events(hidden, 6000, {"stations.pack.time.mean": 2.1}, 3000)
    found = floorsweep.calibrate("warehouse", log(*events), "fitted.yaml").set_index("path")
    truth = {
        "pick.time": 4.6,
        "sort.time": 0.5,
        "pack.time": 2.1,
        "load.time": 0.6,
        "sort.failures.between": 60,
        "sort.failures.repair": 6,
    }
    for path, mean in truth.items():
        assert abs(found["mean"][f"stations.{path}"] - mean) < 2 * found["half_width"][f"stations.{path}"]
    assert found["drift"].dropna().index.tolist() == ["stations.pack.time"]
    assert found["drift"]["stations.pack.time"]["since"] == pytest.approx(3000, abs=60)
    assert Study("fitted.yaml").base_model.plant.stations["pack"].time.mean == pytest.approx(2.1, rel=0.03)


def test_times_per_product_from_a_table_are_fitted_too():
    write("routes.csv", "product,station,time\na,m,2\nb,m,3")
    study = write(
        "s.yaml",
        {
            "stations": {"m": {"setup": 1}},
            "products": "routes.csv",
            "demand": {"interarrival": exponential(9)},
            "run": {"length": 9},
        },
    )
    events = log(*simulated_events(Study(study), 2000, {}, 0))
    write("routes.csv", "product,station,time\na,m,1\nb,m,1")
    assert cli("calibrate", study, "--events", events).returncode == 0
    products = Study("s.fitted.yaml").base_model.products.values()
    assert [product.route[0][0].time.average for product in products] == [2, 3]


def test_calibration_does_not_count_a_scaled_demand_twice():
    demand = {"interarrival": {"dist": "exponential", "mean": 6}, "scale": 2}
    study = {"stations": {"m": {"time": 1}}, "demand": demand, "run": {"length": 60}}
    events = log(*simulated_events(Study(study), 6000, {}, 0))
    found = floorsweep.forecast(study, events, 600, calibrate=True).metrics
    assert found.loc["throughput", "mean"] == pytest.approx(20, rel=0.08)


def test_unfinished_observations_count():
    times = np.random.default_rng(0).gamma(4, 2.5, 4000)
    finished = times[times < 12].tolist()
    unfinished = [12] * (len(times) - len(finished))
    assert fit_time(finished, unfinished, None).mean == pytest.approx(10, rel=0.03)
