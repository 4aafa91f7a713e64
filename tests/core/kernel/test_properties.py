"""What must hold on any plant. Each `@example` is a small plant on which the property once failed."""

from contextlib import suppress
from unittest import mock

import numpy as np
import pytest
import yaml
from helpers import Figures, book
from hypothesis import example, given
from hypothesis import strategies as st
from plants import accepted, finished, plants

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

REWORK_AT_A_FULL_STATION_UNDER_ENDLESS_SUPPLY = yaml.safe_load("""
stations:
  m: {time: 1, buffer: 1, rework: {share: 0.5}, dispatch: spt}
  feeder: {time: 1}
products:
  fed: {route: [feeder, {station: m, time: 2}]}
  new: {route: [m]}
run: {length: 200, warmup: 0}
""")
A_BATCH_WHOSE_FIRST_JOB_IS_DELIVERED_WHILE_THE_REST_BLOCK = yaml.safe_load("""
stations:
  oven: {time: 2, batch: {size: 2}}
  slow: {time: 9, buffer: 0}
products:
  a: {route: [oven]}
  b: {route: [oven, slow]}
demand: {interarrival: 4}
run: {length: 200, warmup: 0}
""")
A_BATCH_THAT_CANNOT_FILL_AT_AN_ALTERNATIVE_THAT_IS_OFF = yaml.safe_load("""
shifts: {day: {from: "05:00", to: "23:00"}}
stations:
  saw: {time: 1, buffer: 0}
  oven: {time: 2, buffer: 0, batch: {size: 3}, shifts: day}
products:
  a: {route: [[saw, oven], oven]}
  b: {route: [saw, oven]}
""")


@given(plants())
@example(REWORK_AT_A_FULL_STATION_UNDER_ENDLESS_SUPPLY)
def test_pausing_and_copying_change_nothing_and_the_state_is_always_consistent(plant):
    factory = finished(plant).study.base_model
    paused = Simulation(factory)
    paused.begin(0)
    until = 7 * TICKS_PER_MINUTE
    while paused.advance(until) != Status.DONE:
        audit(paused.block)  # parts are conserved, and no buffer is overfilled
        paused = paused.copy()
        until += 7 * TICKS_PER_MINUTE + until // 50
    np.testing.assert_array_equal(paused.results(), Simulation(factory).replicate(0, 1))


@given(plants())
def test_a_replication_does_not_depend_on_those_before_it(plant):
    factory = finished(plant, 3).study.base_model
    after_two_others = Simulation(factory).replicate(0, 3)[2:]
    alone = Simulation(factory).replicate(2, 1)
    np.testing.assert_array_equal(after_two_others, alone)


@given(plants())
def test_littles_law_and_every_part_is_delivered(plant):
    plant["demand"].pop("interarrival", None)
    plant["demand"].pop("opening_wip", None)
    plant["demand"]["orders"] = book(*(f"{n},{'baa'[n % 3]},{n * 37 % 300}" for n in range(40)))
    plant["run"] = {"warmup": 0}
    for station in plant["stations"].values():
        station.pop("scrap", None)
        for failure in station.get("failures", []):
            failure["job"] = "restart"
    found = finished(plant)
    found.are(throughput=40 * 60 / found["makespan"], unfinished=0)
    found.are(wip=found["throughput"] / 60 * found["flow_time"])


@given(plants())
def test_a_plant_with_room_everywhere_never_deadlocks(plant):
    plant.pop("pallets", None)
    plant["demand"].pop("wip_limit", None)
    for station in plant["stations"].values():
        station.pop("buffer", None)
        station.pop("conveyor", None)
    assert accepted(plant).failure is None


@given(plants())
def test_a_line_that_only_flows_forward_never_deadlocks(plant):
    plant["demand"].pop("opening_wip", None)
    plant["products"] = {"a": {}, "b": {}}
    for station in plant["stations"].values():
        station.pop("rework", None)
        if "batch" in station:
            station["batch"]["wait"] = 4
    assert accepted(plant, 3).failure is None


def lift_the_end(block):
    """Let a replication that has stopped go on for ever."""
    for flag in ("exhausted", "winding_up", "auditing"):
        block.root[flag] = False
    block.root["stops"] = HORIZON
    block.root["closes"] = HORIZON
    for codes in (block["heap"]["code"], block["clocks"]["code"]):
        codes[codes >> 32 == Event.WINDOW] |= 3  # the window's events now do nothing


@given(plants())
def test_a_deadlock_is_real(plant):
    simulation = Simulation(accepted(plant).study.base_model)
    try:
        simulation.replicate(0, 1)
    except Deadlock:
        stuck = simulation.block["stations"]["stuck"] > 0
        assert stuck.any()
        last_starts = simulation.block["stations"]["last_start"][stuck]
        lift_the_end(simulation.block)
        with suppress(Deadlock):
            simulation.advance(simulation.now + 3000 * TICKS_PER_MINUTE)
        np.testing.assert_array_equal(simulation.block["stations"]["last_start"][stuck], last_starts)


@given(plants(), st.sampled_from([{}, {"wip_limit": 12}]))
@example(A_BATCH_THAT_CANNOT_FILL_AT_AN_ALTERNATIVE_THAT_IS_OFF, {"wip_limit": 12})
def test_a_plant_that_stops_for_good_is_reported(plant, demand):
    saturated = plant | {"demand": demand, "run": {"length": "1 d", "warmup": "1 d", "drain": 0}}
    assert finished(saturated)["utilization"] > 0


@given(plants())
@example(A_BATCH_WHOSE_FIRST_JOB_IS_DELIVERED_WHILE_THE_REST_BLOCK)
def test_a_trace_is_the_same_replication_and_causes_add_up(plant):
    study = finished(plant).study
    prepared = Evaluator(study).whole(study.base, RunConditions(study.run.warmup.amount))
    replayer = Replayer(prepared, 0, set(Note), with_decisions=True)
    replayer.skip_to(0).record(HORIZON, 500 * TICKS_PER_MINUTE)
    np.testing.assert_array_equal(replayer.simulation.results(), Simulation(study.base_model).replicate(0, 1))

    arrivals = {notice.order: notice for notice in replayer.notices.of(Note.ARRIVE)}
    deliveries = [notice for notice in replayer.notices.of(Note.DELIVER) if notice.order >= 0]  # not opening WIP
    for delivery in deliveries[-3:]:
        arrival = arrivals[delivery.order]
        causes = causes_of(
            replayer, delivery.order, stages_of(replayer.notices, arrival, delivery.time, replayer.gates)
        )
        assert causes.minutes == pytest.approx((delivery.time - arrival.time) / TICKS_PER_MINUTE)
        for _, cause in causes.lines():
            if cause.parts:
                assert sum(part.minutes for part in cause.parts.values()) == pytest.approx(cause.minutes)


@given(plants(), st.sampled_from(["fifo", "spt", "edd", "mwkr"]))
def test_a_bracket_picks_as_a_look_at_every_station_does(plant, rule):
    team = plant["crews"]["team"]
    team["policy"] = rule
    team["members"]["new"]["skills"] = None
    plain = accepted(plant, 2)
    with mock.patch.object(crews, "FEWEST_SEATS", 1):
        Figures(plant, 2).same_as(plain)
