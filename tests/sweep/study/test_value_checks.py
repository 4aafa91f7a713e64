"""The values of `vary` are tried before anything runs."""

import pytest

from floorsweep import InputError
from floorsweep.core.model.factory import Factory
from floorsweep.sweep.study.study import Study


def test_many_variables_are_tried_together(monkeypatch):
    reads = []
    read = Factory.read
    monkeypatch.setattr(Factory, "read", lambda *given: reads.append(1) or read(*given))
    vary = {
        "stations.*.dispatch": ["fifo", "spt"],
        "stations.*.buffer": [1, "unlimited"],
        "stations.*.machines": [1, 2],
    }
    plant = {"stations": {f"s{number}": {"time": 1} for number in range(64)}}
    assert Study(plant | {"vary": vary}).base == (0,) * 64 + (1,) * 64 + (0,) * 64
    assert len(reads) < 20
    with pytest.raises(InputError, match=r"vary\.stations\.s41\.dispatch: with the value 'sptt'"):
        Study(plant | {"vary": vary | {"stations.s41.dispatch": ["fifo", "sptt"]}})
    assert len(reads) < 60
