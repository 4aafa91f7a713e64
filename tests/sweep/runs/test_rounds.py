"""Budgets, and studies that go on after they have ended or were stopped."""

import errno
import signal
from contextlib import contextmanager
from pathlib import Path

import pandas as pd
import psutil
import pytest
from helpers import BUFFERS, LOCAL, cli, line, wait_for, write
from study_helpers import LARGE_SPACE, LONGER, assert_same, replication_files, started

import floorsweep
from floorsweep import InputError
from floorsweep.sweep.storage import folder
from floorsweep.sweep.tracking.stores import client_for


def test_a_time_budget_ends_with_an_answer():
    result = floorsweep.optimize(line(**BUFFERS, budget={"time": "1 s"}), **LOCAL)
    assert min(result.best.values()) >= 6 and result.summary["best"]["replications"] >= 2


@pytest.mark.parametrize("command", [floorsweep.optimize, floorsweep.sweep])
def test_a_larger_budget_extends_and_a_changed_study_is_refused(command):
    study = line(**BUFFERS, budget={"replications": 600})
    first = command(study, out="out", **LOCAL).replications
    pd.testing.assert_frame_equal(command(study, out="out", **LOCAL).replications, first)
    more = command(study, {"budget.replications": 1500}, out="out", **LOCAL).replications
    assert len(first) < len(more) <= 1500 and len(first.merge(more)) == len(first)
    with pytest.raises(InputError, match="differs"):
        command(study, {"run.seed": 2}, out="out", **LOCAL)


@pytest.mark.parametrize("command", ["sweep", "optimize"])
def test_a_study_killed_on_ray_resumes_to_the_results_of_an_unbroken_one(command):
    words = [command, write("s.yaml", line(**LARGE_SPACE | LONGER)), "--tracking", "sqlite:///runs.db"]
    for count, stop in enumerate((signal.SIGKILL, signal.SIGINT)):
        before = len(replication_files())
        driver = started(*words, "--workers", 2 - count)
        wait_for(lambda before=before: len(replication_files()) > before)
        family = psutil.Process(driver.pid).children(recursive=True)
        with pytest.raises(InputError, match="another floorsweep"):
            getattr(floorsweep, command)("s.yaml", out="out", **LOCAL)
        driver.send_signal(stop)
        assert driver.wait() in (-signal.SIGKILL, 130) and "Traceback" not in driver.stderr.read()
        assert bool(family) == (count == 0)
        wait_for(
            lambda family=family: not any(p.is_running() and p.status() != psutil.STATUS_ZOMBIE for p in family), 10
        )
    assert cli(*words, "--out", "out", "--workers", 1).returncode == 0
    getattr(floorsweep, command)("s.yaml", out="whole", **LOCAL)
    assert_same("out", "whole")
    floorsweep.sync("out", "sqlite:///runs.db")
    client = client_for(f"sqlite:///{Path('runs.db').resolve()}")
    names = [run.info.run_name for run in client.search_runs(["1"])]
    assert len(names) == len(set(names)) > 40


@pytest.mark.parametrize("command", ["sweep", "optimize"])
def test_a_full_disk_loses_nothing(command, monkeypatch):
    study, run, writing = (
        line(**LARGE_SPACE, run={"length": 300, "warmup": 0, "replications": 1}, budget={"replications": 1200}),
        getattr(floorsweep, command),
        folder.Folder.writing,
    )
    run(study, out="whole", **LOCAL)
    for room in range(2, 14, 2):
        left = iter(range(room))

        @contextmanager
        def filling(self, name, left=left):
            with writing(self, name) as file:
                yield file
                if next(left, None) is None:
                    raise OSError(errno.ENOSPC, "No space left on device")

        with monkeypatch.context() as patch:
            patch.setattr(folder.Folder, "writing", filling)
            try:
                run(study, out="out", **LOCAL)
            except OSError as error:
                assert error.errno == errno.ENOSPC and not list(Path("out").rglob("*.draft"))
    run(study, out="out", **LOCAL)
    assert_same("out", "whole")
