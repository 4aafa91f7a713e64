"""Advice on the alternatives in `vary`."""

from event_logs import log, warehouse

import floorsweep


def test_a_change_with_a_clear_gain_is_recommended():
    slow_packing = log(*warehouse(1200, **{"stations.pack.time.mean": 3.3}))
    advice = floorsweep.forecast("warehouse", slow_packing, calibrate=True).details.advice
    assert advice.recommended
    assert advice.params["crews.packers.size"] == 4


def test_a_change_without_a_clear_gain_is_not():
    same = {"vary": {"crews.packers.policy": ["fifo", "edd"]}, "constraints": []}
    assert not floorsweep.forecast("warehouse", log(*warehouse(600)), set=same).details.advice.recommended
