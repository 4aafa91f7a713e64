"""What must hold on any plant."""

from contextlib import suppress
from unittest import mock

import numpy as np
import pytest
from helpers import Figures, book
from hypothesis import assume, example, given
from hypothesis import strategies as st
from plants import random_plant

from floorsweep import InputError
from floorsweep.core.analysis.metrics import MACHINE_STATES, WORKER_STATES
from floorsweep.core.engine.audit import audit
from floorsweep.core.engine.layout import crews
from floorsweep.core.engine.simulation import Simulation
from floorsweep.core.errors import Deadlock
from floorsweep.core.kernel.codes import HORIZON, TICKS_PER_MINUTE, Event, Note, Status
from floorsweep.sweep.execution.evaluator import Evaluator
from floorsweep.sweep.replay.attribution import causes_of
from floorsweep.sweep.replay.replayer import Replayer
from floorsweep.sweep.replay.stages import stages_of
from floorsweep.sweep.storage.replications import RunConditions

pytestmark = pytest.mark.kernel
seeds = st.integers(0, 10**9)


def sound(seed, replications=1, change=lambda plant: None):
    plant = random_plant(seed)
    change(plant)
    try:
        found = Figures(plant, replications)
    except InputError:
        assume(False)
    assert found.failure is None or found.failure.status == "deadlock"
    assume(found.failure is None)
    return found


def laid(found):
    return Evaluator(found.study).whole((), RunConditions(found.study.run.warmup.amount))


@given(seeds)
def test_shares_sum_to_one(seed):
    found = sound(seed, 2)
    for name in found.study.base_model.plant.stations:
        assert sum(found[f"stations.{name}.{state}"] for state in MACHINE_STATES) == pytest.approx(1)
    assert sum(found[f"crews.team.{state}"] for state in WORKER_STATES) == pytest.approx(1)


@given(seeds)
@example(39326)  # rework at a full station that endless supply is offered to
def test_pausing_and_copying_change_nothing_and_the_state_is_always_consistent(seed):
    factory = sound(seed).study.base_model
    whole, paused, until = Simulation(factory).replicate(0, 1), Simulation(factory), 0
    paused.begin(0)
    while paused.advance(until := until + 7 * TICKS_PER_MINUTE + until // 50) != Status.DONE:
        audit(paused.block)  # parts are conserved, and no buffer is overfilled
        paused = Simulation(factory, paused.block.copy())
    np.testing.assert_array_equal(paused.results(), whole)


@given(seeds)
def test_a_replication_does_not_depend_on_those_before_it(seed):
    factory = sound(seed, 3).study.base_model
    np.testing.assert_array_equal(Simulation(factory).replicate(0, 3)[2:], Simulation(factory).replicate(2, 1))


def with_book(plant):
    plant["demand"].pop("interarrival", None)
    plant["demand"].pop("opening_wip", None)
    plant["demand"]["orders"] = book(*(f"{n},{'ab'[n % 3 == 0]},{n * 37 % 300}" for n in range(40)))
    plant["run"] = {"warmup": 0}


@given(seeds)
def test_littles_law_and_every_part_is_delivered(seed):
    def without_scrap(plant):
        with_book(plant)
        for station in plant["stations"].values():
            station.pop("scrap", None)
            station["failures"] = [mode | {"job": "restart"} for mode in station.get("failures", [])]

    found = sound(seed, change=without_scrap)
    found.are(throughput=40 * 60 / found["makespan"], unfinished=0, wip=found["throughput"] / 60 * found["flow_time"])


@given(seeds)
def test_a_plant_with_room_everywhere_never_deadlocks(seed):
    plant = random_plant(seed)
    plant.pop("pallets", None)
    plant["demand"].pop("wip_limit", None)
    for station in plant["stations"].values():
        station.pop("buffer", None)
        station.pop("conveyor", None)
    try:
        assert Figures(plant).failure is None
    except InputError:
        assume(False)


@given(seeds)
def test_a_line_that_only_flows_forward_never_deadlocks(seed):
    plant = random_plant(seed)
    plant["demand"].pop("opening_wip", None)
    plant["products"] = {"a": {}, "b": {}}
    for station in plant["stations"].values():
        station.pop("rework", None)
        if "batch" in station:
            station["batch"]["wait"] = 4
    try:
        assert Figures(plant, 3).failure is None
    except InputError:
        assume(False)


@given(seeds)
def test_a_deadlock_is_real(seed):
    try:
        simulation = Simulation(Figures(random_plant(seed)).study.base_model)
        simulation.replicate(0, 1)
    except InputError:
        return
    except Deadlock:
        block = simulation.block
        stuck, started, now = block["stations"]["stuck"] > 0, block["stations"]["last_start"].copy(), block.root["now"]
        block.root["exhausted"] = block.root["winding_up"] = block.root["auditing"] = 0
        block.root["stops"] = block.root["closes"] = HORIZON
        for codes in (block["heap"]["code"], block["clocks"]["code"]):
            codes[codes >> 32 == Event.WINDOW] |= 3  # the window's events now do nothing
        with suppress(Deadlock):
            simulation.advance(now + 3000 * TICKS_PER_MINUTE)
        assert stuck.any() and (simulation.block["stations"]["last_start"] == started)[stuck].all()


@given(seeds)
@example(80)  # a batch's first job is delivered before the others
def test_a_trace_is_the_same_replication_and_causes_add_up(seed):
    found = sound(seed)
    plant = laid(found)
    replayer = Replayer(plant, 0, set(Note), with_decisions=True).skip_to(0).record(HORIZON, 500 * TICKS_PER_MINUTE)
    np.testing.assert_array_equal(replayer.simulation.results(), plant.simulation.replicate(0, 1))
    arrivals = {notice.order: notice for notice in replayer.notices.of(Note.ARRIVE)}
    for delivery in [notice for notice in replayer.notices.of(Note.DELIVER) if notice.order >= 0][-3:]:
        arrival = arrivals[delivery.order]
        causes = causes_of(replayer, arrival.order, stages_of(replayer.notices, arrival, delivery.time))
        assert causes.minutes == pytest.approx((delivery.time - arrival.time) / TICKS_PER_MINUTE)
        for _, cause in causes.lines():
            assert not cause.parts or sum(part.minutes for part in cause.parts.values()) == pytest.approx(cause.minutes)


@given(seeds, st.sampled_from(["fifo", "spt", "edd", "mwkr"]))
def test_a_bracket_picks_as_a_look_at_every_station_does(seed, rule):
    plant = random_plant(seed)
    plant["crews"]["team"]["policy"], plant["crews"]["team"]["members"]["new"]["skills"] = rule, None
    try:
        plain = Figures(plant, 2)
    except InputError:
        assume(False)
    with mock.patch.object(crews, "FEWEST_SEATS", 1):
        Figures(plant, 2).same_as(plain)


@given(seeds)
@example(1079)  # a batch that cannot fill, at one of a step's alternatives, whose machines are off when the run ends
def test_a_plant_that_stops_for_good_is_reported(seed):
    def saturated(plant):
        plant["demand"] = {"wip_limit": 12} if seed % 2 else {}
        plant["run"] = {"length": "1 d", "warmup": "1 d", "drain": 0}

    assert sound(seed, change=saturated)["utilization"] > 0
