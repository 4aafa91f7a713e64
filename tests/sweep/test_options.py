"""The options of the Python interface."""

from pathlib import Path

import numpy as np
import pytest
from helpers import LOCAL, line, write

import floorsweep
from floorsweep import InputError
from floorsweep.sweep.tracking.stores import store_uri

SMALL = line(run={"length": 30, "warmup": 0, "replications": 2})


@pytest.mark.parametrize("off", [False, "off", "OFF"])
def test_off_means_off_even_with_a_store_in_the_environment(off, monkeypatch):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", "sqlite:///runs.db")
    result = floorsweep.simulate(SMALL, **LOCAL | {"tracking": off})
    floorsweep.forecast(SMALL, write("log.jsonl", '{"time": 0, "event": "arrive", "order": "A"}'), tracking=off)
    with pytest.raises(InputError, match="nothing to fill"):
        floorsweep.sync(result.folder, off)
    assert "tracking" not in result.summary
    assert list(Path().rglob("*.db")) == []


def test_true_means_the_default_store(monkeypatch):
    assert store_uri(True) == store_uri(None) == f"sqlite:///{Path('floorsweep-results/mlflow.db').resolve()}"
    monkeypatch.setenv("MLFLOW_TRACKING_URI", "runs")
    with pytest.raises(InputError, match="MLFLOW_TRACKING_URI 'runs' is not a store"):
        store_uri(True)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"tracking": ""}, "not a store"),
        ({"tracking": 0}, "not a store"),
        ({"tracking": "no"}, "not a store"),
        ({"tracking": Path("runs.db")}, "sqlite:///FILE.db"),
        ({"workers": 0}, "workers=0"),
        ({"workers": True}, "workers=True"),
        ({"workers": "2"}, "whole number"),
        ({"worker": 1}, "Did you mean 'workers'"),
        ({"replications": 5}, "changed with `set`"),
        ({"out": ""}, "a path"),
        ({"out": False}, "a path"),
        ({"cluster": True}, "an address"),
        ({"progress": "no"}, "True or False"),
        ({"set": ["run.seed=2"]}, "a dict"),
    ],
    ids=str,
)
def test_a_bad_option_is_refused_before_anything_is_written(options, words):
    with pytest.raises(InputError, match=words):
        floorsweep.simulate(SMALL, **LOCAL | options)
    with pytest.raises(InputError, match=words):
        floorsweep.compare(SMALL, SMALL, **LOCAL | options)
    assert list(Path().iterdir()) == []


@pytest.mark.parametrize("choice", [{"design": "name"}, {"design": -1}, {"replication": -1}, {"replication": 0.5}])
def test_a_replay_takes_numpy_integers_and_refuses_what_names_no_replication(choice):
    result = floorsweep.simulate(SMALL, out="out", **LOCAL)
    with pytest.raises(InputError, match="Give"):
        floorsweep.trace("out", **choice)
    assert floorsweep.explain_decision("out", 0, design=result.designs["design"][0], replication=np.int64(1)).decision
