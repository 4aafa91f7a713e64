import os
import signal

import pytest
from hypothesis import HealthCheck, Phase, settings

pytest.register_assert_rewrite("helpers", "study_helpers")
settings.register_profile(
    "quick",
    derandomize=True,
    deadline=None,
    max_examples=int(os.environ.get("EXAMPLES", 60)),
    suppress_health_check=list(HealthCheck),
    database=None,
    # Both would run many more plants after a failure has been shrunk.
    phases=set(Phase) - {Phase.explain},
    report_multiple_bugs=False,
)
settings.load_profile("quick")
# Tests press Ctrl-C in commands that they start. Those would ignore it if pytest ran as a shell's background job.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("MLFLOW_TRACKING_URI", raising=False)
    monkeypatch.delenv("RAY_ADDRESS", raising=False)
