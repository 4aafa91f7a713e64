"""Kernels that are fitted to a shape give what the general one gives. Each takes seconds to make."""

import numpy as np
import pytest
from helpers import Figures, exponential, line
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from plants import accepted, plants, random_plant

from floorsweep.core.compiler.conformity import Conformity
from floorsweep.core.compiler.usage import usage_of
from floorsweep.core.engine.fitting import fitting_for
from floorsweep.core.engine.machine_code import program
from floorsweep.core.engine.simulation import Simulation
from floorsweep.core.errors import Deadlock
from floorsweep.core.kernel.codes import NONE, Status


def simulation_of(study, **settings):
    return Simulation(accepted(study, **settings).study.base_model)


def by_fitted_kernel(simulation, kernel, count):
    """The status and the results. Unlike `replicate`, it never turns to the general kernel."""
    simulation.begin(0, count)
    assert kernel.fits(simulation.block)
    return simulation._run_fitted(kernel), simulation.results()


@given(st.integers(0, 10**6))
@settings(max_examples=max(settings.default.max_examples // 8, 1))
def test_a_fitted_kernel_gives_the_same_results_to_the_last_bit(seed):
    general = accepted(random_plant(seed), 4)
    assume(general.failure is None)
    simulation = Simulation(general.study.base_model)
    kernel = fitting_for([simulation.shape()]).wait()
    expected = simulation.copy().replicate(0, 4)
    status, results = by_fitted_kernel(simulation, kernel, 4)
    assert status == Status.DONE
    np.testing.assert_array_equal(results, expected)
    np.testing.assert_array_equal(simulation.replicate(0, 4), expected)  # the general kernel can follow it


def test_one_kernel_serves_other_amounts_and_refuses_other_shapes():
    study = line(demand={"interarrival": exponential(2)})
    kernel = fitting_for([simulation_of(study).shape()]).wait()
    amounts = {"stations.s1.buffer": 9, "stations.s2.time.mean": 3, "run.seed": 5, "run.length": 20_000}
    overloaded = simulation_of(study, **amounts)  # so that the pools must grow
    expected = overloaded.copy().replicate(0, 2)
    np.testing.assert_array_equal(by_fitted_kernel(overloaded, kernel, 2)[1], expected)
    for change in ({"stations.s1.buffer": 0}, {"stations.s1.machines": 2}, {"stations.s0.scrap": 0.1}):
        other = simulation_of(study, **change)
        assert not kernel.fits(other.block)
        np.testing.assert_array_equal(other.copy().replicate(0, 2, kernel), other.replicate(0, 2))


def test_a_deadlock_has_the_same_message():
    stations = {name: {"time": exponential(1), "buffer": 1} for name in "ab"}
    products = {"x": {"route": ["a", "b"]}, "y": {"route": ["b", "a"]}}
    found = Figures(line() | {"stations": stations, "products": products, "demand": {"wip_limit": 9}})
    simulation = Simulation(found.study.base_model)
    with pytest.raises(Deadlock) as raised:
        simulation.replicate(0, 1, fitting_for([simulation.shape()]).wait())
    assert str(raised.value) == found.failure.message


def test_the_fields_of_unused_features_are_found_without_a_list():
    def usage(study):
        return usage_of(program()._translation(), ["advance"], simulation_of(study).shape())

    plain = usage(line())
    assert plain.constants["jobs.pallet"] == NONE
    assert plain.constants["activities.team.size"] == 0
    assert "stations.work" in plain.unread
    richer = usage(line(pallets={"p": {"count": 3, "from": "s0"}}, dispatch="winq"))
    assert "jobs.pallet" not in richer.constants
    assert "stations.work" not in richer.unread


@given(plants(), st.integers(0, 10**6))
@settings(max_examples=max(settings.default.max_examples // 3, 1))
def test_a_block_has_a_shape_exactly_if_its_own_adds_nothing_to_it(plant, seed):
    one = simulation_of(plant)
    other = simulation_of(random_plant(seed))
    joined = one.shape().joined(other.shape())
    assert Conformity(joined)(one.block)
    assert Conformity(joined)(other.block)
    assert Conformity(one.shape())(other.block) == (joined == one.shape())
