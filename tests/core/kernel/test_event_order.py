"""The clock, and the order of the events of one instant."""

import pytest
from helpers import at_once, figures_of, line

from floorsweep.core.engine.simulation import Simulation
from floorsweep.sweep.study.study import Study

pytestmark = pytest.mark.kernel


def test_the_clock_is_exact():
    found = figures_of("{stations: {m: {time: 1.1}}, run: {length: 33}}")
    found.are(throughput=30 / 33 * 60, utilization=1)


@pytest.mark.parametrize(("ties", "makespan"), [("failure_first", 11), ("completion_first", 8)])
@pytest.mark.parametrize("stop", [{"outages": {"at": 8, "for": 3}}, {"failures": {"between": 8, "repair": 3}}])
def test_a_failure_at_the_instant_of_completion(ties, makespan, stop):
    study = {"stations": {"m": {"time": 8, **stop}}, "run": {"ties": ties}}
    figures_of(study, *at_once(1)).are(makespan=makespan)


def test_an_instant_that_never_ends_is_named():
    found = figures_of("{stations: {free: {time: 0}, slow: {time: 1}}, run: {length: 5}}")
    assert "'free'" in found.failure.message


def test_memory_does_not_grow_with_time():
    def bytes_after(length):
        simulation = Simulation(Study(line(run={"length": length})).base_model)
        simulation.replicate(0, 1)
        return simulation.block.memory.nbytes

    assert bytes_after(100) == bytes_after(200_000)
