"""Runs that start from a described state."""

import pytest

from floorsweep.core.engine.event_log import listen, take_notices
from floorsweep.core.engine.layout import Layout
from floorsweep.core.engine.opening import (
    Age,
    ComingOrder,
    MachineState,
    OpeningJob,
    OpeningState,
    OpenOrder,
    Repair,
    Service,
    set_opening_state,
)
from floorsweep.core.engine.simulation import Simulation
from floorsweep.core.kernel.codes import TICKS_PER_MINUTE, Note, Stand
from floorsweep.sweep.study.study import Study

pytestmark = pytest.mark.kernel


def notices(kind, stations, state, **more):
    plant = {"stations": stations, "demand": {"interarrival": 1000}, "run": {"length": 30, "warmup": 0}}
    factory = Study(plant | more).base_model
    layout = Layout(factory)
    simulation = Simulation(factory, layout.block())
    set_opening_state(simulation, layout, state)
    simulation.begin(0)
    listen(simulation, {kind})
    simulation.advance()
    return list(take_notices(simulation))


def minutes(kind, stations, state, **more):
    return [notice.time / TICKS_PER_MINUTE for notice in notices(kind, stations, state, **more)]


def test_jobs_go_on_from_where_they_stand():
    stations = {"a": {"time": 1}, "b": {"time": 4, "buffer": 1}}
    orders = [OpenOrder("part", arrival=-9, quantity=1)] * 3 + [OpenOrder("part", -1, 1, has_parts_outside=True)]
    jobs = [
        OpeningJob(order=2, step=1, station="b", stand=Stand.RUNNING, since=-3, machine=0),
        OpeningJob(order=0, step=1, station="b", stand=Stand.QUEUED, since=-2),
        OpeningJob(order=1, step=0, station="a", stand=Stand.BLOCKED, since=-1, machine=0),
    ]
    delivered = notices(Note.DELIVER, stations, OpeningState(orders, jobs))
    assert {notice.order: notice.time / TICKS_PER_MINUTE for notice in delivered} == {2: 1, 0: 5, 1: 9, 3: 13}


def test_the_next_arrival_counts_from_the_last():
    state = OpeningState(since_last_arrival=990)
    assert minutes(Note.ARRIVE, {"m": {"time": 1}}, state) == [10]


def test_orders_to_come_replace_those_that_would_be_drawn():
    state = OpeningState(coming_orders=[ComingOrder(0, "part", arrival=5, quantity=2)], since_last_arrival=990)
    assert minutes(Note.FINISH, {"m": {"time": 1}}, state) == [6, 7]


@pytest.mark.parametrize(("last_product", "finish"), [("x", 1), ("y", 6)])
def test_a_machine_is_set_up_for_its_last_product(last_product, finish):
    orders = [OpenOrder("x", arrival=0, quantity=1, has_parts_outside=True)]
    state = OpeningState(orders, machines={"m": [MachineState(last_product)]})
    assert minutes(Note.FINISH, {"m": {"time": 1, "setup": 5}}, state, products={"x": {}, "y": {}}) == [finish]


@pytest.mark.parametrize(
    ("machine", "repairs"),
    [
        (MachineState(failures=[Age(95, is_exact=True)], services=[Service(next_in=50)]), [13]),
        (MachineState(failures=[Repair(spent=6)], services=[Service(next_in=50)]), [2]),
        (MachineState(services=[Service(next_in=20)]), [23]),
        (MachineState(services=[Service(next_in=50, spent=2)]), [1]),
    ],
    ids=["aged", "under repair", "service ahead", "in service"],
)
def test_stops_go_on_from_where_they_stand(machine, repairs):
    station = {
        "time": 1,
        "failures": {"between": 100, "repair": 8, "clock": "calendar"},
        "maintenance": {"every": 200, "for": 3},
    }
    assert minutes(Note.REPAIR, {"m": station}, OpeningState(machines={"m": [machine]})) == repairs
