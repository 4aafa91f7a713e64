"""The pilot runs of a study."""

import pytest
from helpers import LOCAL, line, queue

import floorsweep
from floorsweep.core.analysis.warmup import Pilots


def test_the_warmup_is_set_by_the_slowest_design():
    study = line((1, 1), 1, vary={"stations.s1.buffer": [1, 60]}, run={"length": 100, "replications": 2})
    assert (
        floorsweep.sweep(study, **LOCAL).summary["run"]["warmup"]
        > 10 * floorsweep.simulate(study, **LOCAL).summary["run"]["warmup"]
    )


def test_pilots_that_were_stopped_go_on_where_they_were(monkeypatch):
    study = queue(0.95, length=100, replications=2)
    unbroken = floorsweep.simulate(study, out="unbroken", **LOCAL).summary["run"]
    real, rounds = Pilots.run, []

    def stopped_once(self, make, round_, allowance):
        rounds.append(round_)
        if rounds == [0, 1, 2]:
            raise KeyboardInterrupt
        return real(self, make, round_, allowance)

    monkeypatch.setattr(Pilots, "run", stopped_once)
    with pytest.raises(KeyboardInterrupt):
        floorsweep.simulate(study, out="broken", **LOCAL)
    assert floorsweep.simulate(study, out="broken", **LOCAL).summary["run"] == unbroken
    assert rounds[:4] == [0, 1, 2, 2]
