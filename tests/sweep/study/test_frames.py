"""DataFrames, Series and arrays in a study."""

import shutil

import numpy as np
import pandas as pd
import pytest
from helpers import LOCAL, write
from sheets import measured, orders

import floorsweep
from floorsweep import InputError
from floorsweep.sweep.study.study import Study


def test_dataframes_are_tables_and_travel_with_the_result():
    routing = pd.DataFrame({"Teil": ["A", "A"], "station": ["saw", "mill"], "Hours": [0.5, None]})
    book = pd.DataFrame({"order": ["x", "y"], "arrival": pd.to_datetime(["2027-01-04", "2027-01-05"]), "qty": [1, 2]})
    times = pd.DataFrame({"ct": pd.to_timedelta([90, 90], unit="s")})
    study = {
        "stations": {"saw": {}, "mill": {"time": {"dist": "empirical", "file": times, "column": "ct"}}},
        "products": {"file": routing, "columns": {"product": "Teil", "time": "Hours"}},
        "demand": {"orders": book.set_index("order")},
        "run": {"replications": 1},
    }
    result = floorsweep.simulate(study, **LOCAL)
    assert result.metrics.loc["makespan", "mean"] == 1440 + 61.5
    shutil.copytree(result.folder / "study", "elsewhere")
    alone = Study("elsewhere/study.yaml")
    assert alone.base_model.book.names == ["x", "y"]
    assert alone.base_model.plant.stations["mill"].time.values == (1.5, 1.5)

    other = floorsweep.simulate(study, {"demand.orders": book.assign(qty=1)}, **LOCAL)
    assert other.metrics.loc["makespan", "mean"] == 1440 + 31.5
    assert other.folder != result.folder
    assert Study(study).fingerprint("simulate") == Study(study).fingerprint("simulate")


def test_a_dataframe_in_place_of_a_file_keeps_its_values():
    frame = pd.DataFrame({"product": ["Säge"], "station": ["m"], "time": [1.234], "share": ["0,5"]})
    study = write("s.yaml", {"stations": {"m": {}}, "products": {"file": "r.csv", "encoding": "cp1252"}})
    products = Study(study, {"products.file": frame.assign(share="1,0")}).base_model.products
    assert products["Säge"].route[0][0].time.average == 1.234


def test_a_dataframes_total_row_is_left_out():
    frame = pd.DataFrame({"order": ["x", "y"], "product": ["A", "B"], "quantity": [2, 3]})
    frame.loc["Total"] = frame.sum()
    assert orders(frame).names == ["x", "y"]


def test_series_and_arrays_are_measured_values():
    def values(data):
        study = {"stations": {"m": {"time": {"dist": "empirical", "values": data}}}}
        return Study(study).base_model.plant.stations["m"].time.values

    durations = pd.to_timedelta(pd.Series([60, 90, None], name="ct (s)"), unit="s")
    for data in (np.array([1, 1.5]), pd.Series([1, None, 1.5]), durations, durations.dropna().to_numpy("m8[ns]")):
        assert values(data) == (1, 1.5)
    seconds = pd.Series([60, 90], name="ct (s)")
    assert measured(seconds) == [1, 1.5]
    with pytest.raises(InputError, match="`values` are minutes"):
        values(seconds)
