"""Noticing when a time changes."""

import numpy as np

from floorsweep.sweep.twin.floor.observations import Series


def has_drift(values):
    series = Series()
    for time, value in enumerate(values):
        series.add(time, value)
    return series.drift is not None


def test_drift_is_rarely_flagged_without_cause():
    rng = np.random.default_rng(1)
    flags = [has_drift(rng.exponential(1, 1500)) for _ in range(20)]
    assert flags.count(True) <= 2
