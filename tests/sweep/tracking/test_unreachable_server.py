"""A study whose MLflow server does not answer."""

import time

import pytest
from helpers import LOCAL, line
from study_helpers import mock_server

import floorsweep


@pytest.mark.parametrize("respond", [lambda request: request.send_error(503), lambda request: time.sleep(3)])
def test_a_study_outlives_an_mlflow_server_that_is_down_or_slow(respond, monkeypatch):
    monkeypatch.setenv("MLFLOW_HTTP_REQUEST_TIMEOUT", "1")
    with mock_server(respond) as uri:
        result = floorsweep.simulate(line(), out="out", **LOCAL | {"tracking": uri})
    assert "floorsweep sync out" in result.warnings[0]
    assert "/runs?workflowType=machine_learning" in floorsweep.sync("out")
