"""No minute of a machine or a worker is lost or counted twice.

The metrics are divided by the sum of the states, so they add up to 1 whatever was counted. These tests therefore
read the kernel's own totals.
"""

import math

import pytest
from hypothesis import given
from plants import finished, plants

from floorsweep.core.analysis.metrics import MACHINE_STATES, WORKER_STATES
from floorsweep.core.engine.layout.gauges import Gauges
from floorsweep.core.engine.simulation import Simulation
from floorsweep.core.kernel.codes import TICKS_PER_MINUTE, Duty, Share
from floorsweep.core.kernel.results import gauge_cell

pytestmark = pytest.mark.kernel

MINUTES_PER_DAY = 1440
AT_WORK = {"early": [(30, 120), (140, 300)], "late": [(300, 1380)]}  # the plants' shifts, in minutes of each day
STATES = (Share.BUSY, Share.SETUP, Share.DOWN, Share.BLOCKED, Share.IDLE, Share.WAITING, Share.OFF)


class Totals:
    """The minutes that the kernel counted in the window of the first replication."""

    def __init__(self, factory):
        self._minutes = Simulation(factory).replicate(0, 1)[0] / TICKS_PER_MINUTE
        self._gauges = Gauges(factory.plant)

    def of(self, name, gauge):
        """For a station and a `Share`, or a crew and a `Duty`."""
        return self._minutes[gauge_cell(self._gauges.place(gauge, name))]


def window_of(plant, found):
    """Its start and its end. An order book runs until its last order is delivered."""
    run = plant["run"]
    if "length" in run:
        return run["warmup"], run["warmup"] + run["length"]
    return 0, found["makespan"]


def minutes_on_shift(shifts, start, end):
    if not shifts:
        return end - start
    if isinstance(shifts, str):
        shifts = [shifts]
    minutes = 0
    for midnight in range(0, math.ceil(end), MINUTES_PER_DAY):
        for shift in shifts:
            for comes, goes in AT_WORK[shift]:
                minutes += max(min(midnight + goes, end) - max(midnight + comes, start), 0)
    return minutes


def exactly(minutes):
    """The tolerance is below a millisecond."""
    return pytest.approx(minutes, rel=0, abs=1e-5)


@given(plants())
def test_a_stations_states_add_up_to_its_machines_times_the_window(plant):
    found = finished(plant)
    totals = Totals(found.study.base_model)
    start, end = window_of(plant, found)
    for name, station in plant["stations"].items():
        machine_minutes = station["machines"] * (end - start)
        minutes = [totals.of(name, state) for state in STATES]
        assert min(minutes) >= 0
        assert sum(minutes) == exactly(machine_minutes)
        # Idle time is reported as `waiting` where a job lacks a worker, and otherwise as `starved`.
        assert -1e-9 <= totals.of(name, Share.UNATTENDED) <= totals.of(name, Share.IDLE) + 1e-9
        assert found[f"stations.{name}.busy"] * machine_minutes == exactly(totals.of(name, Share.BUSY))
        assert sum(found[f"stations.{name}.{state}"] for state in MACHINE_STATES) == pytest.approx(1)


@given(plants())
def test_a_crews_states_add_up_to_its_shifts_and_its_overtime(plant):
    found = finished(plant)
    totals = Totals(found.study.base_model)
    start, end = window_of(plant, found)
    for name, crew in plant["crews"].items():
        members = crew.get("members", {name: crew}).values()
        headcount = sum(member.get("size", 1) for member in members)
        on_shift = sum(member.get("size", 1) * minutes_on_shift(member["shifts"], start, end) for member in members)
        on_duty = sum(totals.of(name, state) for state in (Duty.WORKING, Duty.WALKING, Duty.IDLE))
        overtime = totals.of(name, Duty.OVERTIME)
        assert on_duty == exactly(on_shift + overtime)
        assert on_duty + totals.of(name, Duty.AWAY) == exactly(headcount * (end - start))
        if crew.get("at_shift_end") != "finish":
            assert overtime == exactly(0)
        assert found[f"crews.{name}.on_duty"] * (end - start) == exactly(on_duty)
        if on_duty > 0:
            assert sum(found[f"crews.{name}.{state}"] for state in WORKER_STATES) == pytest.approx(1)
